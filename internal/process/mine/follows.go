package mine

import (
	"cmp"
	"maps"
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

// A passage is an edge by numbers. As in a tally, one more number stands for the start and the end of a case.
type passage struct {
	ends    [2]process.Activity
	count   int
	seconds []float64
	kept    bool
}

// DirectlyFollows counts and times a log's steps. It leaves out an edge that is rarer than the share noise both of the
// commonest way out of its first activity and of the commonest way into its second, unless an activity would be cut off.
func DirectlyFollows(l *process.Log, noise float64) *Follows {
	f := &Follows{Activities: make([]Activity, len(l.Activities)), Edges: []Edge{}}
	for a, name := range l.Activities {
		f.Activities[a].Name = name
	}
	rim, names, passages := process.Activity(len(l.Activities)), append(slices.Clip(l.Activities), ""), passagesOf(l)
	keepCommon(passages, len(names), noise)
	for _, p := range passages {
		from, to, list := p.ends[0], p.ends[1], &f.Edges
		if to != rim {
			f.Activities[to].Count += p.count
		}
		if from == rim && to != rim {
			f.Activities[to].Starts = p.count
		} else if from != rim && to == rim {
			f.Activities[from].Ends = p.count
		}
		if from == rim || to == rim {
			list = &f.Rim
		}
		if p.kept {
			*list = append(*list, Edge{names[from], names[to], p.count, sumUp(p.seconds)})
		}
	}
	slices.SortStableFunc(f.Activities, func(a, b Activity) int { return b.Count - a.Count })
	return f
}

// passagesOf lists the most frequent first.
func passagesOf(l *process.Log) []*passage {
	found := map[[2]process.Activity]*passage{}
	count := func(from, to process.Activity) *passage {
		p := found[[2]process.Activity{from, to}]
		if p == nil {
			p = &passage{ends: [2]process.Activity{from, to}}
			found[p.ends] = p
		}
		p.count++
		return p
	}
	rim := process.Activity(len(l.Activities))
	for _, c := range l.Cases {
		before := rim
		for i, step := range c.Steps {
			if p := count(before, step); i > 0 && c.Times[i-1] != process.NoTime && c.Times[i] != process.NoTime {
				p.seconds = append(p.seconds, float64(c.Times[i]-c.Times[i-1])/1e6)
			}
			before = step
		}
		count(before, rim)
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *passage) int {
		return cmp.Or(b.count-a.count, slices.Compare(a.ends[:], b.ends[:]))
	})
}

func keepCommon(passages []*passage, numbers int, noise float64) {
	most := make([][2]int, numbers) // out of each, and into it
	for _, p := range passages {
		if from, to := p.ends[0], p.ends[1]; from != to {
			most[from][0], most[to][1] = max(most[from][0], p.count), max(most[to][1], p.count)
		}
	}
	for _, p := range passages {
		p.kept = common(p.count, min(most[p.ends[0]][0], most[p.ends[1]][1]), noise)
	}
	if noise > 0 {
		keepConnected(passages, numbers, 0)
		keepConnected(passages, numbers, 1)
	}
}

// keepConnected keeps the most frequent further passages by which the start of a case leads to every activity, or,
// going from side 1 of each, by which every activity leads to the end.
func keepConnected(passages []*passage, numbers, side int) {
	leaving, reached := make([][]int, numbers), make([]bool, numbers)
	for i, p := range passages {
		leaving[p.ends[side]] = append(leaving[p.ends[side]], i)
	}
	spare := newSet(len(passages))
	var reach func(a process.Activity)
	reach = func(a process.Activity) {
		reached[a] = true
		for _, i := range leaving[a] {
			if p := passages[i]; !p.kept {
				spare.add(i)
			} else if !reached[p.ends[1-side]] {
				reach(p.ends[1-side])
			}
		}
	}
	reach(process.Activity(numbers - 1))
	for i := spare.first(); i >= 0; i = spare.first() {
		spare.remove(i)
		if p := passages[i]; !reached[p.ends[1-side]] {
			p.kept = true
			reach(p.ends[1-side])
		}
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
