package steer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/matrix"
	"github.com/weir/weir/internal/unit"
	"github.com/weir/weir/internal/vitals"
)

// uneven is the least excess of the busiest task over its due that is put down to a hot key.
const uneven = 1.1

// spread learns how the work falls to the tasks.
func (s *Stage) spread(r vitals.Rates) {
	busy, active := s.stint.busy, 0
	for i := range busy {
		if busy[i] = busy[i]*fading + r.Busy[i]; r.Active[i] {
			active++
		}
	}
	if s.stint.active = max(s.stint.active, active); s.source() && s.stint.active > 0 {
		if s.stint.active < len(busy) {
			s.Partitions = s.stint.active
		} else if s.stint.active > s.Partitions {
			s.Partitions = 0
		}
	}
	if len(busy) == 1 || !s.measurable() {
		return
	}
	due, share := s.due(len(busy)), slices.Max(busy)/matrix.Sum(busy)
	if s.Hot = 0; s.parted() && share > uneven*due {
		s.Hot = (share - due) / (1 - due)
	}
}

// measurable reports whether some task has been busy enough for differences between tasks to mean anything.
func (s *Stage) measurable() bool {
	return slices.Max(s.stint.busy) > 0.02*min(float64(s.stint.windows+1), 1/(1-fading))
}

// parted reports whether each row has one task that must take it.
func (s *Stage) parted() bool {
	return s.source() || slices.ContainsFunc(s.vertex.Inputs, func(in vitals.Input) bool { return in.Route == vitals.Keyed || in.Route == vitals.Forward })
}

// Parts is how many partitions or key groups its tasks share out, or 0 if rows are dealt freely or that is unknown.
func (s *Stage) Parts() int {
	if s.source() {
		return cmp.Or(s.vertex.Partitions, s.Partitions)
	} else if slices.ContainsFunc(s.vertex.Inputs, func(in vitals.Input) bool { return in.Route == vitals.Keyed }) {
		return s.vertex.MaxParallelism
	}
	return 0
}

// due is the busiest task's share if every part has the same work.
func (s *Stage) due(tasks int) float64 {
	if parts := s.Parts(); parts > 0 {
		return float64((parts+tasks-1)/tasks) / float64(parts)
	}
	return 1 / float64(tasks)
}

// Share is the part of its work that would fall to the busiest of so many tasks.
func (s *Stage) Share(tasks int) float64 {
	due := s.due(tasks)
	if busy := s.stint.busy; s.Hot == 0 && len(busy) > 1 && s.measurable() {
		return min(1, due*max(1, slices.Max(busy)/matrix.Sum(busy)/s.due(len(busy))))
	}
	return s.Hot + (1-s.Hot)*due
}

// Spent reports whether twice so many tasks would hardly do more.
func (s *Stage) Spent(tasks int) bool {
	rate := max(s.rate, leastRate) / cmp.Or(s.Load, 1)
	return s.Utilization(tasks, rate) <= leastHelp*s.Utilization(2*tasks, rate)
}

// CeilingAt says why more than so many tasks cannot help, if so.
func (s *Stage) CeilingAt(tasks int) string {
	switch most := s.vertex.MaxParallelism; {
	case s.Fixed() != "":
		return s.Fixed()
	case most > 0 && tasks >= most:
		return fmt.Sprintf("its maximum parallelism is %d", most)
	case s.Parts() > 0 && tasks >= s.Parts():
		return "it has only " + unit.Plural(int64(s.Parts()), "partition")
	case !s.Spent(tasks):
		return ""
	case s.Hot > 0:
		return fmt.Sprintf("one task has %s of its work", unit.Percent(s.Share(tasks)))
	}
	return "its tasks slow each other down"
}
