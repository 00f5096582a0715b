package main

import (
	"fmt"
	"slices"
)

// The durations of workflow.yaml.
const (
	dedupeMs          = 30_000
	windowMs, slideMs = 120_000, 60_000
	gapMs             = 15_000
	joinMs            = 40_000
	patternMs         = 60_000
)

// answer computes each output of workflow.yaml with plain loops over all the events, and nothing of Weir's.
// A row is its values with commas between them, and times in milliseconds.
func answer(events []event) map[string][]string {
	keptAt, byDevice := map[int64]int64{}, map[int64][]event{}
	for _, e := range events {
		if at, seen := keptAt[e.id]; !seen || e.ms-at >= dedupeMs {
			keptAt[e.id], byDevice[e.device] = e.ms, append(byDevice[e.device], e)
		}
	}
	outputs := map[string][]string{}
	for name, rows := range map[string]func([]event) []string{"windows": windows, "sessions": sessions, "pairs": pairs, "matches": matches} {
		for device, own := range byDevice {
			for _, row := range rows(own) {
				outputs[name] = append(outputs[name], deviceName(device)+","+row)
			}
		}
	}
	return outputs
}

func windows(events []event) (rows []string) {
	for start := events[0].ms/slideMs*slideMs - windowMs + slideMs; start <= events[len(events)-1].ms; start += slideMs {
		count, ids, levels := 0, int64(0), map[int64]bool{}
		for _, e := range events {
			if start <= e.ms && e.ms < start+windowMs {
				count, ids, levels[e.level] = count+1, ids+e.id, true
			}
		}
		if count > 0 {
			rows = append(rows, fmt.Sprintf("%d,%d,%d,%d,%d", start, start+windowMs, count, ids, len(levels)))
		}
	}
	return rows
}

func sessions(events []event) (rows []string) {
	first, ids := 0, int64(0)
	for i, e := range events {
		if ids += e.id; i+1 == len(events) || events[i+1].ms-e.ms > gapMs {
			rows = append(rows, fmt.Sprintf("%d,%d,%d,%d", events[first].ms, e.ms+gapMs, i+1-first, ids))
			first, ids = i+1, 0
		}
	}
	return rows
}

func pairs(events []event) (rows []string) {
	for i, low := range events {
		if low.level >= 10 {
			continue
		}
		before := len(rows)
		for _, high := range events[i:] {
			if high.level >= 90 && high.ms-low.ms <= joinMs {
				rows = append(rows, fmt.Sprintf("%d,%d", low.ms, high.ms))
			}
		}
		if len(rows) == before {
			rows = append(rows, fmt.Sprintf("%d,", low.ms))
		}
	}
	return rows
}

func matches(events []event) (rows []string) {
	for i, dip := range events {
		if dip.level >= 10 {
			continue
		}
		rise := slices.IndexFunc(events[i:], func(e event) bool { return e.level > dip.level+40 })
		if rise < 0 {
			continue
		}
		after := events[i+rise+1:]
		if peak := slices.IndexFunc(after, func(e event) bool { return e.level >= 90 }); peak >= 0 && after[peak].ms-dip.ms <= patternMs {
			rows = append(rows, fmt.Sprintf("%d,%d,%d", dip.ms, after[peak].ms, events[i+rise].id))
		}
	}
	return rows
}
