package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/weir/weir/benchmarks/rig"
)

// Each detector learns from the start of a run, as in SKAB's own protocol, and judges the rest. None sees a label.
const (
	skabTraining = 400
	skabSeeds    = 5
	skabColumns  = 9 // the time and eight sensors, which the label follows
)

// A skabRun is cut into two files that have no labels.
type skabRun struct {
	name, train, test string
	anomalous         []bool // for each row of test
}

// An outcome counts a detector's judgements of rows.
type outcome struct{ hits, misses, falseAlarms, passes int }

func (o *outcome) add(flags, anomalous []bool) {
	for i, is := range anomalous {
		switch {
		case is && flags[i]:
			o.hits++
		case is:
			o.misses++
		case flags[i]:
			o.falseAlarms++
		default:
			o.passes++
		}
	}
}

func (o outcome) f1() float64 { return float64(2*o.hits) / float64(2*o.hits+o.misses+o.falseAlarms) }

func (o outcome) falseAlarmPercent() float64 {
	return 100 * float64(o.falseAlarms) / float64(o.falseAlarms+o.passes)
}

func (o outcome) String() string {
	return fmt.Sprintf("%.3f\t%d (%.1f%%)\t%d (%.1f%%)", o.f1(), o.falseAlarms, o.falseAlarmPercent(), o.misses, 100*float64(o.misses)/float64(o.hits+o.misses))
}

// A contender is one detector's outcomes.
type contender struct {
	name   string
	pooled outcome
	runs   []outcome
}

func (c *contender) add(flags []bool, run skabRun) {
	c.runs = append(c.runs, outcome{})
	c.runs[len(c.runs)-1].add(flags, run.anomalous)
	c.pooled.add(flags, run.anomalous)
}

func skab() (rig.Figure, error) {
	folder, err := os.MkdirTemp("", "skab")
	if err != nil {
		return rig.Figure{}, err
	}
	defer os.RemoveAll(folder)
	var runs []skabRun
	everything := &contender{name: "flag every row"}
	for _, name := range []string{"valve1_0", "valve1_1", "valve1_2", "other_1", "other_5"} {
		run, err := cutRun(folder, name)
		if err != nil {
			return rig.Figure{}, err
		}
		runs = append(runs, run)
		everything.add(slices.Repeat([]bool{true}, len(run.anomalous)), run)
	}
	ranges, pcas, err := skabBaselines(runs)
	if err != nil {
		return rig.Figure{}, err
	}
	var ours []*contender
	for seed := range skabSeeds + 1 {
		flags := []string{"--series", "--seed", strconv.Itoa(seed)}
		if seed == skabSeeds { // for comparison
			flags = nil
		}
		c, err := skabWeir(runs, flags)
		if err != nil {
			return rig.Figure{}, err
		}
		ours = append(ours, c)
	}

	fmt.Printf("SKAB: learned from each run's first %d rows, of which none is labelled anomalous\n", skabTraining)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "all runs\tF1\tfalse alarms\tmisses")
	for _, c := range slices.Concat(ours, ranges, pcas, []*contender{everything}) {
		fmt.Fprintf(table, "%s\t%v\n", c.name, c.pooled)
	}
	for i, run := range runs {
		fmt.Fprintf(table, "\t\t\t\n%s\t\t\t\n", run.name)
		for _, c := range []*contender{ours[0], ranges[0], pcas[0], everything} {
			fmt.Fprintf(table, "%s\t%v\n", c.name, c.runs[i])
		}
	}
	own, byRange, byPCA := ours[0].pooled, ranges[0].pooled, pcas[0].pooled
	seeds := bestFirst(ours[:skabSeeds])
	return rig.Figure{
		Text: fmt.Sprintf("SKAB: F1 %.3f (%.3f to %.3f over %d seeds), with false alarms in %.1f%% of normal rows. "+
			"The best range check has %.3f and %.1f%%, the best PCA %.3f and %.1f%%, and flagging every row %.3f.",
			own.f1(), seeds[skabSeeds-1].pooled.f1(), seeds[0].pooled.f1(), skabSeeds, own.falseAlarmPercent(),
			byRange.f1(), byRange.falseAlarmPercent(), byPCA.f1(), byPCA.falseAlarmPercent(), everything.pooled.f1()),
		Met: own.f1() > max(byRange.f1(), byPCA.f1()),
	}, table.Flush()
}

func cutRun(folder, name string) (skabRun, error) {
	run := skabRun{name: name, train: filepath.Join(folder, name+".train.csv"), test: filepath.Join(folder, name+".test.csv")}
	text, err := os.ReadFile(filepath.Join(*data, "sensors", "skab", name+".csv"))
	if err != nil {
		return run, err
	}
	var lines []string
	for line := range strings.Lines(string(text)) {
		fields := strings.Split(line, ";")
		lines, run.anomalous = append(lines, strings.Join(fields[:skabColumns], ";")+"\n"), append(run.anomalous, fields[skabColumns] == "1.0")
	}
	const cut = 1 + skabTraining
	if slices.Contains(run.anomalous[:cut], true) {
		return run, fmt.Errorf("some of the rows to learn from in %s are anomalous", name)
	}
	run.anomalous = run.anomalous[cut:]
	return run, errors.Join(os.WriteFile(run.train, []byte(strings.Join(lines[:cut], "")), 0o600),
		os.WriteFile(run.test, []byte(lines[0]+strings.Join(lines[cut:], "")), 0o600))
}

// skabBaselines returns the variants of each, best first. Choosing by the labels favours them.
func skabBaselines(runs []skabRun) (ranges, pcas []*contender, _ error) {
	families := map[string]map[string]*contender{"range": {}, "PCA": {}}
	for _, run := range runs {
		var answer map[string]map[string][]bool
		if err := rig.Ask(*python, "benchmarks/analytics/skab.py", "baselines", &answer, []any{run.train, run.test}); err != nil {
			return nil, nil, err
		}
		for family, variants := range answer {
			for name, flags := range variants {
				if families[family][name] == nil {
					families[family][name] = &contender{name: family + ": " + name}
				}
				families[family][name].add(flags, run)
			}
		}
	}
	return bestFirst(slices.Collect(maps.Values(families["range"]))), bestFirst(slices.Collect(maps.Values(families["PCA"]))), nil
}

func bestFirst(all []*contender) []*contender {
	return slices.SortedFunc(slices.Values(all), func(a, b *contender) int {
		return cmp.Or(cmp.Compare(b.pooled.f1(), a.pooled.f1()), cmp.Compare(a.name, b.name))
	})
}

func skabWeir(runs []skabRun, flags []string) (*contender, error) {
	c := &contender{name: strings.Join(append([]string{"weir quality learn"}, flags...), " ")}
	for _, run := range runs {
		model := run.train + ".json"
		if said, err := exec.Command(*weir, append([]string{"quality", "learn", run.train, "--output", model}, flags...)...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("learn %s: %w: %s", run.name, err, said)
		}
		score := exec.Command(*weir, "quality", "score", run.test, "--model", model, "--output", "-", "--no-store")
		text, err := score.Output()
		if err != nil && score.ProcessState.ExitCode() != 3 { // which says that it found faults
			return nil, fmt.Errorf("score %s: %w", run.name, err)
		}
		rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
		if err != nil {
			return nil, err
		}
		var odd []bool
		for _, row := range rows[1:] {
			odd = append(odd, row[slices.Index(rows[0], "odd")] == "true")
		}
		c.add(odd, run)
	}
	return c, nil
}
