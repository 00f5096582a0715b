package mine

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/petri"
)

// Follows is a directly-follows graph. Its lists have the most frequent first.
type Follows struct {
	Activities []Activity `json:"activities"`
	Edges      []Edge     `json:"edges"`
	// Rim has the edges that are not between activities: with no From for a start, and no To for an end. One with
	// neither counts the cases that have no events.
	Rim []Edge `json:"-"`
}

// An Activity has how often it occurs, and how many cases start and end with it.
type Activity struct {
	Name   string `json:"name"`
	Count  int    `json:"count"`
	Starts int    `json:"starts"`
	Ends   int    `json:"ends"`
}

// An Edge has how often one activity comes right after another in a case.
type Edge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Count int    `json:"count"`
	// Duration is nil if the two never both had a time.
	Duration *Duration `json:"duration,omitempty"`
}

// A Duration sums up the seconds from one event to the next, over the Count of pairs that both had a time.
type Duration struct {
	Count     int     `json:"count"`
	Mean      float64 `json:"mean_s"`
	Median    float64 `json:"median_s"`
	Min       float64 `json:"min_s"`
	Max       float64 `json:"max_s"`
	Total     float64 `json:"total_s"`
	Deviation float64 `json:"stddev_s"`
}

// DirectlyFollows counts and times a log's steps. It leaves out an edge that is rarer than the share noise both of
// the commonest way out of its first activity, and of the commonest way into its second.
func DirectlyFollows(l *process.Log, noise float64) *Follows {
	type passage struct {
		count   int
		seconds []float64
	}
	f := &Follows{Activities: make([]Activity, len(l.Activities)), Edges: []Edge{}}
	passages := map[[2]process.Activity]*passage{}
	for _, c := range l.Cases {
		for i, step := range c.Steps {
			if f.Activities[step].Count++; i == 0 {
				f.Activities[step].Starts++
				f.Activities[c.Steps[len(c.Steps)-1]].Ends++
				continue
			}
			pair := [2]process.Activity{c.Steps[i-1], step}
			p := passages[pair]
			if p == nil {
				p = &passage{}
				passages[pair] = p
			}
			if p.count++; c.Times[i-1] != process.NoTime && c.Times[i] != process.NoTime {
				p.seconds = append(p.seconds, float64(c.Times[i]-c.Times[i-1])/1e6)
			}
		}
	}
	mostOut, mostIn := make([]int, len(l.Activities)), make([]int, len(l.Activities))
	for a, name := range l.Activities {
		f.Activities[a].Name, mostOut[a], mostIn[a] = name, f.Activities[a].Ends, f.Activities[a].Starts
	}
	for pair, p := range passages {
		mostOut[pair[0]], mostIn[pair[1]] = max(mostOut[pair[0]], p.count), max(mostIn[pair[1]], p.count)
	}
	for pair, p := range passages {
		if common(p.count, min(mostOut[pair[0]], mostIn[pair[1]]), noise) {
			f.Edges = append(f.Edges, Edge{l.Activities[pair[0]], l.Activities[pair[1]], p.count, sumUp(p.seconds)})
		}
	}
	f.addRim(len(l.Cases), mostIn, mostOut, noise)
	slices.SortStableFunc(f.Activities, func(a, b Activity) int { return b.Count - a.Count })
	slices.SortFunc(f.Edges, func(a, b Edge) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	return f
}

func (f *Follows) addRim(cases int, mostIn, mostOut []int, noise float64) {
	mostStarts, mostEnds, empty := 0, 0, cases
	for _, a := range f.Activities {
		mostStarts, mostEnds, empty = max(mostStarts, a.Starts), max(mostEnds, a.Ends), empty-a.Starts
	}
	for i, a := range f.Activities {
		if common(a.Starts, min(mostStarts, mostIn[i]), noise) {
			f.Rim = append(f.Rim, Edge{To: a.Name, Count: a.Starts})
		}
		if common(a.Ends, min(mostEnds, mostOut[i]), noise) {
			f.Rim = append(f.Rim, Edge{From: a.Name, Count: a.Ends})
		}
	}
	if common(empty, mostStarts, noise) {
		f.Rim = append(f.Rim, Edge{Count: empty})
	}
}

// Net returns a net that accepts the paths of the graph. It has a place for each activity, and a transition for each edge.
func (f *Follows) Net() *petri.Net {
	net := petri.NewWorkflow()
	after := map[string][]int32{"": {petri.Source}}
	for _, a := range f.Activities {
		after[a.Name] = []int32{net.AddPlace()}
	}
	for _, e := range slices.Concat(f.Edges, f.Rim) {
		if e.To == "" {
			net.AddSilent(after[e.From], []int32{petri.Sink})
		} else {
			net.AddStep(e.To, after[e.From], after[e.To])
		}
	}
	net.Reduce()
	return net
}

func sumUp(seconds []float64) *Duration {
	n := len(seconds)
	if n == 0 {
		return nil
	}
	slices.Sort(seconds)
	d := &Duration{Count: n, Median: (seconds[(n-1)/2] + seconds[n/2]) / 2, Min: seconds[0], Max: seconds[n-1], Mean: seconds[0]}
	if n > 1 {
		d.Mean, d.Deviation = stat.MeanStdDev(seconds, nil)
	}
	d.Total = d.Mean * float64(n)
	for _, figure := range []*float64{&d.Mean, &d.Median, &d.Total, &d.Deviation} {
		*figure = math.Round(*figure*1e6) / 1e6 // times are in microseconds
	}
	return d
}

// rare reports whether some cases are few enough, among all, to pass for noise.
func rare(some, all int, noise float64) bool { return float64(some) <= noise*float64(all) }

// common reports whether a count stands out of the noise, beside the greatest of its kind.
func common(count, greatest int, noise float64) bool {
	return count > 0 && float64(count) >= noise*float64(greatest)
}
