package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/weir/weir/benchmarks/rig"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/conform"
	"github.com/weir/weir/internal/process/mine"
	"github.com/weir/weir/internal/process/petri"
)

// agreement is how near to PM4Py's a score has to be.
const agreement = 0.01

// A checkedLog is mined whole, and scored on as many of its cases as PM4Py gets through in time.
type checkedLog struct {
	file   string
	models []string
	// replayed and aligned are numbers of cases, or 0 for all. Only cases of up to longest events are aligned.
	replayed, aligned, longest int
}

func checkedLogs() []checkedLog {
	return []checkedLog{
		{file: "running-example.xes", models: []string{"running-example.pnml", "running-example-im.ptml"}},
		{file: "roadtraffic100traces.xes", models: []string{"roadtraffic.pnml"}},
		{file: "receipt.xes.gz", models: []string{"receipt-imf.ptml"}, aligned: 100, longest: 10},
		{file: "bpic2012.xes.gz", replayed: 60, aligned: 20, longest: 12},
	}
}

// A pairing is one model on some cases by one method, scored by both tools.
type pairing struct {
	log, model, path string
	method           conform.Method
	traces           [][]string

	ours    *conform.Report // nil if refused
	seconds float64
	theirs  struct {
		Refused                     bool
		Seconds, Fitness, Precision float64
	}
}

func (p *pairing) difference() float64 {
	if p.ours == nil && p.theirs.Refused {
		return 0
	} else if p.ours == nil || p.theirs.Refused || p.ours.Undecided > 0 {
		return 1
	}
	return max(math.Abs(p.ours.Fitness-p.theirs.Fitness), math.Abs(p.ours.Precision-p.theirs.Precision))
}

func askConformance(function string, answer any, arguments ...any) error {
	return rig.Ask(*python, "benchmarks/analytics/conformance.py", function, answer, arguments, "PM4PY_SHOW_PROGRESS_BAR=False", "PYTHONHASHSEED=0")
}

func conformance() (rig.Figure, error) {
	folder, err := os.MkdirTemp("", "conformance")
	if err != nil {
		return rig.Figure{}, err
	}
	defer os.RemoveAll(folder)
	var all []*pairing
	for _, l := range checkedLogs() {
		pairings, err := l.pairings(filepath.Join(folder, l.file))
		if err != nil {
			return rig.Figure{}, fmt.Errorf("%s: %w", l.file, err)
		}
		all = append(all, pairings...)
	}
	if err := scoreBoth(all); err != nil {
		return rig.Figure{}, err
	}
	printPairings(all)
	apart := slices.DeleteFunc(slices.Clone(all), func(p *pairing) bool { return p.difference() <= agreement })
	if err := auditPairings(apart); err != nil {
		return rig.Figure{}, err
	}
	return conformanceFigure(all, len(apart)), nil
}

func (l checkedLog) pairings(folder string) (all []*pairing, err error) {
	source := endpoint.Source{From: document.Location{Text: filepath.Join(*data, "xes", l.file)}}
	log, err := source.ReadLog(context.Background(), nil, process.Reading{})
	if err != nil {
		return nil, err
	}
	files, err := mineWithBoth(log, folder)
	if err != nil {
		return nil, err
	}
	for _, name := range l.models {
		files[name] = filepath.Join(*data, "xes", name)
	}
	for _, model := range slices.Sorted(maps.Keys(files)) {
		all = append(all,
			&pairing{log: l.file, model: model, path: files[model], method: conform.Replay, traces: someCases(log, l.replayed, 0)},
			&pairing{log: l.file, model: model, path: files[model], method: conform.Alignments, traces: someCases(log, l.aligned, l.longest)})
	}
	return all, nil
}

// someCases draws so many cases of up to so many events. 0 is no limit.
func someCases(log *process.Log, cases, longest int) (traces [][]string) {
	for _, i := range rand.New(rand.NewPCG(*rig.Seed, 0)).Perm(len(log.Cases)) {
		if steps := log.Cases[i].Steps; (longest == 0 || len(steps) <= longest) && (cases == 0 || len(traces) < cases) {
			trace := make([]string, len(steps))
			for at, step := range steps {
				trace[at] = log.Activities[step]
			}
			traces = append(traces, trace)
		}
	}
	return traces
}

// mineWithBoth writes each tool's models as PNML, and returns the files by name.
func mineWithBoth(log *process.Log, folder string) (map[string]string, error) {
	var theirs map[string]string
	if err := os.Mkdir(folder, 0o700); err != nil {
		return nil, err
	} else if err := askConformance("mine", &theirs, someCases(log, 0, 0), folder); err != nil {
		return nil, err
	}
	ctx := context.Background()
	inductive := func(noise float64) (*petri.Net, error) {
		found, err := mine.Inductive(ctx, log, noise)
		if err != nil {
			return nil, err
		}
		return petri.FromTree(found), nil
	}
	miners := map[string]func() (*petri.Net, error){
		"inductive":     func() (*petri.Net, error) { return inductive(0) },
		"inductive 0.2": func() (*petri.Net, error) { return inductive(0.2) },
		"alpha":         func() (*petri.Net, error) { return mine.Alpha(ctx, log) },
		"heuristics": func() (*petri.Net, error) {
			net, _, err := mine.Heuristics(ctx, log, 0.5, 0.05)
			return net, err
		},
	}
	files := map[string]string{}
	for name, miner := range miners {
		net, err := miner()
		if err != nil {
			return nil, err
		}
		files["PM4Py's "+name], files["Weir's "+name] = theirs[name], filepath.Join(folder, name+".pnml")
		if err := os.WriteFile(files["Weir's "+name], net.PNML(), 0o600); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func conformanceJobs(all []*pairing) (jobs [][]any) {
	for _, p := range all {
		jobs = append(jobs, []any{p.traces, p.path, p.method})
	}
	return jobs
}

func scoreBoth(all []*pairing) error {
	var theirs []any
	for _, p := range all {
		net, err := petri.Load(context.Background(), p.path)
		if err != nil {
			return err
		}
		log := process.Of(p.traces...)
		took, err := rig.Median(1, func() {}, func() (err error) {
			p.ours, err = conform.Check(context.Background(), log, net, conform.Options{Method: p.method})
			return err
		})
		if err != nil && !diag.IsBadInput(err) {
			return err
		}
		p.seconds, theirs = took.Seconds(), append(theirs, &p.theirs)
	}
	return askConformance("score", &theirs, conformanceJobs(all))
}

func printPairings(all []*pairing) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "log\tmodel\tmethod\tcases\tfitness\tPM4Py\tprecision\tPM4Py\tdifference\tms\tPM4Py")
	for _, p := range all {
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\t", p.log, p.model, p.method, len(p.traces))
		if p.ours == nil || p.theirs.Refused {
			fmt.Fprintf(w, "\t\t\t\t\t\t\trefused by Weir: %t, by PM4Py: %t\n", p.ours == nil, p.theirs.Refused)
			continue
		}
		fmt.Fprintf(w, "%.4f\t%.4f\t%.4f\t%.4f\t%.4f\t%.1f\t%.0f\t\n",
			p.ours.Fitness, p.theirs.Fitness, p.ours.Precision, p.theirs.Precision, p.difference(), 1000*p.seconds, 1000*p.theirs.Seconds)
	}
	w.Flush()
}

// auditPairings shows what an exhaustive search in Python makes of the scores that differ. It changes no figure.
func auditPairings(apart []*pairing) error {
	apart = slices.DeleteFunc(slices.Clone(apart), func(p *pairing) bool { return p.ours == nil || p.theirs.Refused })
	if len(apart) == 0 {
		return nil
	}
	var audits []struct {
		Wronged   int
		Precision float64
	}
	if err := askConformance("audit", &audits, conformanceJobs(apart)); err != nil {
		return err
	}
	fmt.Printf("\nFurther apart than %g. \"Wronged\" cases are those that the net accepts and PM4Py's replay calls unfit.\n", agreement)
	fmt.Println("\"Told all\" is PM4Py's precision when an exhaustive search tells it which activities silent transitions can enable.")
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "log\tmodel\tmethod\tfitness\tPM4Py\twronged\tprecision\tPM4Py\ttold all")
	for i, p := range apart {
		fmt.Fprintf(w, "%s\t%s\t%s\t%.4f\t%.4f\t%d\t%.4f\t%.4f\t%.4f\n",
			p.log, p.model, p.method, p.ours.Fitness, p.theirs.Fitness, audits[i].Wronged, p.ours.Precision, p.theirs.Precision, audits[i].Precision)
	}
	return w.Flush()
}

func conformanceFigure(all []*pairing, apart int) rig.Figure {
	type tally struct{ fitness, precision, ours, theirs float64 }
	by, refused := map[conform.Method]tally{}, 0
	for _, p := range all {
		if t := by[p.method]; p.ours != nil && !p.theirs.Refused {
			by[p.method] = tally{
				max(t.fitness, math.Abs(p.ours.Fitness-p.theirs.Fitness)), max(t.precision, math.Abs(p.ours.Precision-p.theirs.Precision)),
				t.ours + p.seconds, t.theirs + p.theirs.Seconds,
			}
		} else if p.difference() == 0 {
			refused++
		}
	}
	text := fmt.Sprintf("Conformance: fitness and precision are within %g of PM4Py's in %d of %d comparisons, besides %d that both refuse.",
		agreement, len(all)-refused-apart, len(all)-refused, refused)
	for _, method := range []conform.Method{conform.Alignments, conform.Replay} {
		t := by[method]
		text += fmt.Sprintf(" By %s the largest differences are %.4f in fitness and %.4f in precision, and Weir is %.0f times as fast on one core.",
			method, t.fitness, t.precision, t.theirs/t.ours)
	}
	return rig.Figure{Text: text, Met: apart == 0}
}
