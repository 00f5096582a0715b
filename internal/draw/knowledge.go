package draw

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/bench"
	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/hardware"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/unit"
)

// Machine tells what is known of some hardware, and of each kind of operator on it.
func Machine(m *cost.Machine, kinds []cost.Summary) string {
	sections := []string{fmt.Sprintf("%s has not been calibrated; weir calibrate takes about a minute.\n", prose.Printable(m.Name))}
	if !m.At.IsZero() {
		sections = []string{fmt.Sprintf("%s was calibrated on %s.\n", prose.Printable(m.Name), m.At.Format(time.DateOnly)), profile(m.Profile)}
	}
	var lines [][]string
	for _, s := range kinds {
		lines = append(lines, []string{s.Kind, some(s.Calibrated), some(s.Learned), seconds(s.Least), seconds(s.Median), seconds(s.Most), factor(s.Error)})
	}
	if lines != nil {
		sections = append(sections, grid([]string{"kind", ">micro-benchmarks", ">runs", ">least for a row", ">median", ">most", ">model's error"}, lines))
	}
	return strings.Join(sections, "\n")
}

// Known is [Machine], or with detail each measurement. It ends with the other calibrations at hand.
func Known(m *cost.Machine, kinds []cost.Summary, detail bool, calibrated []string) string {
	sections := []string{Machine(m, kinds)}
	if detail {
		sections = nil
		for _, s := range kinds {
			sections = append(sections, examples(s))
		}
	}
	if others := slices.DeleteFunc(calibrated, func(name string) bool { return name == m.Name }); len(others) > 0 {
		sections = append(sections, prose.Printable("Also calibrated, for --hardware and a platform's hardware key: "+strings.Join(others, ", "))+"\n")
	}
	return strings.Join(sections, "\n")
}

func profile(p hardware.Profile) string {
	var ladder []string
	for _, r := range p.Ladder {
		ladder = append(ladder, fmt.Sprintf("%s in %s", unit.Seconds(r.Secs), unit.Size(r.Bytes)))
	}
	half := (len(ladder) + 1) / 2
	return grid([]string{"hardware", "measured"}, [][]string{
		{"processor", fmt.Sprintf("%s at %s GHz", p.Processor, unit.Number(p.ClockHz/1e9))},
		{"cores", fmt.Sprintf("%s, which do %s times the work of one; a plan keeps them %.0f%% busy", unit.Number(p.Cores), unit.Number(p.Speedup), 100*p.Efficiency)},
		{"a random read", strings.Join(ladder[:half], ", ")},
		{"", strings.Join(ladder[half:], ", ")},
		{"bandwidth", unit.Bandwidth(p.BytesPerSec).String()},
		{"queue", fmt.Sprintf("%s for a batch, and %s if its task was asleep", unit.Seconds(p.QueueSecs), unit.Seconds(p.WakeSecs))},
		{"partition", unit.Seconds(p.PartitionSecs) + " more for a row"},
		{"merge", unit.Seconds(p.MergeSecs) + " more for a batch"},
	})
}

func factor(x float64) string { return unless(x == 0, fmt.Sprintf("%.0f%%", 100*(x-1))) }

func examples(s cost.Summary) string {
	var lines [][]string
	for _, e := range s.Examples {
		batch := "full"
		if e.BatchRows > 0 {
			batch = unit.Number(e.BatchRows)
		}
		lines = append(lines, []string{
			e.At().Format(time.DateOnly), cmp.Or(e.Name, "micro-benchmark"), unit.Number(e.Tasks), batch, unit.Count(int64(e.Rows)), size(e.RowBytes),
			unit.Number(e.Selectivity), size(e.StateBytes), seconds(e.SampledSecs), seconds(e.Secs),
		})
	}
	return prose.Printable(s.Kind) + ":\n" + grid([]string{"on", "operator", ">tasks", ">batch", ">rows", ">row size", ">selectivity", ">state", ">sampled", ">for a row"}, lines)
}

// Trials lists micro-benchmarks.
func Trials(results []bench.Result) string {
	var lines [][]string
	for _, r := range results {
		rate := "flat out"
		if r.RowsPerSec > 0 {
			rate = unit.Rate(r.RowsPerSec).String()
		}
		lines = append(lines, []string{
			r.Entry(), rate, fmt.Sprint(r.Parallelism), size(float64(r.RowBytes)), some(r.Keys), r.Source + unless(!r.Watermarked, ", watermarked"), r.Sink,
			unit.Rate(r.Sustained).String(), seconds(r.LatencySecs), seconds(r.SecsPerRow), size(r.StateBytes), unless(!r.Disturbed, "disturbed"),
		})
	}
	return grid([]string{"operator", ">rate", ">tasks", ">row size", ">keys", "source", "sink", ">sustains", ">latency", ">cpu a row", ">state", "note"}, lines)
}
