package mine

import (
	"slices"
	"sort"

	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/tree"
)

// A splitter deals a log's steps out to the parts of a cut. Where noise was left out of the graph, a case may go
// against the cut, and then loses as few steps as will make it agree.
type splitter struct {
	partOf []int
	logs   []*gatherer
	pieces [][]process.Activity // of the case at hand
}

func (l *sublog) split(c cut) (logs []*sublog) {
	s := splitter{partOf: c.partOf(len(l.names)), pieces: make([][]process.Activity, len(c.parts))}
	for range c.parts {
		s.logs = append(s.logs, newGatherer(l.names))
	}
	for _, v := range l.variants {
		switch c.operator {
		case tree.Choice:
			s.choose(v)
		case tree.Sequence:
			s.project(s.inOrder(v.Steps), v.Count)
		case tree.Parallel:
			s.project(v.Steps, v.Count)
		default:
			s.unroll(v)
		}
	}
	for _, g := range s.logs {
		logs = append(logs, g.done())
	}
	return logs
}

// against counts the cases that do not agree with a cut.
func (l *sublog) against(c cut) (cases int) {
	partOf := c.partOf(len(l.names))
	for _, v := range l.variants {
		strays := c.operator == tree.Loop && partOf[v.Steps[0]]+partOf[v.Steps[len(v.Steps)-1]] > 0
		for i := 1; i < len(v.Steps) && !strays; i++ {
			switch from, to := partOf[v.Steps[i-1]], partOf[v.Steps[i]]; c.operator {
			case tree.Choice:
				strays = from != to
			case tree.Sequence:
				strays = from > to
			case tree.Loop:
				strays = from != to && min(from, to) > 0
			}
		}
		if strays {
			cases += v.Count
		}
	}
	return cases
}

func (s *splitter) deal(steps []process.Activity) {
	for i := range s.pieces {
		s.pieces[i] = s.pieces[i][:0]
	}
	for _, step := range steps {
		s.pieces[s.partOf[step]] = append(s.pieces[s.partOf[step]], step)
	}
}

// choose gives a case to the part that has most of it.
func (s *splitter) choose(v process.Variant) {
	s.deal(v.Steps)
	best := s.partOf[v.Steps[0]]
	for i, piece := range s.pieces {
		if len(piece) > len(s.pieces[best]) {
			best = i
		}
	}
	s.logs[best].add(s.pieces[best], v.Count)
}

// project gives each part its own steps of a case.
func (s *splitter) project(steps []process.Activity, count int) {
	s.deal(steps)
	for i, piece := range s.pieces {
		s.logs[i].add(piece, count)
	}
}

// inOrder returns the most steps that never go back to an earlier part.
func (s *splitter) inOrder(steps []process.Activity) []process.Activity {
	if slices.IsSortedFunc(steps, func(a, b process.Activity) int { return s.partOf[a] - s.partOf[b] }) {
		return steps
	}
	var ends []int // of the best run of each length so far
	before := make([]int, len(steps))
	for i, step := range steps {
		length := sort.Search(len(ends), func(n int) bool { return s.partOf[steps[ends[n]]] > s.partOf[step] })
		if length > 0 {
			before[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	kept := make([]process.Activity, len(ends))
	for n, i := len(ends)-1, ends[len(ends)-1]; n >= 0; n, i = n-1, before[i] {
		kept[n] = steps[i]
	}
	return kept
}

// unroll gives each part its rounds of a loop. The body has an empty one wherever a case went without it.
func (s *splitter) unroll(v process.Variant) {
	const body = 0
	last := -1
	for steps := v.Steps; len(steps) > 0; {
		part, n := s.partOf[steps[0]], 1
		for n < len(steps) && s.partOf[steps[n]] == part {
			n++
		}
		if part != body && last != body {
			s.logs[body].add(nil, v.Count)
		}
		s.logs[part].add(steps[:n], v.Count)
		steps, last = steps[n:], part
	}
	if last != body {
		s.logs[body].add(nil, v.Count)
	}
}
