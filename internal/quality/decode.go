package quality

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
)

// ReadSchema reads a file of JSON or YAML. A fault in finding it is reported at from.
func ReadSchema(path string, from diag.Pos) (*Schema, error) {
	root, err := document.Read(path, from)
	if err != nil {
		return nil, err
	}
	return DecodeSchema(root)
}

// UnmarshalJSON reads and checks a schema.
func (s *Schema) UnmarshalJSON(data []byte) error {
	root, err := document.Parse("schema", data)
	if err != nil {
		return err
	}
	decoded, err := DecodeSchema(root)
	if err == nil {
		*s = *decoded
	}
	return err
}

// DecodeSchema reads both of the spellings that protocol buffers have in JSON, and reports every mistake with its place.
func DecodeSchema(root *document.Node) (*Schema, error) {
	d, s := &decoder{}, &Schema{}
	var features []*document.Node
	named := map[string]bool{}
	domain := func(n *document.Node, name string) {
		if name == "" || named[name] {
			d.errs.Addf(n.Pos, "a domain of the schema's needs a name of its own, for features to give as their domain")
		}
		named[name] = true
	}
	d.mapping(root, "a schema", keys{
		"feature": func(n *document.Node) { features = items(n) },
		"stringDomain": each(func(n *document.Node) {
			s.StringDomains = append(s.StringDomains, *d.stringDomain(n))
			domain(n, s.StringDomains[len(s.StringDomains)-1].Name)
		}),
		"intDomain": each(func(n *document.Node) {
			s.IntDomains = append(s.IntDomains, *d.intDomain(n))
			domain(n, s.IntDomains[len(s.IntDomains)-1].Name)
		}),
		"floatDomain": each(func(n *document.Node) {
			s.FloatDomains = append(s.FloatDomains, *d.floatDomain(n))
			domain(n, s.FloatDomains[len(s.FloatDomains)-1].Name)
		}),
		"defaultEnvironment": d.texts(&s.DefaultEnvironments),
		"datasetConstraints": func(n *document.Node) {
			s.Dataset = &DatasetConstraints{}
			d.mapping(n, "datasetConstraints", keys{
				"minExamplesCount": d.bound(&s.Dataset.MinRows), "maxExamplesCount": d.bound(&s.Dataset.MaxRows),
				"numExamplesDriftComparator": nil, "numExamplesVersionComparator": nil,
			})
		},
		"annotation": remark, "sparseFeature": nil, "weightedFeature": nil, "tensorRepresentationGroup": nil, "representVariableLengthAsRagged": nil,
	})
	lines := map[string]int{}
	for _, n := range features {
		f := d.feature(n)
		if line, taken := lines[f.Name]; taken && f.Name != "" {
			d.errs.Addf(n.Pos, "feature %q is already on line %d; keep one", f.Name, line)
		}
		if resolved := f; !s.resolve(&resolved) {
			d.errs.Addf(n.Get("domain").Pos, "the schema has no domain %q%s", f.Domain, diag.Suggest(f.Domain, slices.Sorted(maps.Keys(named))))
		} else {
			d.checkDomain(n, &resolved)
		}
		lines[f.Name], s.Features = n.Pos.Line, append(s.Features, f)
	}
	if len(features) == 0 && d.errs.Len() == 0 {
		d.errs.Addf(root.Pos, `the schema lists no column under "feature"; weir quality infer writes one to start from`)
	}
	if err := d.errs.Err(); err != nil {
		return nil, err
	}
	s.Warnings = d.warnings
	return s, nil
}

type decoder struct {
	errs     diag.List
	warnings []string
	key      string // whose value is being read
}

// keys say how to read each value of a mapping. A nil function marks a key of TFDV's that Weir does not enforce.
type keys map[string]func(*document.Node)

// remark reads a key that asks for nothing.
func remark(*document.Node) {}

func camelCase(key string) string {
	words := strings.Split(key, "_")
	for i, word := range words {
		if i > 0 && word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

func (d *decoder) mapping(n *document.Node, what string, known keys) {
	if n.Shape != document.Mapping {
		d.errs.Addf(n.Pos, "%s must hold %v, not %v", what, document.Mapping, n.Shape)
		return
	}
	seen := map[string]bool{}
	for i, key := range n.Keys {
		d.key = camelCase(key.Text)
		switch read, ok := known[d.key]; {
		case !ok:
			enforced := slices.DeleteFunc(slices.Sorted(maps.Keys(known)), func(k string) bool { return known[k] == nil })
			d.errs.Addf(key.Pos, "%s has no key %q%s", what, key.Text, diag.Suggest(d.key, enforced))
		case seen[d.key]:
			d.errs.Addf(key.Pos, "key %q is there in its other spelling too; keep one", key.Text)
		case n.Items[i].Shape == document.Empty:
		case read == nil:
			d.warnings = append(d.warnings, diag.Errorf(key.Pos, "Weir does not enforce %s", key.Text).Error())
		default:
			seen[d.key] = true
			read(n.Items[i])
		}
	}
}

// items lets a single value stand for a list of one.
func items(n *document.Node) []*document.Node {
	if n.Shape == document.List {
		return n.Items
	}
	return []*document.Node{n}
}

func each(read func(*document.Node)) func(*document.Node) {
	return func(n *document.Node) {
		for _, item := range items(n) {
			read(item)
		}
	}
}

// scalar reads a single value, which parse accepts or not.
func (d *decoder) scalar(want string, parse func(text string) bool) func(*document.Node) {
	return func(n *document.Node) {
		if n.Shape != document.Scalar {
			d.errs.Addf(n.Pos, "%s must be %s, not %v", d.key, want, n.Shape)
		} else if !parse(n.Text) {
			d.errs.Addf(n.Pos, "%s must be %s, not %q", d.key, want, n.Text)
		}
	}
}

func (d *decoder) text(to *string) func(*document.Node) {
	return d.scalar("text", func(text string) bool { *to = text; return true })
}

func (d *decoder) texts(to *[]string) func(*document.Node) {
	return each(d.scalar("text", func(text string) bool { *to = append(*to, text); return true }))
}

func (d *decoder) flag(to *bool) func(*document.Node) {
	return d.scalar("true or false", func(text string) bool {
		*to = strings.EqualFold(text, "true")
		return *to || strings.EqualFold(text, "false")
	})
}

func (d *decoder) share(to *float64) func(*document.Node) {
	return d.scalar("a number from 0 to 1", func(text string) bool {
		x, err := strconv.ParseFloat(text, 64)
		*to = x
		return err == nil && x >= 0 && x <= 1
	})
}

func wholeNumber(text string) (int64, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	x, err := strconv.ParseFloat(text, 64)
	return int64(x), err == nil && x == math.Trunc(x) && math.Abs(x) < 1<<63
}

func (d *decoder) count(to *int64) func(*document.Node) {
	return d.scalar("a whole number, 0 or more", func(text string) (ok bool) {
		*to, ok = wholeNumber(text)
		return ok && *to >= 0
	})
}

func (d *decoder) bound(to **int64) func(*document.Node) {
	return d.scalar("a whole number", func(text string) bool {
		n, ok := wholeNumber(text)
		*to = &n
		return ok
	})
}

// floatBound takes the infinity that is open, -1 or 1, for no bound.
func (d *decoder) floatBound(to **float64, open int) func(*document.Node) {
	return d.scalar("a number", func(text string) bool {
		x, err := strconv.ParseFloat(text, 64)
		if !math.IsInf(x, open) {
			*to = &x
		}
		return err == nil && !math.IsNaN(x) && !math.IsInf(x, -open)
	})
}

// choice reads a value of an enumeration, by its name or its number.
func (d *decoder) choice(names []string, set func(name string)) func(*document.Node) {
	return d.scalar("one of "+strings.Join(strings.Fields(strings.Join(names[1:], " ")), ", "), func(text string) bool {
		i, err := strconv.Atoi(text)
		if err != nil {
			i = slices.Index(names, strings.ToUpper(text))
		}
		if i < 0 || i >= len(names) || names[i] == "" {
			return false
		}
		set(names[i])
		return true
	})
}

func (d *decoder) bounds(n *document.Node, b *Bounds, more keys) *Bounds {
	known := keys{"min": d.bound(&b.Min), "max": d.bound(&b.Max)}
	maps.Copy(known, more)
	if d.mapping(n, d.key, known); b.Min != nil && b.Max != nil && *b.Min > *b.Max {
		d.errs.Addf(n.Pos, "min is %d, which is above max, %d", *b.Min, *b.Max)
	}
	return b
}

func (d *decoder) stringDomain(n *document.Node) *StringDomain {
	s := &StringDomain{}
	d.mapping(n, "stringDomain", keys{"name": d.text(&s.Name), "value": d.texts(&s.Values), "isCategorical": remark})
	return s
}

func (d *decoder) intDomain(n *document.Node) *IntDomain {
	i := &IntDomain{}
	d.key = "intDomain"
	d.bounds(n, &i.Bounds, keys{"name": d.text(&i.Name), "isCategorical": d.flag(&i.Categorical)})
	return i
}

func (d *decoder) floatDomain(n *document.Node) *FloatDomain {
	f := &FloatDomain{}
	d.mapping(n, "floatDomain", keys{
		"name": d.text(&f.Name), "min": d.floatBound(&f.Min, -1), "max": d.floatBound(&f.Max, 1), "isCategorical": d.flag(&f.Categorical),
		"disallowNan": d.flag(&f.DisallowNaN), "disallowInf": d.flag(&f.DisallowInf), "isEmbedding": nil, "embeddingDim": nil, "embeddingType": nil,
	})
	if f.Min != nil && f.Max != nil && *f.Min > *f.Max {
		d.errs.Addf(n.Pos, "min is %v, which is above max, %v", *f.Min, *f.Max)
	}
	return f
}

func (d *decoder) comparator(to **Comparator) func(*document.Node) {
	threshold := func(to **Threshold) func(*document.Node) {
		return func(n *document.Node) {
			*to = &Threshold{}
			if d.mapping(n, d.key, keys{"threshold": d.share(&(*to).Threshold), "source": nil}); n.Get("threshold") == nil {
				d.errs.Addf(n.Pos, `a distance needs a threshold, as in {"threshold": 0.1}`)
			}
		}
	}
	return func(n *document.Node) {
		c := &Comparator{}
		*to = c
		d.mapping(n, d.key, keys{"infinityNorm": threshold(&c.LInfinity), "jensenShannonDivergence": threshold(&c.JensenShannon), "normalizedAbsDifference": nil})
	}
}

// shape reads a fixed shape as the number of values that it holds.
func (d *decoder) shape(n *document.Node) *Bounds {
	values := int64(1)
	d.mapping(n, "shape", keys{"dim": each(func(dim *document.Node) {
		var size int64
		if d.mapping(dim, "dim", keys{"size": d.count(&size), "name": remark}); size > 0 && values > math.MaxInt64/size {
			d.errs.Addf(dim.Pos, "the shape holds too many values")
		}
		values *= size
	})})
	return &Bounds{&values, &values}
}

func (d *decoder) feature(n *document.Node) (f Feature) {
	stages := []string{"UNKNOWN_STAGE", "PLANNED", "ALPHA", "BETA", "PRODUCTION", "DEPRECATED", "DEBUG_ONLY", "DISABLED", "", "VALIDATION_DERIVED"}
	unchecked := false
	known := keys{
		"name": d.text(&f.Name), "domain": d.text(&f.Domain), "deprecated": d.flag(&f.Deprecated), "annotation": remark,
		"type": d.choice([]string{"TYPE_UNKNOWN", "BYTES", "INT", "FLOAT", "STRUCT"}, func(name string) { f.Type = Type(strings.TrimPrefix(name, "TYPE_UNKNOWN")) }),
		"lifecycleStage": d.choice(stages, func(name string) {
			unchecked = !slices.Contains([]string{"UNKNOWN_STAGE", "BETA", "PRODUCTION"}, name)
		}),
		"presence": func(n *document.Node) {
			f.Presence = &Presence{}
			d.mapping(n, "presence", keys{"minFraction": d.share(&f.Presence.MinFraction), "minCount": d.count(&f.Presence.MinCount)})
		},
		"valueCount":        func(n *document.Node) { f.ValueCount = d.bounds(n, &Bounds{}, nil) },
		"shape":             func(n *document.Node) { f.ValueCount = d.shape(n) },
		"uniqueConstraints": func(n *document.Node) { f.Unique = d.bounds(n, &Bounds{}, nil) },
		"stringDomain":      func(n *document.Node) { f.StringDomain = d.stringDomain(n) },
		"intDomain":         func(n *document.Node) { f.IntDomain = d.intDomain(n) },
		"floatDomain":       func(n *document.Node) { f.FloatDomain = d.floatDomain(n) },
		"boolDomain": func(n *document.Node) {
			f.BoolDomain = &BoolDomain{}
			d.mapping(n, "boolDomain", keys{"name": remark, "trueValue": d.text(&f.BoolDomain.True), "falseValue": d.text(&f.BoolDomain.False)})
		},
		"timeDomain": func(n *document.Node) {
			f.TimeDomain = &struct{}{}
			d.mapping(n, "timeDomain", keys{"stringFormat": nil, "integerFormat": nil})
		},
		"distributionConstraints": func(n *document.Node) {
			f.Distribution = &Distribution{MinDomainMass: 1}
			d.mapping(n, "distributionConstraints", keys{"minDomainMass": d.share(&f.Distribution.MinDomainMass)})
		},
		"skewComparator": d.comparator(&f.Skew), "driftComparator": d.comparator(&f.Drift),
		"inEnvironment": d.texts(&f.InEnvironments), "notInEnvironment": d.texts(&f.NotInEnvironments),
	}
	for _, key := range strings.Fields(`groupPresence valueCounts structDomain naturalLanguageDomain imageDomain audioDomain videoDomain
		contentChunkDomain midDomain urlDomain timeOfDayDomain validationDerivedSource sequenceMetadata`) {
		known[key] = nil
	}
	d.mapping(n, "a feature", known)
	f.Deprecated = f.Deprecated || unchecked
	if f.Name == "" && n.Shape == document.Mapping {
		d.errs.Addf(n.Pos, "a feature needs a name, which is its column's")
	}
	domains := 0
	for _, has := range []bool{f.Domain != "", f.StringDomain != nil, f.IntDomain != nil, f.FloatDomain != nil, f.BoolDomain != nil, f.TimeDomain != nil} {
		if has {
			domains++
		}
	}
	if domains > 1 {
		d.errs.Addf(n.Pos, "feature %q has %d domains; keep one", f.Name, domains)
	}
	return f
}

// checkDomain refuses a domain that could not apply to its feature's type.
func (d *decoder) checkDomain(n *document.Node, f *Feature) {
	misfit := func(domain string, fitting ...Type) {
		if !slices.Contains(fitting, f.Type) {
			has := fmt.Sprint("is of type ", f.Type)
			if f.Type == "" {
				has = "has no type"
			}
			d.errs.Addf(n.Pos, "feature %q %s, and %s needs the type %s; change the one or the other", f.Name, has, domain, fitting[0])
		}
	}
	switch {
	case f.StringDomain != nil:
		misfit("a stringDomain", Bytes)
	case f.IntDomain != nil:
		misfit("an intDomain", Int)
	case f.FloatDomain != nil:
		misfit("a floatDomain", Float)
	case f.BoolDomain != nil:
		misfit("a boolDomain", Bytes, Int, Float)
	case f.TimeDomain != nil:
		misfit("a timeDomain", Bytes, Int)
	}
}
