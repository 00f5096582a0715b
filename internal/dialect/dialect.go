// Package dialect writes operators as the SQL of Flink and of Spark. It writes only what gives the
// embedded engine's rows there, and refuses the rest, so it is also the list of what each can do.
// Begin with [Dialect.Translator].
//
// Times, dates and intervals are whole microseconds on both, so no time zone or rounding comes into
// them. A view of a stream with an event time has one more column, [Stamp], which the engine's watermark goes by.
package dialect

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/syntax"
)

// A Dialect is one engine's SQL.
type Dialect struct {
	// Name is the type of platform.
	Name string
	// Tick is the precision of a [Stamp], in microseconds.
	Tick int64
}

// The dialects.
var (
	Flink = &Dialect{Name: "flink", Tick: millisecond}
	Spark = &Dialect{Name: "spark", Tick: 1}
)

const millisecond = 1000

// Stamp is the quoted name of the column that the engine keeps time by.
const Stamp = "`_stamp`"

// Lacks is the error for what a dialect cannot match.
type Lacks struct{ Platform, What string }

func (l *Lacks) Error() string { return l.Platform + " lacks " + l.What }

func (d *Dialect) lacks(format string, args ...any) error {
	return &Lacks{d.Name, fmt.Sprintf(format, args...)}
}

// Quote writes a name exactly.
func Quote(name string) string { return syntax.Quote(name, "`") }

// plainRune reports whether both engines take a character of a quoted name as it is. They paste names
// into the code that they generate and into SQL that they read again, so the rest are kept out.
func plainRune(r rune) bool {
	return r <= 0xffff && unicode.IsPrint(r) && !strings.ContainsRune("\\$\"`*", r)
}

// A namer hands out quoted names that differ in more than their case.
type namer map[string]bool

func (taken namer) take(name string) string {
	plain := strings.Map(func(r rune) rune {
		if plainRune(r) {
			return r
		}
		return '_'
	}, name)
	const longest = 100 // Flink's limit is 256
	if runes := []rune(plain); len(runes) > longest {
		plain = string(runes[:longest])
	}
	free := Quote(plain)
	for n := 2; taken[strings.ToLower(free)] || free == "``"; n++ {
		free = Quote(fmt.Sprintf("%s_%d", plain, n))
	}
	taken[strings.ToLower(free)] = true
	return free
}

// Columns returns the quoted names that views give to a stream's columns.
func Columns(schema batch.Schema) []string {
	taken, names := namer{Stamp: true}, make([]string, len(schema))
	for i, c := range schema {
		names[i] = taken.take(c.Name)
	}
	return names
}

// Type spells the type that holds t's values.
func (d *Dialect) Type(t batch.Type) (string, error) {
	switch t.Kind {
	case batch.Null, batch.Bool:
		return "BOOLEAN", nil
	case batch.Int, batch.Time, batch.Date, batch.Interval:
		return "BIGINT", nil
	case batch.Float:
		return "DOUBLE", nil
	case batch.Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", batch.MaxDigits, t.Scale), nil
	case batch.String:
		return "STRING", nil
	}
	return "", d.lacks("the type %s", t.Kind)
}

// Text writes a string literal.
func (d *Dialect) Text(text string) string {
	var quoted strings.Builder
	awkward := func(r rune) bool { return r <= 0xffff && !unicode.IsPrint(r) || r == '$' && d == Spark } // Spark substitutes ${…}
	escaping, escape := d == Spark, `\u%04X`
	if d == Flink && strings.ContainsFunc(text, awkward) {
		escaping, escape = true, `\%04X`
		quoted.WriteString("U&")
	}
	quoted.WriteByte('\'')
	for _, r := range text {
		switch {
		case r == '\'' && d == Flink:
			quoted.WriteString("''")
		case r == '\'' || r == '\\' && escaping:
			quoted.WriteString(`\` + string(r))
		case awkward(r):
			fmt.Fprintf(&quoted, escape, r)
		default:
			quoted.WriteRune(r)
		}
	}
	return quoted.String() + "'"
}

// literal writes a value in the form of [batch.Vector.Value], with exactly its type.
func (d *Dialect) literal(value any, t batch.Type) (string, error) {
	name, err := d.Type(t)
	text := "NULL"
	switch x := value.(type) {
	case bool:
		return strings.ToUpper(strconv.FormatBool(x)), nil
	case int64:
		if text = strconv.FormatInt(x, 10); x == math.MinInt64 {
			text = d.Text(text)
		}
	case float64, batch.Int128, string:
		v := batch.NewVector(t)
		v.AppendValue(x)
		text = d.Text(string(v.AppendText(nil, 0)))
	}
	return cast(text, name), err
}

func cast(sql, to string) string { return "CAST(" + sql + " AS " + to + ")" }

// Interval writes a length of time for a [Stamp], which is not negative and is a whole number of ticks.
func (d *Dialect) Interval(micros int64) string {
	if d == Spark {
		return fmt.Sprintf("INTERVAL '%d microseconds'", micros)
	}
	secs := micros / batch.Second
	return fmt.Sprintf("INTERVAL '%d %02d:%02d:%02d.%03d' DAY(3) TO SECOND(3)", secs/86400, secs/3600%24, secs/60%60, secs%60, micros%batch.Second/millisecond)
}

// Select writes a query that names its values. A value that has its name already is left as it is.
func Select(values, names []string, rest string) string {
	items := slices.Clone(values)
	for i, name := range names {
		if items[i] != name {
			items[i] += " AS " + name
		}
	}
	if list := strings.Join(items, ", "); len(list) <= 100 {
		return "SELECT " + list + "\nFROM " + rest
	}
	return "SELECT\n  " + strings.Join(items, ",\n  ") + "\nFROM " + rest
}

// Numbered returns the names prefix0, prefix1…, which need no quotes.
func Numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return names
}
