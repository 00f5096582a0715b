package quality

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/valyala/fastjson"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/synopsis"
)

const (
	// longestValue is how many bytes of a value are kept. A hash stands for the rest.
	longestValue = 256
	// mostUnexpected is how many of the values outside a domain are named.
	mostUnexpected = 50
	// sketchError is that of a rank or a frequency, as a share of all values, once they are too many to count exactly.
	sketchError = 0.001
	// distinctError is the relative error of their number.
	distinctError = 0.02
)

// A tally counts some values, and remembers the first.
type tally struct {
	count       int64
	text, where string
}

func (t *tally) see(text string, where func() string) {
	if t.where == "" {
		t.text, t.where = strings.Clone(text), where()
	}
}

// A column gathers the statistics of one. It counts each distinct value, which it then has to classify and judge only once,
// until they outgrow its room. From then on it keeps sketches.
type column struct {
	name     string
	position int
	// read is the type that the source gives its values, or Null. If fixed, it is no guess.
	read          batch.Type
	fixed, listed bool
	classifier
	rule rule
	// where says which row is being added.
	where func() string

	// cells counts the rows that are not NULL, and values what is in them.
	cells, values int64
	tallies       [traits]tally
	few, many     tally // lists of the wrong length
	// strangers are the first distinct values outside the domain. Others were left out if moreStrangers.
	strangers              map[string]int64
	moreStrangers, clipped bool
	least, greatest, last  float64
	fell                   bool // some number was less than the one before

	room                       int
	exact                      map[string]*value
	seen                       []*value // in order of arrival
	ranks, frequent, different *synopsis.Sketch
	labelled                   bool // numbers go into frequent too
	lists                      fastjson.Parser
	item                       synopsis.Item
}

func newColumn(name string, spelling connector.Spelling, f *Feature, room int) *column {
	c := &column{
		name: name, read: spelling.Type, fixed: spelling.Parser.Declared, rule: newRule(f), room: room,
		exact: map[string]*value{}, strangers: map[string]int64{}, least: math.Inf(1), greatest: math.Inf(-1), last: math.Inf(-1),
	}
	if c.listed = c.read.Kind == batch.List; c.listed {
		c.read = *c.read.Elem
	}
	c.classifier = newClassifier(spelling.Parser, c.read)
	c.labelled = !c.read.Numeric() || f != nil && f.categorical()
	return c
}

// categorical reports whether the feature's values are labels, even if they look like numbers.
func (f *Feature) categorical() bool {
	return f.Type == Bytes || f.IntDomain != nil && f.IntDomain.Categorical || f.FloatDomain != nil && f.FloatDomain.Categorical
}

func (c *column) addVector(v *batch.Vector, rows int, locate func(row int) string) {
	var text []byte
	row := 0
	c.where = func() string { return locate(row) }
	for ; row < rows; row++ {
		switch {
		case v.IsNull(row) || v.Type.Kind == batch.Null:
		case v.Type.Kind == batch.String:
			c.addCell(v.Strings[row])
		case v.Type.Kind == batch.List || v.Type.Kind == batch.Struct:
			text = v.AppendJSON(text[:0], row)
			c.addCell(string(text))
		default:
			text = v.AppendText(text[:0], row)
			c.addCell(string(text))
		}
	}
}

// addCell takes what a row has in the column: one value, or a list of them in JSON.
func (c *column) addCell(text string) {
	c.cells++
	length := int64(1)
	if list := c.list(text); list == nil {
		c.add(text)
	} else {
		length = int64(len(list.GetArray()))
		for _, item := range list.GetArray() {
			if item.Type() != fastjson.TypeNull {
				c.add(textOfJSON(item))
			}
		}
	}
	if c.rule.Feature != nil && c.rule.ValueCount != nil && !c.rule.ValueCount.Holds(length) {
		wrong := &c.many
		if outside(length, c.rule.ValueCount.Min, nil) == tooLow {
			wrong = &c.few
		}
		wrong.see(shortened(text), c.where)
		wrong.count++
	}
}

func (c *column) list(text string) *fastjson.Value {
	if !c.listed || !strings.HasPrefix(text, "[") {
		return nil
	}
	list, _ := c.lists.Parse(text) // what is not JSON is a single value
	return list
}

func shortened(text string) string {
	if len(text) <= longestValue {
		return text
	}
	return fmt.Sprintf("%s…%016x", strings.ToValidUTF8(text[:longestValue-len("…")-16], ""), xxhash.Sum64String(text))
}

func (c *column) add(text string) {
	key := shortened(text)
	if known := c.exact[key]; known != nil {
		known.count++
		c.follow(known)
		return
	}
	kind, x, n := c.classify(text)
	v := value{text: key, count: 1, number: x, kind: kind, fault: c.rule.judge(text, kind, x, n)}
	c.clipped = c.clipped || len(text) > longestValue
	c.tallies[v.kind].see(key, c.where)
	c.tallies[v.fault].see(key, c.where)
	if c.follow(&v); c.exact != nil && len(c.exact) == c.room {
		c.spill()
	}
	if c.exact == nil {
		c.count(&v)
		return
	}
	kept := v
	kept.text = strings.Clone(key)
	c.exact[kept.text], c.seen = &kept, append(c.seen, &kept)
}

func (c *column) follow(v *value) {
	if v.kind.finite() {
		c.fell, c.last = c.fell || v.number < c.last, v.number
	}
}

// spill goes over from exact counts to sketches.
func (c *column) spill() {
	c.ranks = synopsis.Spec{Kind: synopsis.GK, Error: sketchError}.New()
	c.frequent = synopsis.Spec{Kind: synopsis.Lossy, Error: sketchError}.New()
	c.different = synopsis.Spec{Kind: synopsis.HLL, Error: distinctError, Confidence: synopsis.DefaultConfidence}.New()
	c.finish()
	c.exact, c.seen = nil, nil
}

// finish adds the exact counts to the totals.
func (c *column) finish() {
	for _, v := range c.seen {
		c.count(v)
	}
}

func (c *column) count(v *value) {
	c.values += v.count
	c.tallies[v.kind].count += v.count
	c.tallies[v.fault].count += v.count
	if v.kind.finite() {
		c.least, c.greatest = min(c.least, v.number), max(c.greatest, v.number)
	}
	if v.fault == unexpected {
		if _, known := c.strangers[v.text]; known || len(c.strangers) < mostUnexpected {
			c.strangers[strings.Clone(v.text)] += v.count
		} else {
			c.moreStrangers = true
		}
	}
	if c.ranks == nil {
		return
	}
	// These kinds of sketch take any item.
	c.item = synopsis.Item{Key: v.text, Value: v.number, Hash: xxhash.Sum64String(v.text)}
	if v.kind.finite() && !c.labelled {
		c.item.Hash = synopsis.Mix(math.Float64bits(v.number))
	}
	_ = c.different.Add(&c.item)
	for range v.count {
		if v.kind.finite() {
			_ = c.ranks.Add(&c.item)
		}
		if c.labelled || !v.kind.finite() {
			_ = c.frequent.Add(&c.item)
		}
	}
}

// total counts the values of some kinds.
func (c *column) total(from, to trait) (n int64) {
	for _, t := range c.tallies[from : to+1] {
		n += t.count
	}
	return n
}

// mostly reports whether all but a stray value, or one in a hundred, are among so many. Files' types are inferred alike.
func (c *column) mostly(count int64) bool {
	strays := c.values - c.tallies[blank].count - count
	return count > strays && (strays <= 1 || 100*strays <= count+strays)
}

// own returns the feature that the values themselves suggest: a type and, for booleans and times, a domain.
func (c *column) own() Feature {
	f, numbers := Feature{Name: c.name, Type: Bytes}, c.total(integer, ambiguous)
	switch kind := c.read.Kind; {
	case kind == batch.String && c.values > 0, kind == batch.Bytes:
	case c.values == c.tallies[blank].count && (!c.fixed || kind == batch.Null):
		f.Type = ""
	case kind == batch.Struct:
		f.Type = Struct
	case c.fixed && kind == batch.Int:
		f.Type = Int
	case c.fixed && c.read.Numeric(), c.mostly(numbers - c.tallies[padded].count):
		if f.Type = Float; c.total(integer, padded) == numbers && kind != batch.Float && c.read.Scale == 0 {
			f.Type = Int
		}
	case c.mostly(c.tallies[boolean].count):
		f.BoolDomain = &BoolDomain{}
	case c.mostly(c.tallies[moment].count):
		f.TimeDomain = &struct{}{}
	}
	return f
}

// feature returns the one to read the column by: the schema's if that has a type, and otherwise its own.
func (c *column) feature() Feature {
	if c.rule.Feature != nil && c.rule.Type != "" {
		return *c.rule.Feature
	}
	return c.own()
}

// doubt refuses a column of numbers if one of them could be read in two ways.
func (c *column) doubt() error {
	if t := c.feature().Type; c.doubtful == nil || t != Int && t != Float {
		return nil
	}
	return diag.Errorf(diag.Pos{File: c.tallies[ambiguous].where}, "column %q: %v", c.name, c.doubtful)
}

// present counts the rows that have a value.
func (c *column) present() int64 {
	if f := c.feature(); f.spelled() || c.listed {
		return c.cells
	}
	return c.cells - c.tallies[blank].count
}

// distinct counts the values that differ. Numbers do so by size, not by spelling.
func (c *column) distinct() int64 {
	if c.exact == nil {
		n, _ := c.different.Distinct() // it is of the right kind
		return min(max(n, int64(c.room)), c.values)
	}
	labels, _ := c.labels()
	return int64(len(labels))
}

// labels counts each value, or each frequent one if they are too many. all includes the others.
func (c *column) labels() (counts map[string]int64, all int64) {
	f := c.feature()
	counts, all = map[string]int64{}, c.values
	if !f.spelled() {
		all -= c.tallies[blank].count
	}
	add := func(text string, kind trait, x float64, count int64) {
		switch {
		case f.spelled():
			counts[text] += count
		case kind.finite() && f.Type != Bytes && math.Abs(x) < 1<<53:
			counts[exactly(x)] += count
		case kind == boolean:
			counts[strings.ToLower(strings.TrimSpace(text))] += count
		case kind != blank:
			counts[text] += count
		}
	}
	for _, v := range c.seen {
		add(v.text, v.kind, v.number, v.count)
	}
	if c.exact == nil {
		hitters, _ := c.frequent.HeavyHitters(2 * sketchError) // it is of the right kind
		for _, h := range hitters {
			kind, x, _ := c.classify(h.Key)
			add(h.Key, kind, x, h.Count)
		}
	}
	return counts, all
}

// points returns the finite numbers, or a thousand evenly spaced quantiles if they are too many.
func (c *column) points() (all points) {
	n := float64(c.total(integer, fraction))
	for _, v := range c.seen {
		if v.kind.finite() {
			all = append(all, point{v.number, float64(v.count)})
		}
	}
	const quantiles = 1 / sketchError
	for i := 0.5; c.exact == nil && n > 0 && i < quantiles; i++ {
		x, _ := c.ranks.Quantile(i / quantiles) // it is of the right kind
		all = append(all, point{x, n / quantiles})
	}
	slices.SortStableFunc(all, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	return all
}
