package synopsis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"testing"

	"github.com/weir/weir/internal/shared"
)

func counted(items []Item) map[uint64]int64 {
	counts := map[uint64]int64{}
	for i := range items {
		counts[items[i].Hash]++
	}
	return counts
}

func distinctItems(seed, n int) []Item {
	items := make([]Item, n)
	for i := range items {
		items[i].Hash = uint64(seed)<<32 + uint64(i)
	}
	return items
}

// distinctError also checks that every way gives the very same count.
func distinctError(t *testing.T, spec Spec, items []Item, exact int) float64 {
	t.Helper()
	whole := must(ways[0].build(spec, items).Distinct())
	for _, way := range ways[1:] {
		if got := must(way.build(spec, items).Distinct()); got != whole {
			t.Fatalf("%s, %d distinct: %d when whole, and %d when %s", spec, exact, whole, got, way.name)
		}
	}
	return math.Abs(float64(whole)/float64(exact) - 1)
}

func TestDistinctCounts(t *testing.T) {
	shared.Long(t)
	for _, kind := range []Kind{HLL, FM} {
		t.Run(kind.String(), func(t *testing.T) {
			eachStream(t, func(t *testing.T, items []Item) {
				var s score
				for seed := range 40 {
					spec, some := Spec{Kind: kind, Error: []float64{0.02, 0.1}[seed%2], Confidence: 0.95}, trial(items, seed, 4000)
					s.add(distinctError(t, spec, some, len(counted(some))), spec.Error)
				}
				s.hold(t, "count", 0.05)
			})
			t.Run("through every form that the sketch takes", func(t *testing.T) {
				var s score
				for n := 1; n < 100_000; n += 1 + n/4 {
					s.add(distinctError(t, Spec{Kind: kind, Error: 0.05, Confidence: 0.99}, distinctItems(n, n), n), 0.05)
				}
				s.hold(t, "count", 0.01)
			})
			t.Run("where rounding the size up gives nothing to spare", func(t *testing.T) {
				spec, s := Spec{Kind: kind, Error: 0.3, Confidence: 0.95}, score{}
				for (Spec{Kind: kind, Error: spec.Error * 0.999, Confidence: 0.95}).lgBuckets() == 8 {
					spec.Error *= 0.999
				}
				for seed := range 600 {
					s.add(math.Abs(float64(must(fill(spec.New(), distinctItems(seed, 4000)).Distinct()))/4000-1), spec.Error)
				}
				s.hold(t, "count", 0.05)
			})
		})
	}
}

func TestSecondMomentAndJoinSize(t *testing.T) {
	spec := Spec{Kind: AMS, Error: 0.1, Confidence: 0.95}
	eachStream(t, func(t *testing.T, items []Item) {
		var moments, joins score
		for seed := range 30 {
			some := trial(items, seed, 4000)
			left, right := some[:len(some)*2/3], some[len(some)/3:]
			var ll, lr, rr float64
			inRight := counted(right)
			for hash, n := range counted(left) {
				ll, lr = ll+float64(n*n), lr+float64(n*inRight[hash])
			}
			for _, n := range inRight {
				rr += float64(n * n)
			}
			b := fill(spec.New(), right)
			for _, way := range ways {
				a := way.build(spec, left)
				moments.add(math.Abs(must(a.JoinSize(a))-ll), spec.Error*ll)
				joins.add(math.Abs(must(a.JoinSize(b))-lr), spec.Error*math.Sqrt(ll*rr))
			}
		}
		moments.hold(t, "second moment", 0.05)
		joins.hold(t, "join size", 0.05)
	})
}

func TestCountMin(t *testing.T) {
	spec := Spec{Kind: CountMin, Error: 0.01, Confidence: 0.95}
	eachStream(t, func(t *testing.T, items []Item) {
		var s score
		for seed := range 10 {
			some := trial(items, seed, 4000)
			counts := counted(some)
			for _, way := range ways {
				sketch := way.build(spec, some)
				for hash, n := range counts {
					got := must(sketch.Frequency(&Item{Hash: hash}))
					if got < n {
						t.Fatalf("%s: %d for an item that came %d times", way.name, got, n)
					}
					s.add(float64(got-n), spec.Error*float64(len(some)))
				}
			}
		}
		s.hold(t, "frequency", 0.05)
	})
}

func TestBloom(t *testing.T) {
	check := func(t *testing.T, err float64, filters, probes int, itemsOf func(seed int) []Item) {
		var s score
		for seed := range filters {
			items := itemsOf(seed)
			counts := counted(items)
			sketch := ways[seed%3].build(Spec{Kind: Bloom, Error: err, Size: float64(len(counts))}, items)
			for hash := range counts {
				if !must(sketch.Contains(&Item{Hash: hash})) {
					t.Fatalf("%s: an item that came is missing", ways[seed%3].name)
				}
			}
			for i := range probes {
				if s.trials++; must(sketch.Contains(&Item{Hash: ^uint64(seed*probes + i)})) {
					s.failed++
				}
			}
		}
		s.hold(t, fmt.Sprint("false positives at ", err), err)
	}
	eachStream(t, func(t *testing.T, items []Item) {
		check(t, 0.01, 3, 30_000, func(int) []Item { return items })
	})
	for _, c := range []struct {
		capacity int
		err      float64
	}{{2000, 0.9}, {2000, 0.7}, {2000, 0.36}, {2000, 0.1}, {2000, 0.001}, {6, 0.01}, {4, 0.001}, {25, 0.0001}} {
		t.Run(fmt.Sprint("capacity ", c.capacity), func(t *testing.T) {
			check(t, c.err, 30, max(1000, int(3/c.err)), func(seed int) []Item { return distinctItems(seed, c.capacity) })
		})
	}
}

func TestHeavyHitters(t *testing.T) {
	const share = 0.01
	for _, c := range []struct {
		spec   Spec
		trials int
	}{{Spec{Kind: Lossy}, 1}, {Spec{Kind: Lossy, Error: 0.002}, 3}, {Spec{Kind: Sticky, Error: 0.008, Confidence: 0.95, Size: share}, 10}} {
		t.Run(fmt.Sprint(c.spec.Kind, c.spec.Error), func(t *testing.T) {
			eachStream(t, func(t *testing.T, items []Item) {
				var s score
				for seed := range c.trials {
					some, counts := trial(items, seed, 16_000), map[string]int64{}
					for i := range some {
						counts[some[i].Key]++
					}
					n := float64(len(some))
					for _, way := range ways {
						sketch, listed, low := way.build(c.spec, some), map[string]bool{}, 0.0
						hitters := must(sketch.HeavyHitters(share))
						for i, h := range hitters {
							if listed[h.Key] = true; float64(counts[h.Key]) < (share-c.spec.Error)*n || i > 0 && h.Count > hitters[i-1].Count {
								t.Fatalf("%s: %v is out of place, and came %d times in %v", way.name, h, counts[h.Key], n)
							}
						}
						for key, count := range counts {
							got := must(sketch.Frequency(&Item{Key: key}))
							if low = max(low, float64(count-got)); got > count {
								t.Fatalf("%s: %d for %s, which came %d times", way.name, got, key, count)
							} else if float64(count)/n >= share && !listed[key] {
								low = math.Inf(1)
							}
						}
						s.add(low, c.spec.Error*n)
					}
				}
				s.hold(t, "lowest count", 1-cmp.Or(c.spec.Confidence, 1))
			})
		})
	}
}

func checkQuantiles(t *testing.T, items []Item, errs ...float64) {
	var sorted []float64
	for i := range items {
		if !math.IsNaN(items[i].Value) {
			sorted = append(sorted, items[i].Value)
		}
	}
	slices.Sort(sorted)
	var s score
	for _, err := range errs {
		for _, way := range ways {
			sketch := way.build(Spec{Kind: GK, Error: err}, items)
			if err > 0 && float64(sketch.Bytes()) > 4096+500/err {
				t.Errorf("%s: %d bytes for an error of %v", way.name, sketch.Bytes(), err)
			}
			for percent := 0; percent <= 100; percent++ {
				got, want := must(sketch.Quantile(float64(percent)/100)), max(1, (percent*len(items)+99)/100)
				from, to := len(sorted)+1, len(items) // the ranks of NaN
				if !math.IsNaN(got) {
					from, to = sort.SearchFloat64s(sorted, got)+1, sort.Search(len(sorted), func(i int) bool { return sorted[i] > got })
				}
				if from > to {
					t.Fatalf("%s: %v never came", way.name, got)
				}
				s.add(float64(max(0, from-want, want-to)), err*float64(len(items)))
			}
		}
	}
	s.hold(t, "rank", 0)
}

func TestQuantiles(t *testing.T) {
	eachStream(t, func(t *testing.T, items []Item) {
		checkQuantiles(t, items, 0.01, 0.001)
		checkQuantiles(t, items[:5000], 0)
	})
	for name, value := range map[string]func(i int) float64{
		"sorted":     func(i int) float64 { return float64(i) },
		"reversed":   func(i int) float64 { return float64(-i) },
		"inwards":    func(i int) float64 { return float64(i%2*2-1) / float64(i+1) },
		"duplicates": func(i int) float64 { return float64(i % 3) },
		"constant":   func(int) float64 { return 7 },
		"NaN last": func(i int) float64 {
			return []float64{math.NaN(), math.Inf(1), math.Inf(-1), -math.NaN(), float64(50 - i)}[i%5]
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, n := range []int{1, 100, 257, 10_000} {
				items := make([]Item, n)
				for i := range items {
					items[i].Value = value(i)
				}
				checkQuantiles(t, items, 0, 0.1, 0.01)
			}
		})
	}
}

func TestCoreset(t *testing.T) {
	shared.Long(t)
	eachStream(t, func(t *testing.T, items []Item) {
		var s score
		for seed, k := range []float64{3, 5, 10, 20} {
			var some []Item
			for i := seed; i < len(items); i += len(items) / 10_000 {
				if !math.IsNaN(items[i].Point[0] + items[i].Point[1]) {
					some = append(some, items[i])
				}
			}
			cost := func(sketch *Sketch) (sum float64) {
				clusters, size := must(sketch.Clusters()), int64(0)
				for _, c := range clusters {
					size += c.Size
				}
				if len(clusters) != int(k) || size != int64(len(some)) {
					t.Errorf("%d clusters of %d points, want %v of %d", len(clusters), size, k, len(some))
				}
				for _, item := range some {
					least := math.Inf(1)
					for _, c := range clusters {
						least = min(least, squaredDistance(item.Point, c.Center))
					}
					sum += least
				}
				return sum
			}
			exact := cost(fill(Spec{Kind: Coreset, Size: k}.New(), some))
			for _, way := range ways {
				s.add(cost(way.build(Spec{Kind: Coreset, Error: 0.05, Size: k}, some))/exact-1, 0.05)
			}
		}
		s.hold(t, "cost", 0)
	})
}

func TestShapes(t *testing.T) {
	eachMarket(t, func(t *testing.T, series [][]float64) {
		for _, spec := range []Spec{{Kind: DFT, Error: 0.3}, {Kind: DFT, Error: 0.02}, {Kind: Hyperplanes, Error: 0.1, Confidence: 0.95}} {
			shape, s := Shape{Spec: spec}, score{}
			for _, length := range []int{9, 64, 255} {
				some, sketches := last(series[:40], length), []*Sketch{}
				for i, one := range some {
					sketch := must(shape.Of(one))
					for j, other := range sketches {
						s.add(math.Abs(must(sketch.Correlation(other))-pearson(some[i], some[j])), spec.Error)
					}
					sketches = append(sketches, restored(sketch))
				}
			}
			s.hold(t, fmt.Sprint(spec.Kind, " ", spec.Error), 1-cmp.Or(spec.Confidence, 1))
		}
	})
}

func TestChainsAreUniformOverTheWindow(t *testing.T) {
	const draws = 10_000
	for _, window := range []int{1, 2, 5, 20} {
		var c Chains
		for seen := 1; seen <= 4*window+2; seen++ {
			if seen == 1 || seen == 2*window {
				must(0, c.Read(string(c.Append(nil))))
			}
			c.Add(strconv.Itoa(seen), draws, int64(window), 7)
			byAge := make([]float64, min(seen, window))
			for _, key := range c.Sample() {
				age := seen - must(strconv.Atoi(key))
				if age >= window {
					t.Fatalf("window %d: item %s is drawn after %d", window, key, seen)
				}
				byAge[age]++
			}
			for age, n := range byAge {
				if want := draws / float64(len(byAge)); math.Abs(n-want) > 4.5*math.Sqrt(want) {
					t.Fatalf("window %d, after %d: %v draws of age %d, want about %v", window, seen, n, age, want)
				}
			}
		}
	}
}

func TestChainsGiveShares(t *testing.T) {
	const window, err = 200, 0.1
	draws := int(SampleSize(err, 0.95))
	eachStream(t, func(t *testing.T, items []Item) {
		var s score
		for seed := 1; seed <= 8; seed++ {
			var c Chains
			some := trial(items, seed, 8*window)
			for i, item := range some {
				if c.Add(item.Key, draws, window, uint64(seed)); (i+1)%window != 0 {
					continue
				}
				off := 0.0 // in the share of keys that end in an odd byte
				for _, key := range c.Sample() {
					off += float64(key[len(key)-1]&1) / float64(draws)
				}
				for _, item := range some[i+1-window : i+1] {
					off -= float64(item.Key[len(item.Key)-1]&1) / window
				}
				s.add(math.Abs(off), err)
				must(0, c.Read(string(c.Append(nil))))
			}
		}
		s.hold(t, "share", 0.05)
	})
}
