package quality

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/weir/weir/internal/diag"
)

// The thresholds of whoever sets none. For small inputs they rise to what chance alone would pass once in falseAlarms columns.
const (
	DefaultLInfinity     = 0.1
	DefaultJensenShannon = 0.05
	falseAlarms          = 1000
)

// Comparing says how to compare two inputs. The tags make it part of a request.
type Comparing struct {
	Environment   string   `json:"environment,omitempty" doc:"The schema's environment that the data is in, such as SERVING. Columns that are not in it are left out."`
	Skew          bool     `json:"skew,omitempty" doc:"Compare serving data with training data: use the schema's skewComparators instead of its driftComparators."`
	LInfinity     *float64 `json:"l_infinity,omitempty" min:"0" doc:"The greatest L-infinity distance that passes, where the schema has no comparator. By default 0.1, or more for few rows."`
	JensenShannon *float64 `json:"jensen_shannon,omitempty" min:"0" doc:"The same for the Jensen-Shannon divergence. By default 0.05, or more for few rows."`
}

// Drift reads two inputs, and reports the columns in which the later is far from the earlier. The schema may be nil.
func Drift(ctx context.Context, earlier, later Opener, schema *Schema, how Comparing) (*Report, error) {
	if schema == nil && how.Environment != "" {
		return nil, diag.Errorf(diag.Pos{}, "an environment is part of a schema; give that too")
	} else if *cmp.Or(how.LInfinity, new(0.0)) > 1 || *cmp.Or(how.JensenShannon, new(0.0)) > 1 {
		return nil, diag.Errorf(diag.Pos{}, "a threshold is a number from 0 to 1, as both distances are; write 10%% as 0.1")
	}
	schema = cmp.Or(schema, &Schema{})
	features, err := schema.In(how.Environment)
	if err != nil {
		return nil, err
	}
	a, err := measure(ctx, earlier, features)
	if err != nil {
		return nil, err
	}
	b, err := measure(ctx, later, features)
	if err != nil {
		return nil, err
	}
	c := comparison{Comparing: how, Report: NewReport("drift", a.Input, b.Input), a: a, b: b}
	c.Notes = slices.Clone(schema.Warnings)
	if slices.ContainsFunc(features, func(f Feature) bool { return !how.Skew && f.Skew != nil && f.Drift == nil }) {
		c.Notes = append(c.Notes, "the schema's skewComparators apply only with --skew")
	} else if slices.ContainsFunc(features, func(f Feature) bool { return how.Skew && f.Drift != nil && f.Skew == nil }) {
		c.Notes = append(c.Notes, "the schema's driftComparators apply only without --skew")
	}
	c.compare(schema.byName())
	return c.Report, nil
}

type comparison struct {
	Comparing
	*Report
	a, b    *statistics
	skipped [][]string
}

func (c *comparison) compare(listed map[string]*Feature) {
	c.checkRows(c.a, &DatasetConstraints{})
	c.checkRows(c.b, &DatasetConstraints{})
	for _, either := range slices.Concat(c.a.columns, c.b.columns) {
		name := either.name
		a, b := c.a.byName[name], c.b.byName[name]
		switch {
		case a != nil && either != a:
		case listed[name] != nil && either.rule.Feature == nil:
			c.skipped = append(c.skipped, []string{name, "the schema leaves it out"})
		case a == nil:
			c.Add(name, Error, Reason{"SCHEMA_NEW_COLUMN", "New column", fmt.Sprintf("The column is in %s, and not in %s.", c.b.Name, c.a.Name)})
		case b == nil && a.present() > 0:
			c.Add(name, Error, Reason{"SCHEMA_MISSING_COLUMN", "Column dropped", fmt.Sprintf("The column is in %s, and not in %s.", c.a.Name, c.b.Name)})
		case b != nil:
			c.compareColumn(a, b)
		}
	}
	if c.skipped != nil {
		c.Listings = append(c.Listings, Listing{"Not compared", []string{"Column", "Because"}, c.skipped})
	}
}

func (c *comparison) compareColumn(a, b *column) {
	h := bin(a, b)
	c.Columns = append(c.Columns, describe(h, []*statistics{c.a, c.b}, a, b))
	if c.a.Rows == 0 || c.b.Rows == 0 {
		return
	}
	c.comparePresence(a, b)
	var comparator *Comparator
	if f := a.rule.Feature; f != nil && c.Skew {
		comparator = f.Skew
	} else if f != nil {
		comparator = f.Drift
	}
	numeric := func(t Type) bool { return t == Int || t == Float }
	why := ""
	switch was, is := a.feature(), b.feature(); {
	case a.present() == 0 || b.present() == 0 || was.Type == "" || is.Type == "":
		why = "an input has no value in it"
	case was.Type != is.Type && (!numeric(was.Type) || !numeric(is.Type)):
		why = "its type has changed"
		c.Add(a.name, Error, Reason{"UNEXPECTED_DATA_TYPE", fmt.Sprintf("Expected data of type: %s but got %s", was.Type, is.Type), c.typeChange(a, b)})
	case was.Type == Struct:
		why = "it holds objects"
	case comparator == nil && was.TimeDomain != nil && is.TimeDomain != nil:
		why = "it holds times"
	case comparator == nil && !h.ordered && a.identifies() && b.identifies():
		why = "nearly all its values differ"
	case comparator == nil && was.Type == Int && a.counts() && b.counts():
		why = "it rises with the rows, like a key or a clock"
	default:
		c.measure(a.name, h, comparator)
		return
	}
	c.skipped = append(c.skipped, []string{a.name, why})
}

// counts reports whether the column's numbers never fall and nearly all differ.
func (c *column) counts() bool { return !c.fell && !c.labelled && c.identifies() }

func (c *comparison) typeChange(a, b *column) string {
	was := a.own()
	text := fmt.Sprintf("The column is of type %s in %s, and %s in %s.", was.Type, c.a.Name, b.own().Type, c.b.Name)
	if strays := b.strays(&was); strays.count > 0 {
		text += " " + strays.sentence(b.values, "value", "not "+was.holds())
	}
	return text
}

// comparePresence finds what the distances cannot, since those are among the values that are there.
func (c *comparison) comparePresence(a, b *column) {
	was, is := share(a.present(), c.a.Rows), share(b.present(), c.b.Rows)
	h := histogram{shares: [][]float64{{was, 1 - was}, {is, 1 - is}}, counts: []float64{float64(c.a.Rows), float64(c.b.Rows)}}
	if was-is > max(DefaultLInfinity, h.chanceLInfinity()) {
		c.Add(a.name, Error, Reason{"FEATURE_TYPE_LOW_FRACTION_PRESENT", "Column dropped",
			fmt.Sprintf("The share of rows with a value has fallen from %s to %s.", Percent(was), Percent(is))})
	}
}

// measure takes the distances that a comparator names or, without one, both.
func (c *comparison) measure(name string, h histogram, comparator *Comparator) {
	if comparator == nil {
		comparator = &Comparator{
			LInfinity:     &Threshold{*cmp.Or(c.LInfinity, new(max(DefaultLInfinity, h.chanceLInfinity())))},
			JensenShannon: &Threshold{*cmp.Or(c.JensenShannon, new(max(DefaultJensenShannon, h.chanceJensenShannon())))},
		}
	}
	between := map[bool]string{false: "current and previous", true: "training and serving"}[c.Skew]
	distance, widest := h.lInfinity()
	detail := fmt.Sprintf("The largest change is in %s, from %s to %s.", quoted(h.bins[widest]), Percent(h.shares[0][widest]), Percent(h.shares[1][widest]))
	var all []Measurement
	take := func(m Measurement, code, what string) {
		if all = append(all, m); m.Value > m.Threshold {
			c.Add(name, Error, Reason{code, fmt.Sprintf("High %s between %s", what, between),
				strings.TrimSpace(fmt.Sprintf("The %s is %.4g, above the threshold of %v. %s", what, m.Value, m.Threshold, detail))})
			detail = ""
		}
	}
	if t := comparator.LInfinity; t != nil {
		take(Measurement{LInfinity, distance, t.Threshold}, "COMPARATOR_L_INFTY_HIGH", "L-infinity distance")
	}
	if t := comparator.JensenShannon; t != nil {
		take(Measurement{JensenShannon, h.jensenShannon(), t.Threshold}, "COMPARATOR_JENSEN_SHANNON_DIVERGENCE_HIGH", "Jensen-Shannon divergence")
	}
	info := DriftSkew{Path: Path{[]string{name}}, Drift: all}
	if c.Skew {
		info.Drift, info.Skew = nil, all
	}
	c.Anomalies.DriftSkew = append(c.Anomalies.DriftSkew, info)
}

// settled rounds away the last bits of a distance, so that 0.4 - 0.3 is not above 0.1.
func settled(distance float64) float64 { return min(max(math.Round(distance*1e12)/1e12, 0), 1) }

// lInfinity returns the greatest difference between the two inputs' shares of a bin, and that bin.
func (h *histogram) lInfinity() (distance float64, widest int) {
	for i, p := range h.shares[0] {
		if d := settled(math.Abs(p - h.shares[1][i])); d > distance {
			distance, widest = d, i
		}
	}
	return distance, widest
}

// jensenShannon is the divergence in bits, as TFDV has it: from 0 to 1, and the square of the metric.
func (h *histogram) jensenShannon() float64 {
	return settled(stat.JensenShannon(h.shares[0], h.shares[1]) / math.Ln2)
}

// noise is the variance of the difference between two samples' shares, over that of one draw.
func (h *histogram) noise() float64 { return 1/h.counts[0] + 1/h.counts[1] }

// chanceLInfinity is the distance that two samples of one distribution rarely pass, by the normal law and a union bound.
func (h *histogram) chanceLInfinity() float64 {
	variance := 0.0
	for i, p := range h.shares[0] {
		pooled := (p*h.counts[0] + h.shares[1][i]*h.counts[1]) / (h.counts[0] + h.counts[1])
		variance = max(variance, pooled*(1-pooled))
	}
	deviations := distuv.UnitNormal.Quantile(1 - 0.5/falseAlarms/float64(len(h.shares[0])))
	return min(roundUp(deviations*math.Sqrt(variance*h.noise()), 0.005), 1)
}

// chanceJensenShannon is the same for the divergence. Near 0 that is Pearson's statistic times noise / 8 ln 2, to which each bin
// but one adds a degree of freedom. That does not hold for bins with few values, so theirs is a gamma law with the sum of the true moments.
func (h *histogram) chanceJensenShannon() float64 {
	const few = 20
	var sparse [few + 1]float64 // how many bins have so many values
	full := 0.0
	for i, p := range h.shares[0] {
		if values := math.Round(p*h.counts[0] + h.shares[1][i]*h.counts[1]); values <= few {
			sparse[int(values)]++
		} else {
			full++
		}
	}
	scale, freedom := h.noise()/(8*math.Ln2), max(full-1, 1)
	mean, variance := freedom*scale, 2*freedom*scale*scale
	for values := 1; values <= few; values++ {
		m, v := h.chanceInBin(float64(values))
		mean, variance = mean+sparse[values]*m, variance+sparse[values]*v
	}
	return min(roundUp(distuv.Gamma{Alpha: mean * mean / variance, Beta: mean / variance}.Quantile(1-1.0/falseAlarms), 0.005), 1)
}

// chanceInBin returns the moments of what a bin adds to the divergence, if its values fall to the two inputs at random.
func (h *histogram) chanceInBin(values float64) (mean, variance float64) {
	split := distuv.Binomial{N: values, P: h.counts[0] / (h.counts[0] + h.counts[1])}
	var parts, chances []float64
	for k := 0.0; k <= values; k++ {
		parts = append(parts, stat.JensenShannon([]float64{k / h.counts[0]}, []float64{(values - k) / h.counts[1]})/math.Ln2)
		chances = append(chances, split.Prob(k))
	}
	return stat.PopMeanVariance(parts, chances)
}
