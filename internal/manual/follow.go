package manual

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// Needs says what a block may need, and which tests have it.
var Needs = map[string]string{
	"curl":      "the program, which go test uses if it is installed",
	"kafka":     "a broker: one in the test's process, and the cluster's under the integration tag",
	"psql":      "the program, under the integration tag",
	"postgres":  "the cluster's servers, under the integration tag",
	"cluster":   "Kafka, Flink and Spark at the ports of make cluster; only parsed",
	"flink-job": "a job of the reader's own; only parsed",
	"reader":    "the reader's own machines, servers, files or time; only parsed",
}

// Means are what a test has for its pages.
type Means struct {
	Has []string // keys of [Needs]
	// Addresses leads from an address that pages show, or its beginning, to a server of the test's own.
	Addresses map[string]string
	Programs  map[string]string // paths, by name
	Env       []string
}

// A reader follows one page.
type reader struct {
	Means
	t      *testing.T
	dir    string
	shell  *interp.Runner
	output syncBuffer
	// last is where in output the latest command began.
	last int
}

// Follow runs a page's blocks in order, and compares what they print with what it shows.
// It contacts no address but those of means, and of a service that the page has it start.
func Follow(t *testing.T, p Page, means Means) {
	r, ran := newReader(t, means), false
	for _, b := range p.Blocks {
		var err error
		switch {
		case b.Has("file"):
			err = r.save(b.Marks["file"], b.Text)
		case b.Has("from"):
		case b.Language == "sh":
			if ran = !slices.ContainsFunc(b.list("needs"), func(need string) bool { return !slices.Contains(r.Has, need) }); ran {
				err = r.run(b.Text)
			} else {
				t.Logf("%s is only parsed, since it needs %s", b.At, b.Marks["needs"])
			}
		case b.Language == "sql":
			ran, err = true, r.query(b.Text)
		case b.Has("output") && !ran:
			t.Logf("%s is not compared, since its command has not run", b.At)
		case b.Has("output"):
			if err := r.compare(b); err != nil {
				t.Errorf("%s: %v\nThe output was:\n%s", b.At, err, r.output.String())
			}
		}
		if err != nil {
			t.Fatalf("%s: %v\n%s", b.At, err, r.output.String())
		}
	}
}

func newReader(t *testing.T, means Means) *reader {
	r := &reader{Means: means, t: t, dir: t.TempDir()}
	r.Addresses = map[string]string{}
	maps.Copy(r.Addresses, means.Addresses)
	home := t.TempDir()
	env := append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "WEIR_HOME=" + filepath.Join(home, "weir"), asWeir + "=1"}, means.Env...)
	var err error
	r.shell, err = interp.New(interp.Dir(r.dir), interp.Env(expand.ListEnviron(env...)), interp.Params("-u", "-o", "pipefail"),
		interp.StdIO(nil, &r.output, &r.output), interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return r.exec }))
	if err = errors.Join(err, r.copy("examples"), r.copy("deploy")); err != nil {
		t.Fatal(err)
	}
	return r
}

// copy leaves out YAML that has an address, so that no command can be led there.
func (r *reader) copy(folder string) error {
	return fs.WalkDir(os.DirFS(Root), folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() {
			return os.Mkdir(filepath.Join(r.dir, path), 0o700)
		}
		text, err := os.ReadFile(filepath.Join(Root, path))
		if err != nil || filepath.Ext(path) == ".yaml" && address.Match(text) {
			return err
		}
		return os.WriteFile(filepath.Join(r.dir, path), text, 0o700)
	})
}

var address = regexp.MustCompile(`\w+://[^\s"']+|\b(localhost|\d+(\.\d+){3}):\d+[^\s"']*`)

// redirect turns each address in text into one of the test's own, or fails.
func (r *reader) redirect(text string) (_ string, err error) {
	text = address.ReplaceAllStringFunc(text, func(found string) string {
		for shown, own := range r.Addresses {
			if rest, ok := strings.CutPrefix(found, shown); ok {
				return own + rest
			}
		}
		err = fmt.Errorf("the test has started no server for %s; say what the block needs, as in ```sh needs=reader", found)
		return ""
	})
	return text, err
}

func (r *reader) save(name, text string) error {
	text, err := r.redirect(text)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.shell.Dir, name), []byte(text), 0o600)
}

var statedExit = regexp.MustCompile(`exits with (\d+)`)

func (r *reader) run(script string) error {
	file, err := parseShell(script)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.t.Context(), 5*time.Minute) // for a command that would never end
	defer cancel()
	r.output.Reset()
	for _, statement := range file.Stmts {
		want := 0
		for _, comment := range statement.Comments {
			if stated := statedExit.FindStringSubmatch(comment.Text); stated != nil {
				want, _ = strconv.Atoi(stated[1])
			}
		}
		r.last = len(r.output.String())
		var code interp.ExitStatus
		if err := r.shell.Run(ctx, statement); err != nil && !errors.As(err, &code) {
			return err
		} else if int(code) != want {
			return fmt.Errorf("%s\nexits with %d, and not %d", script[statement.Pos().Offset():statement.End().Offset()], int(code), want)
		}
	}
	return nil
}

func (r *reader) query(text string) error {
	err := r.run("weir sql -- '" + strings.ReplaceAll(text, "'", `'\''`) + "'")
	if err == nil && strings.Count(r.output.String(), "\n") < 2 {
		return errors.New("the query gives no rows")
	}
	return err
}

var betweenColumns = regexp.MustCompile(`(\S)  +`)

func (r *reader) compare(b Block) error {
	if b.Language == "json" {
		return hasJSON(r.output.String()[r.last:], b.Text, b.list("varies"))
	} else if b.Has("short") {
		b.Text = betweenColumns.ReplaceAllString(b.Text, "$1 … ")
	}
	return HasLines(r.output.String(), b.Text, b.list("varies")...)
}

func parseShell(script string) (*syntax.File, error) {
	return syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
}

// A syncBuffer takes the output of all the commands of a pipeline.
type syncBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (b *syncBuffer) Reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text.Reset()
}
