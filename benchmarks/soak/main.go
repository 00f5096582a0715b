// Command soak runs a stateful workflow on an endless input, kills Weir and its broker, and checks that the output is
// exact and that nothing grows: soak [-for 30m] [-leak] WEIR FOLDER. It needs Linux, and the cluster's Kafka.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/benchmarks/rig"
	"github.com/weir/weir/integration/cluster"
)

const (
	// A spool this small turns over many times in a run.
	spool, spoolFileKB = "2MB", 250
	patience           = 3 * time.Minute

	leakingOperators = `
  - {name: hoard, type: dedupe, input: low, by: [id]}
  - {name: hoard_out, type: sink, input: hoard, to: /dev/null, format: csv}
`
)

var (
	length = flag.Duration("for", 30*time.Minute, "how long the input lasts")
	leak   = flag.Bool("leak", false, "add an operator that remembers a tenth of the ids for ever, to see the check fail")

	//go:embed workflow.yaml
	workflow string
)

// A soak is one job, over all its lives.
type soak struct {
	weir, folder, broker string
	began                time.Time
	log                  *os.File
	current              atomic.Pointer[life]

	longest                        *life
	longestLasted                  time.Duration
	kills, earlyKills, brokerKills int
}

func main() {
	rig.Report(func() ([]rig.Figure, error) {
		if flag.NArg() != 2 || *length < time.Minute {
			return nil, errors.New("usage: soak [-for 30m] [-leak] WEIR FOLDER, for a minute or more")
		}
		servers, err1 := cluster.Find(".", cluster.Kafka)
		weir, err2 := filepath.Abs(flag.Arg(0))
		parent, err3 := filepath.Abs(flag.Arg(1))
		if err := cmp.Or(err1, err2, err3); err != nil {
			return nil, err
		}
		s := &soak{weir: weir, folder: filepath.Join(parent, time.Now().Format("soak-20060102-150405")), broker: servers.Kafka}
		fmt.Println("Weir's messages go to weir.log, and the samples to samples.csv, in", s.folder)
		return s.run()
	})
}

func (s *soak) topic(name string) string { return filepath.Base(s.folder) + "-" + name }

func (s *soak) tell(format string, args ...any) {
	fmt.Printf("%8v  %s\n", time.Since(s.began).Round(time.Second), fmt.Sprintf(format, args...))
}

func (s *soak) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.weir, args...)
	cmd.Dir = s.folder
	cmd.Env = append(os.Environ(), "WEIR_HOME="+filepath.Join(s.folder, "home"), "TMPDIR="+filepath.Join(s.folder, "tmp"),
		"SOAK_BROKER="+s.broker, "SOAK_RUN="+filepath.Base(s.folder))
	return cmd
}

// prepare makes the folder. The table is outside WEIR_HOME, since it is output and has to grow.
func (s *soak) prepare() (err error) {
	text := workflow
	if *leak {
		text += leakingOperators
	}
	if err := cmp.Or(os.MkdirAll(filepath.Join(s.folder, "tmp"), 0o700), os.WriteFile(filepath.Join(s.folder, "workflow.yaml"), []byte(text), 0o600)); err != nil {
		return err
	}
	create := []string{"table", "create", "sessions", "--at", "table"}
	for _, column := range []string{"device=string", "window_start=time", "window_end=time", "events=integer", "ids=integer"} {
		create = append(create, "--columns", column)
	}
	if out, err := s.command(create...).CombinedOutput(); err != nil {
		return fmt.Errorf("create the table: %w\n%s", err, out)
	}
	s.log, err = os.Create(filepath.Join(s.folder, "weir.log"))
	return err
}

func (s *soak) run() ([]rig.Figure, error) {
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	if err := s.prepare(); err != nil {
		return nil, err
	}
	defer s.log.Close()
	csv, err := os.Create(filepath.Join(s.folder, "samples.csv"))
	if err != nil {
		return nil, err
	}
	defer csv.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(s.broker))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if _, err := kadm.NewClient(client).CreateTopic(ctx, partitions, 1, nil, s.topic("events")); err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(*rig.Seed, 0))
	events := invent(int(length.Seconds())*rowsPerSec, random)

	s.began = time.Now()
	feeding, fed := context.WithCancel(ctx)
	go func() {
		defer fed()
		if err := feed(ctx, s.broker, s.topic("events"), events, random); err != nil {
			fail(fmt.Errorf("feed: %w", err))
		}
	}()
	sampled := make(chan []sample, 1)
	go func() { sampled <- s.watch(feeding, csv) }()
	defer func() {
		if l := s.current.Load(); l != nil {
			l.kill()
		}
	}()
	if err := s.torment(ctx, rand.New(rand.NewPCG(*rig.Seed, 1))); err != nil {
		return nil, err
	}
	samples, want := <-sampled, answer(events)
	got, err := s.finish(ctx, want)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	used := s.longest.cmd.ProcessState.UserTime() + s.longest.cmd.ProcessState.SystemTime()
	fmt.Printf("\n%d events in %v. Weir was killed %d times, %d of them in its first second, and the broker %d times. The longest life was %v, at %.1f%% of a core.\n",
		len(events), *length, s.kills, s.earlyKills, s.brokerKills, s.longestLasted.Round(time.Second), 100*used.Seconds()/s.longestLasted.Seconds())
	return append(exactness(got, want), s.flatness(samples)...), nil
}

// finish waits for the last rows, stops the job, and returns its output.
func (s *soak) finish(ctx context.Context, want map[string][]string) (map[string][]string, error) {
	l := s.current.Load()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if !l.lasts(10 * time.Second) {
			return nil, s.died(l)
		}
		got, err := s.outputs(ctx)
		if err != nil {
			return nil, err
		}
		if maps.EqualFunc(got, want, func(got, want []string) bool { return len(got) >= len(want) }) {
			break
		}
	}
	if err := l.stop(); err != nil {
		return nil, err
	}
	return s.outputs(ctx)
}

func exactness(got, want map[string][]string) (figures []rig.Figure) {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		lost, extra := differences(got[name], want[name])
		text := fmt.Sprintf("Of %d %s, %d were lost, and %d repeated or wrong (target: none).", len(want[name]), name, len(lost), len(extra))
		if len(lost)+len(extra) > 0 {
			text += fmt.Sprintf(" Among the first are %q, and among the others %q.", lost[:min(3, len(lost))], extra[:min(3, len(extra))])
		}
		figures = append(figures, rig.Figure{Text: text, Met: len(lost)+len(extra) == 0})
	}
	return figures
}
