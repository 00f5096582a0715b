// The commands run in other processes, where the race detector would only slow them.
//go:build !race

package manual

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/table/provider"
	"github.com/weir/weir/internal/workflow"
)

func TestMain(m *testing.M) { Main(m, weir.Main) }

// eachPage runs a check on every page, side by side.
func eachPage(t *testing.T, check func(t *testing.T, p Page)) {
	for _, p := range Read(t) {
		t.Run(filepath.Base(p.Path), func(t *testing.T) {
			t.Parallel()
			check(t, p)
		})
	}
}

func TestPagesCanBeFollowed(t *testing.T) {
	curl, err := exec.LookPath("curl")
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	}
	eachPage(t, func(t *testing.T, p Page) {
		var means Means
		if curl != "" {
			means.Has, means.Programs = []string{"curl"}, map[string]string{"curl": curl}
		}
		if strings.Contains(p.Text, "needs=kafka") {
			broker, err := kfake.NewCluster(kfake.NumBrokers(1))
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(broker.Close)
			means.Has = append(means.Has, "kafka")
			means.Addresses = map[string]string{"kafka://localhost:9092/": "kafka://" + broker.ListenAddrs()[0] + "/"}
		}
		Follow(t, withOperatorsPlanned(t, p), means)
	})
}

// withOperatorsPlanned adds blocks that make a workflow of a page's operators, and plan it.
func withOperatorsPlanned(t *testing.T, p Page) Page {
	var text, at string
	for _, b := range p.Blocks {
		if b.Language == "yaml" && len(b.Marks) == 0 {
			text, at = text+b.Text, b.At
		}
	}
	if text == "" {
		return p
	}
	var entries []struct{ Name, Type string }
	if err := yaml.Unmarshal([]byte(text), &entries); err != nil {
		t.Fatalf("%s: YAML with no mark must be a list of operators: %v", at, err)
	}
	if !strings.Contains(text, "name: ais,") {
		text += "- {name: ais, type: source, from: examples/ships/data/north.csv.gz, time: time}\n"
	}
	for _, e := range entries {
		if e.Type != "sink" {
			text += fmt.Sprintf("- {name: %[1]s_out, type: sink, input: %[1]s, to: %[1]s.jsonl}\n", e.Name)
		}
	}
	p.Blocks = append(slices.Clone(p.Blocks),
		Block{Piece{at, "operators:\n" + text}, "yaml", map[string]string{"file": "operators.yaml"}},
		Block{Piece{at, "weir plan operators.yaml --time-limit 200ms"}, "sh", nil})
	return p
}

// TestEveryBlockIsChecked checks the blocks that Follow does not, and fails on any that nothing would.
func TestEveryBlockIsChecked(t *testing.T) {
	for _, p := range Read(t) {
		for i, b := range p.Blocks {
			if err := checkBlock(t, p, i); err != nil {
				t.Errorf("%s: %v", b.At, err)
			}
		}
	}
}

func checkBlock(t *testing.T, p Page, i int) error {
	b := p.Blocks[i]
	kind := strings.Join(append([]string{b.Language}, slices.Sorted(maps.Keys(b.Marks))...), " ")
	switch kind {
	case "sql", "yaml", "text sketch":
		return nil
	case "sh", "sh needs":
		for _, need := range b.list("needs") {
			if Needs[need] == "" {
				return fmt.Errorf("a block may need %v, and not %q", slices.Sorted(maps.Keys(Needs)), need)
			}
		}
		commands, err := Commands(b.Text)
		for _, words := range commands {
			err = errors.Join(err, checkCommand(t, words, b.Has("needs")))
		}
		return err
	case "text output", "json output", "text output varies", "text output short varies", "json output varies":
		if i == 0 || !slices.Contains([]string{"sh", "sql"}, p.Blocks[i-1].Language) {
			return errors.New("output must follow its command")
		}
		return nil
	case "yaml file", "json file", "csv file":
		name := b.Marks["file"]
		if !slices.ContainsFunc(p.Spans, func(s Piece) bool { return s.Text == name }) {
			return fmt.Errorf("the page does not tell its reader to save this as `%s`", name)
		} else if !slices.ContainsFunc(p.Blocks[i+1:], func(later Block) bool { return strings.Contains(later.Text, name) }) {
			return fmt.Errorf("no later block uses %s", name)
		}
		return nil
	case "go from", "yaml from", "json from", "sh from":
		text, err := os.ReadFile(filepath.Join(Root, b.Marks["from"]))
		if err != nil {
			return err
		}
		return HasLines(string(text), b.Text)
	case "yaml network":
		for _, found := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(b.Text, -1) {
			t.Setenv(found[1], "made-up")
		}
		path := filepath.Join(t.TempDir(), "network.yaml")
		if err := os.WriteFile(path, []byte(b.Text), 0o600); err != nil {
			return err
		}
		_, err := workflow.LoadNetwork(t.Context(), path)
		return err
	case "json webhook":
		decoder := json.NewDecoder(strings.NewReader(b.Text))
		decoder.DisallowUnknownFields()
		return decoder.Decode(new(provider.Event))
	}
	return fmt.Errorf("nothing checks a block of the kind %q; go doc ./internal/manual lists the kinds", kind)
}

// No test runs the commands that name this network, which need the whole cluster at its usual ports.
func TestTheExampleOfAClusterLoads(t *testing.T) {
	if _, err := workflow.LoadNetwork(t.Context(), filepath.Join(Root, "examples/ships/cluster.yaml")); err != nil {
		t.Error(err)
	}
}

func TestAPageThatIsWrongIsCaught(t *testing.T) {
	for script, want := range map[string]string{
		"weir sql 'SELECT nothing'":                  "exits with 2, and not 0",
		"weir sql 'SELECT nothing' | cat":            "exits with 2, and not 0",
		"weir sql 'SELECT 1' # exits with 3":         "exits with 0, and not 3",
		"cat http://example.invalid/a":               "has started no server",
		"ls examples/ships/cluster.yaml || false":    "exits with 1", // it has addresses, and is not copied
		"a-program-that-pages-may-not-run --version": "does not run",
	} {
		if err := newReader(t, Means{}).run(script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
	const printed = "rows  12\nnorth 7 costs 1.5 more\n"
	for shown, fits := range map[string]bool{
		"rows 12\n…\nnorth 7 costs 24 more": true, "north …": true,
		"rows 13": false, "north 8 costs 1.5 more": false, "north …\nrows 12": false, "rows": false,
	} {
		if err := HasLines(printed, shown, "costs"); (err == nil) != fits {
			t.Errorf("%q: %v", shown, err)
		}
	}
	for shown, fits := range map[string]bool{
		`{"a": [1], "at": 9}`: true, `{"a": [1, 2.001]}`: true, `{"a": [2]}`: false, `{"a": [1, 2, 3]}`: false, `{"b": null}`: false,
	} {
		if err := hasJSON("a warning\n"+`{"a": [1, 2], "at": 3}`, shown, []string{"at"}); (err == nil) != fits {
			t.Errorf("%s: %v", shown, err)
		}
	}
	for _, command := range []string{"weir rnu x", "weir table craete x", "weir run x --adpat", "make nothing", "go test ./nothing", "go test . -run Nothing"} {
		if checkCommand(t, strings.Fields(command), false) == nil {
			t.Errorf("%s passes", command)
		}
	}
}
