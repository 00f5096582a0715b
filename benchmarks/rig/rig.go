// Package rig has what the benchmarks in Go share: their parts and figures, timing, and jobs over rows in memory.
package rig

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

var (
	// Seed is that of a benchmark's data.
	Seed    = flag.Uint64("seed", 1, "the seed of the data")
	only    = flag.String("only", "", "run one `part`")
	profile = flag.String("profile", "", "save a CPU profile of a part's main run in this `file`")
)

// A Figure is a part's result in words, and whether it meets its target.
type Figure struct {
	Text string
	Met  bool
}

// A Part is one experiment.
type Part struct {
	Name string
	Run  func() (Figure, error)
}

// Main runs the parts, prints their figures last, and exits with 1 if one is below its target.
func Main(parts ...Part) {
	Report(func() ([]Figure, error) { return measure(parts) })
}

// Report is [Main] for one experiment with several figures.
func Report(run func() ([]Figure, error)) {
	flag.Parse()
	figures, err := run()
	if err == nil {
		err = show(figures)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func measure(parts []Part) ([]Figure, error) {
	var figures []Figure
	var names []string
	for _, part := range parts {
		if names = append(names, part.Name); *only != "" && *only != part.Name {
			continue
		}
		f, err := part.Run()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", part.Name, err)
		}
		figures = append(figures, f)
		fmt.Println()
	}
	if figures == nil {
		return nil, fmt.Errorf("there is no part %q; try one of %s", *only, strings.Join(names, ", "))
	}
	return figures, nil
}

func show(figures []Figure) (missed error) {
	for _, f := range figures {
		if !f.Met {
			f.Text, missed = strings.TrimSuffix(f.Text, ".")+": MISSED.", errors.New("a target was missed")
		}
		fmt.Println(f.Text)
	}
	return missed
}

// Median times up to five runs on so many cores, and starts no further one after three seconds. reset is not timed.
func Median(cores int, reset func(), run func() error) (time.Duration, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	var times []time.Duration
	for spent := time.Duration(0); len(times) < 5 && spent < 3*time.Second; spent += times[len(times)-1] {
		reset()
		runtime.GC()
		began := time.Now()
		if err := run(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2, nil
}

// Profiled saves a profile of run, if one was asked for.
func Profiled(run func() error) error {
	if *profile == "" {
		return nil
	}
	file, err := os.Create(*profile)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = run()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
