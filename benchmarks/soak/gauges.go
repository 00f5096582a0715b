package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/weir/weir/benchmarks/rig"
)

const (
	sampleEvery = 2 * time.Second
	mostGrowth  = 0.1
)

// A gauge is something that must stay flat.
type gauge struct {
	name, unit string
	// lasting is set for what outlasts a kill. That is judged over the whole run, and the rest over the longest life.
	lasting bool
	// slack is what it may grow by if that is more than mostGrowth.
	slack float64
	read  func(l *life) float64
}

func (s *soak) gauges() []gauge {
	kB := func(names ...string) func(*life) float64 {
		return func(*life) (sum float64) {
			for _, name := range names {
				sum += float64(diskBytes(filepath.Join(s.folder, name))) / 1e3
			}
			return sum
		}
	}
	return []gauge{
		{name: "Resident memory", unit: " MB", read: residentMB},
		{name: "Goroutines", read: func(l *life) float64 { return float64(l.goroutines.Load()) }},
		{name: "Open files", read: openFiles},
		{name: "Checkpoint", unit: " kB", lasting: true, read: kB("state/checkpoint")},
		// A spool is deleted a file at a time, so the folder's size is a sawtooth.
		{name: "Checkpoint folder with spools", unit: " kB", lasting: true, slack: spoolFileKB, read: kB("state")},
		{name: "WEIR_HOME and temporary files", unit: " kB", lasting: true, read: kB("home", "tmp")},
	}
}

// Each of these is 0 for a process or a file that has just gone.

func residentMB(l *life) float64 {
	var size, pages int
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", l.cmd.Process.Pid))
	_, _ = fmt.Sscan(string(text), &size, &pages)
	return float64(pages*os.Getpagesize()) / 1e6
}

func openFiles(l *life) float64 {
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", l.cmd.Process.Pid))
	return float64(len(open))
}

// diskBytes counts a block more for each file and folder, so that empty ones show too.
func diskBytes(path string) (sum int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			sum += info.Size() + 4096
		}
		return nil
	})
	return sum
}

// A sample has a value for each gauge.
type sample struct {
	of     *life
	values []float64
}

// watch samples until ctx ends, and also writes the samples as CSV.
func (s *soak) watch(ctx context.Context, csv io.Writer) (samples []sample) {
	gauges := s.gauges()
	fmt.Fprint(csv, "Seconds,Process")
	for _, g := range gauges {
		fmt.Fprint(csv, ",", g.name, g.unit)
	}
	defer fmt.Fprintln(csv)
	for tick := time.Tick(sampleEvery); ; {
		select {
		case <-ctx.Done():
			return samples
		case <-tick:
		}
		now := sample{of: s.current.Load()}
		if now.of == nil || !now.of.lasts(time.Millisecond) {
			continue
		}
		fmt.Fprintf(csv, "\n%.0f,%d", time.Since(s.began).Seconds(), now.of.cmd.Process.Pid)
		for i, g := range gauges {
			now.values = append(now.values, g.read(now.of))
			fmt.Fprintf(csv, ",%.1f", now.values[i])
		}
		samples = append(samples, now)
	}
}

// judge leaves out the first quarter of the values, as a warm-up, and compares the medians of the second and the last.
func (g gauge) judge(values []float64) rig.Figure {
	quarter := len(values) / 4
	if quarter == 0 {
		return rig.Figure{Text: g.name + ": too few samples."}
	}
	median := func(part []float64) float64 { return slices.Sorted(slices.Values(part))[len(part)/2] }
	early, late := median(values[quarter:2*quarter]), median(values[len(values)-quarter:])
	limit := early + max(g.slack, early*mostGrowth)
	return rig.Figure{
		Text: fmt.Sprintf("%s: %.0f%s early and %.0f late (target: at most %.0f); the peak was %.0f.", g.name, early, g.unit, late, limit, slices.Max(values)),
		Met:  late > 0 && late <= limit,
	}
}

func (s *soak) flatness(samples []sample) (figures []rig.Figure) {
	for i, g := range s.gauges() {
		var values []float64
		for _, sample := range samples {
			if g.lasting || sample.of == s.longest {
				values = append(values, sample.values[i])
			}
		}
		figures = append(figures, g.judge(values))
	}
	return figures
}
