package steer

import (
	"cmp"
	"math"
	"slices"

	"github.com/weir/weir/internal/matrix"
	"github.com/weir/weir/internal/online"
	"github.com/weir/weir/internal/vitals"
)

// A Stage is the model of one vertex. Its time for a row is that measured at the present parallelism. A learned
// relation says how that would differ at another parallelism or rate.
type Stage struct {
	// Load is the rows that it gets for each that arrives at the job.
	Load float64

	vertex *vitals.Vertex
	StageMemory
	relation *online.Relation
	learner  online.Description
	// predicted has the relation's answers by parallelism, while nothing else matters to it.
	predicted map[int]float64
	// least and most bound the metrics of the relation's samples.
	least, most [2]float64

	// work is busy time over rows, selectivity rows out over rows in, and uptake rows in over its inputs' rows out.
	work, selectivity, uptake ratio
	rate, arriving            float64
	jitter                    jitter
	untimed                   bool
	stint                     stint
	// bursty counts the windows for which a burst is still expected back, so that a cheap one is no news.
	bursty int
}

// StageMemory is what outlasts a pilot.
type StageMemory struct {
	// Samples are of the time for a row, over Scale. That takes up every change that came with no change of plan.
	Samples []online.Sample `json:"samples,omitempty"`
	Scale   float64         `json:"scale"`
	// Tried reports that it has been half busy, so that its time for a row is known to hold under load.
	Tried bool `json:"tried,omitempty"`
	// Hot is the share of its work that falls to one task, however many there are.
	Hot float64 `json:"hot,omitempty"`
	// Partitions is how many of a source's tasks had rows, when some had none.
	Partitions int `json:"partitions,omitempty"`
	// FetchSecs is a source's time for a row while it lagged, if that was more than it reported.
	FetchSecs float64 `json:"fetch_s,omitempty"`
}

// A stint is the windows since the parallelism last changed.
type stint struct {
	windows int
	active  int       // the most tasks that had rows
	busy    []float64 // by task, fading
	// unsampled sums the windows that the relation has not had, and surprising the latest ones that were all dearer than expected.
	unsampled, surprising ratio
	unsampledWindows      int
	surprises             int
}

const keptSamples, burstWindows = 48, 40

func newStage(m StageMemory) *Stage {
	s := &Stage{StageMemory: m, relation: online.NewRelation([]string{"parallelism", "rate"}, keptSamples)}
	s.Scale, s.Samples = cmp.Or(m.Scale, 1), nil
	for _, sample := range m.Samples {
		if len(sample.X) == 2 {
			s.sample(sample)
		}
	}
	return s
}

func (s *Stage) memory() StageMemory {
	m := s.StageMemory
	m.Samples = s.relation.Samples()
	return m
}

func (s *Stage) sample(sample online.Sample) {
	for i, x := range sample.X {
		s.least[i], s.most[i] = min(cmp.Or(s.least[i], x), x), max(s.most[i], x)
	}
	s.relation.Add(sample)
	s.learner, s.predicted = s.relation.Describe(), map[int]float64{}
}

func (s *Stage) source() bool { return len(s.vertex.Inputs) == 0 }

// become takes the vertex as it now is. After a rescale, what was measured before counts for less.
func (s *Stage) become(v *vitals.Vertex) {
	if was := s.vertex; was == nil || was.Parallelism != v.Parallelism {
		if was != nil && s.work.under > 0 {
			if s.stint.windows < 4 {
				s.flush()
			}
			windows := 2.0 // beyond the parallelisms that it has had
			if p := float64(v.Parallelism); s.bursty > 0 || p >= s.least[0] && p <= s.most[0] {
				windows = 20
			}
			secs, rows := s.secsPerRow(v.Parallelism, s.rate), min(s.work.under, windows*s.rate)
			s.work = ratio{secs * rows, rows}
		}
		s.stint = stint{busy: make([]float64, v.Parallelism)}
	}
	s.vertex = v
}

// seed counts a long interval as so many windows.
func (s *Stage) seed(r vitals.Rates, offered, windows float64) {
	rows := r.RowsIn - r.RowsShed
	s.work.add(windows*matrix.Sum(r.Busy), windows*rows)
	s.selectivity.add(windows*r.RowsOut, windows*rows)
	s.uptake.add(windows*r.RowsIn, windows*offered)
}

func (s *Stage) learn(r vitals.Rates, offered float64) {
	rows := r.RowsIn - r.RowsShed
	s.selectivity.add(r.RowsOut, rows)
	s.uptake.add(r.Arriving(), offered)
	if s.rate, s.untimed = rows, r.Busy == nil; s.untimed {
		return
	}
	busy := s.fetching(r)
	s.Tried = s.Tried || r.Busiest() >= 0.5 || busy >= 0.5*float64(len(r.Busy))
	s.spread(r)
	surprised := s.weigh(busy, rows)
	t := &s.stint
	t.unsampled.over, t.unsampled.under, t.unsampledWindows = t.unsampled.over+busy, t.unsampled.under+rows, t.unsampledWindows+1
	// Samples come ever more rarely, so that a long stint does not crowd out the others. The first comes at once only if it is news.
	if t.windows++; t.unsampledWindows*4 >= t.windows*3 && (t.windows >= 4 || surprised || s.most[0] == 0) {
		s.flush()
	}
}

// flush gives the relation the windows that it has not had.
func (s *Stage) flush() {
	if t := &s.stint; t.unsampled.value() > 0 {
		s.sample(online.Sample{X: []float64{float64(s.vertex.Parallelism), t.unsampled.under / float64(t.unsampledWindows)}, Y: t.unsampled.value() / s.Scale})
		t.unsampled, t.unsampledWindows = ratio{}, 0
	}
}

// weigh adds a window to the time for a row, and forgets the earlier ones when they have plainly stopped holding:
// at once after a rescale, and otherwise when three in a row were dearer. One alone may be a window that fired.
func (s *Stage) weigh(busy, rows float64) (surprised bool) {
	t, expected := &s.stint, s.work.value()*rows
	if expected == 0 {
		s.work.add(busy, rows)
		return false
	}
	miss, band := busy/expected-1, s.jitter.band()
	s.jitter.add(math.Abs(miss), 1)
	s.bursty = max(0, s.bursty-1)
	switch {
	case t.windows == 0 && math.Abs(miss) > band && (miss > 0 || s.most[0] > 0 && s.bursty == 0):
		s.work, surprised = ratio{}, true
	case miss > band*0.6:
		t.surprising.add(busy, rows)
		if t.surprises++; t.surprises == 3 {
			s.Scale *= t.surprising.value() / s.work.value()
			s.work, t.surprising, t.surprises, t.unsampled, t.unsampledWindows = t.surprising, ratio{}, 0, ratio{}, 0
			return true
		}
	default:
		if t.surprising.value() > 2*busy/rows {
			s.bursty = burstWindows
		}
		t.surprising, t.surprises = ratio{}, 0
	}
	s.work.add(busy, rows)
	return surprised
}

// fetching returns the busy time of all tasks. A source that lags, and that nothing holds back, is as busy as it can be,
// whatever it reports: its fetcher works on another thread.
func (s *Stage) fetching(r vitals.Rates) float64 {
	const lagSecs = 5
	busy := matrix.Sum(r.Busy)
	if !s.source() || r.RowsIn == 0 {
		return busy
	}
	lagging, able := 0.0, 0.0
	for i, waiting := range r.Waiting {
		if r.Blocked != nil && r.Blocked[i] < 0.2 && waiting > lagSecs*r.RowsIn/float64(len(r.Busy)) {
			lagging, able = lagging+r.Busy[i], able+1-r.Blocked[i]
		}
	}
	if able > 0 {
		if s.FetchSecs = 0; lagging < 0.75*able {
			s.FetchSecs = (busy - lagging + able) / r.RowsIn
		}
	}
	return max(busy, s.FetchSecs*r.RowsIn)
}

// SecsPerRow is the time that a row takes at present.
func (s *Stage) SecsPerRow() float64 { return s.work.value() }

// Selectivity is the rows that it puts out for each that it gets.
func (s *Stage) Selectivity() float64 { return s.selectivity.value() }

// Learner says how its time for a row is predicted.
func (s *Stage) Learner() online.Description { return s.learner }

// Fixed says why its parallelism is to stay as it is, if so.
func (s *Stage) Fixed() string {
	v := s.vertex
	switch {
	case v.Finished:
		return "it has finished"
	case s.untimed:
		return "it reports no busy time"
	case s.work.under == 0 && s.work.over > 0.05*float64(s.stint.windows):
		return "it is busy without rows"
	case len(v.Inputs) > 0 && !slices.ContainsFunc(v.Inputs, func(in vitals.Input) bool { return in.Route != vitals.Broadcast && in.Route != vitals.Global }):
		return "its tasks do not share its rows"
	}
	return ""
}

// Utilization is the share of its time that the busiest of so many tasks would be at work, at a rate of the whole job.
func (s *Stage) Utilization(tasks int, rate float64) float64 {
	rows := s.Load * rate
	if rows == 0 || s.untimed {
		return 0
	}
	return rows * s.secsPerRow(tasks, rows) * s.Share(tasks)
}

// Doubt is a factor for [Stage.Utilization]. Light load overstates what a task can do, so a long step down counts double.
func (s *Stage) Doubt(tasks int) float64 {
	if !s.Tried && float64(tasks) < 0.4*float64(s.vertex.Parallelism) {
		return 2
	}
	return 1
}

func (s *Stage) secsPerRow(tasks int, rows float64) float64 {
	now, then := s.predict(s.vertex.Parallelism, s.rate), s.predict(tasks, rows)
	if now <= 0 || then <= 0 {
		return s.work.value()
	}
	return s.work.value() * then / now
}

func (s *Stage) predict(tasks int, rows float64) float64 {
	y, ok := s.predicted[tasks]
	if !ok {
		if y = s.extrapolate(tasks, rows); len(s.learner.Metrics) == 1 {
			s.predicted[tasks] = y
		}
	}
	return y
}

// extrapolate follows the relation beyond the parallelisms that it has seen only so far as is likely: more tasks
// make no row cheaper, and four times as many make it at most twice as dear. Where fewer tasks have made rows
// dearer, as they do when a task slows down as it fills, fewer still are feared to do so at that same rate.
func (s *Stage) extrapolate(tasks int, rows float64) float64 {
	p := float64(tasks)
	x := [2]float64{min(max(p, s.least[0]), s.most[0]), min(max(rows, s.least[1]), s.most[1])}
	edge, ok := s.relation.Predict(x[:])
	if !ok || x[0] == p {
		return edge
	}
	bound := edge * math.Sqrt(p/x[0])
	if widest, _ := s.relation.Predict([]float64{s.most[0], x[1]}); p < x[0] && edge > (1+jump)*widest {
		return edge * math.Sqrt(x[0]/p)
	}
	x[0] = p
	y, _ := s.relation.Predict(x[:])
	return min(max(y, min(edge, bound)), max(edge, bound))
}
