package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"text/tabwriter"

	"github.com/weir/weir/benchmarks/rig"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/conform"
	"github.com/weir/weir/internal/process/mine"
	"github.com/weir/weir/internal/process/petri"
)

const (
	// timedLog is to be read and mined leastSpeedup times faster than by PM4Py.
	timedLog, leastSpeedup = "bpic2012.xes.gz", 10
	// peerAligns is how many of a log's commonest variants PM4Py judges, of those with up to peerLongest events.
	peerAligns, peerLongest = 120, 25
)

// A minedLog is one log as both tools mined it.
type minedLog struct {
	path   string
	theirs struct {
		Version      string
		Seconds      map[string]float64
		Edges        []mine.Edge
		Starts, Ends map[string]int
	}
	ours mine.Follows
	// report is on our inductive net, by alignments. own and their score that and PM4Py's, by token replay.
	report *conform.Report
	own    conform.Scores
	their  conform.Scores
	// PM4Py aligned judged variants with our net, and accepted some.
	variants, judged, accepted int
}

func mining() (rig.Figure, error) {
	folder, err := os.MkdirTemp("", "weir-mining")
	if err != nil {
		return rig.Figure{}, err
	}
	defer os.RemoveAll(folder)
	paths, err := filepath.Glob(filepath.Join(*data, "xes", "*.xes*"))
	if err != nil || !slices.Contains(paths, filepath.Join(*data, "xes", timedLog)) {
		return rig.Figure{}, fmt.Errorf("%s has no xes/%s", *data, timedLog)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "log\tedges\tdiffering\tinductive: fitness\tcases that fit\tvariants that PM4Py aligns at no cost\tprecision\tthat of PM4Py's net")
	equal, fitting, fast, speeds := 0, 0, true, ""
	for _, path := range paths {
		m := &minedLog{path: path}
		if err := m.mine(filepath.Join(folder, "ours.pnml"), filepath.Join(folder, "theirs.pnml")); err != nil {
			return rig.Figure{}, err
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%.3f\t%d of %d\t%d of %d tried, of %d\t%.3f\t%.3f\n", filepath.Base(path), len(m.ours.Edges), m.differences(),
			m.report.Fitness, m.report.Fitting, m.report.Cases, m.accepted, m.judged, m.variants, m.own.Precision, m.their.Precision)
		if m.differences() == 0 {
			equal++
		}
		if m.report.Fitness == 1 && m.report.Fitting == m.report.Cases && m.accepted == m.judged {
			fitting++
		}
		if filepath.Base(path) == timedLog {
			if speeds, fast, err = m.race(); err != nil {
				return rig.Figure{}, err
			}
		}
	}
	return rig.Figure{
		Text: fmt.Sprintf("directly-follows counts and times equal PM4Py's on %d of %d logs; the inductive miner's fitness is 1 on %d; reading and mining BPIC 2012 %s (target %d)",
			equal, len(paths), fitting, speeds, leastSpeedup),
		Met: equal == len(paths) && fitting == len(paths) && fast,
	}, table.Flush()
}

func askMining(function string, answer any, arguments ...any) error {
	return rig.Ask(*python, "benchmarks/analytics/mining.py", function, answer, arguments, "PM4PY_SHOW_PROGRESS_BAR=False")
}

// discover runs the binary as a user would.
func (m *minedLog) discover(flags ...string) ([]byte, error) {
	output, err := exec.Command(*weir, append([]string{"process", "discover", m.path, "--json"}, flags...)...).Output()
	if err != nil {
		return nil, fmt.Errorf("%s process discover %s: %w", *weir, m.path, err)
	}
	return output, nil
}

func (m *minedLog) mine(ourNet, theirNet string) error {
	if err := askMining("discover", &m.theirs, m.path, theirNet); err != nil {
		return err
	}
	output, err := m.discover("--miner", "dfg")
	if err != nil {
		return err
	} else if err := json.Unmarshal(output, &m.ours); err != nil {
		return err
	} else if _, err := m.discover("--miner", "inductive", "--pnml", ourNet); err != nil {
		return err
	}
	ctx, source := context.Background(), endpoint.Source{From: document.Location{Text: m.path}}
	log, err := source.ReadLog(ctx, nil, process.Reading{})
	if err != nil {
		return err
	}
	for path, scores := range map[string]*conform.Scores{ourNet: &m.own, theirNet: &m.their} {
		net, err := petri.Load(ctx, path)
		if err == nil {
			*scores, err = conform.Score(ctx, log, net)
		}
		if err == nil && path == ourNet {
			m.report, err = conform.Check(ctx, log, net, conform.Options{Method: conform.Alignments})
		}
		if err != nil {
			return err
		}
	}
	return m.secondOpinion(log, ourNet)
}

func (m *minedLog) secondOpinion(log *process.Log, net string) error {
	var traces [][]string
	for _, v := range log.Variants() {
		if m.variants++; len(traces) < peerAligns && len(v.Steps) <= peerLongest {
			trace := make([]string, len(v.Steps))
			for i, step := range v.Steps {
				trace[i] = log.Activities[step]
			}
			traces = append(traces, trace)
		}
	}
	m.judged = len(traces)
	return askMining("fitting", &[]*int{&m.accepted}, [][]any{{net, traces}})
}

// differences counts the edges, starts and ends on which the tools disagree. Times may differ by a millisecond.
func (m *minedLog) differences() (n int) {
	theirs := map[[2]string]mine.Edge{}
	for _, e := range m.theirs.Edges {
		theirs[[2]string{e.From, e.To}] = e
	}
	for _, e := range m.ours.Edges {
		other := theirs[[2]string{e.From, e.To}]
		delete(theirs, [2]string{e.From, e.To})
		if e.Count != other.Count || max(math.Abs(e.Duration.Mean-other.Duration.Mean), math.Abs(e.Duration.Median-other.Duration.Median)) > 1e-3 {
			n++
		}
	}
	for _, a := range m.ours.Activities {
		if a.Starts != m.theirs.Starts[a.Name] || a.Ends != m.theirs.Ends[a.Name] {
			n++
		}
	}
	return n + len(theirs)
}

// race times our whole process, from its start to its last byte of output. PM4Py's times leave out Python's start and its imports.
func (m *minedLog) race() (text string, fast bool, _ error) {
	text, fast = "beside PM4Py "+m.theirs.Version, true
	for _, miner := range []string{"dfg", "inductive"} {
		took, err := rig.Median(runtime.NumCPU(), func() {}, func() error {
			_, err := m.discover("--miner", miner)
			return err
		})
		if err != nil {
			return "", false, err
		}
		ratio := m.theirs.Seconds[miner] / took.Seconds()
		text, fast = text+fmt.Sprintf(", %s %.2f s against %.1f s, %.0f times faster", miner, took.Seconds(), m.theirs.Seconds[miner], ratio), fast && ratio >= leastSpeedup
	}
	return text, fast, nil
}
