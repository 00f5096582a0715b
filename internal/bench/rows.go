package bench

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
)

// Columns describes the rows that micro-benchmarks run on.
const Columns = "time, key (an integer), name (the key as text), value (a float), count (an integer) and text"

const (
	// fixedBytes is about what a row takes besides its text.
	fixedBytes = 24
	// nameBytes is the length of each name.
	nameBytes = 8
	dawn      = 1_700_000_040 * batch.Second // a whole minute
)

// generated is a source that makes rows up. Equal ones yield equal rows.
type generated struct {
	rows, keys int
	// perMinute rows share each minute of event time.
	perMinute int
	textBytes int
	// unique gives row i key i. Otherwise keys are random.
	unique bool
	seed   uint64
}

func (generated) Schema() batch.Schema {
	return batch.Schema{
		{Name: "time", Type: batch.Time.Type()}, {Name: "key", Type: batch.Int.Type()}, {Name: "name", Type: batch.String.Type()},
		{Name: "value", Type: batch.Float.Type()}, {Name: "count", Type: batch.Int.Type()}, {Name: "text", Type: batch.String.Type()},
	}
}

func (generated) Format() string   { return "generated" }
func (generated) Endless() bool    { return false }
func (generated) Splittable() bool { return true }

func (g generated) Sample(columns []int, rows int) (sample connector.Sample, err error) {
	cursor, taken := g.open(connector.Request{Columns: columns}).NewCursor(), 0
	for taken < rows && cursor.Claim(context.Background()) == nil {
		b, _, _ := cursor.Decode()
		sample.Batches, taken = append(sample.Batches, b.Clone()), taken+b.Rows
	}
	sample.Share = float64(taken) / float64(g.rows)
	return sample, nil
}

func (g generated) Open(request connector.Request) (connector.Reader, error) {
	return g.open(request), nil
}

func (g generated) open(request connector.Request) *generator {
	r := &generator{generated: g, columns: request.Columns, size: batch.Size, names: names(g.keys), prose: prose()}
	if request.Pace.MostRows > 0 {
		r.size = request.Pace.MostRows
	}
	return r
}

// knownNames grows to hold every key's name, end to end.
var knownNames struct {
	sync.Mutex
	strings.Builder
}

func names(keys int) string {
	knownNames.Lock()
	defer knownNames.Unlock()
	for key := knownNames.Len() / nameBytes; key < keys; key++ {
		fmt.Fprintf(&knownNames.Builder, "k%07d", key)
	}
	return knownNames.String()
}

// prose is words, from which each row's text is cut.
var prose = sync.OnceValue(func() string {
	words := strings.Fields("north south tide berth cargo pilot anchor light draft knot wake buoy")
	var text strings.Builder
	for random := rand.New(rand.NewPCG(1, 2)); text.Len() < 1<<16+MostRowBytes; {
		text.WriteString(words[random.IntN(len(words))] + "_")
	}
	return text.String()
})

type generator struct {
	generated
	columns      []int
	size, next   int
	names, prose string
}

func (*generator) Progress() float64 { return 0 }
func (*generator) Close() error      { return nil }

func (g *generator) NewCursor() connector.Cursor {
	return &piece{generator: g, out: batch.New(g.Schema().Types())}
}

type piece struct {
	*generator
	from, to int
	out      *batch.Batch
}

func (p *piece) Claim(context.Context) error {
	if p.next == p.rows {
		return io.EOF
	}
	p.from, p.to = p.next, min(p.next+p.size, p.rows)
	p.next = p.to
	return nil
}

func (*piece) Arrived() time.Time { return time.Time{} }

func (p *piece) Decode() (rows, rejected *batch.Batch, err error) {
	n, c := p.to-p.from, p.out.Columns
	p.out.Rows, c[0].Ints, c[1].Ints, c[2].Strings = n, batch.Resized(c[0].Ints, n), batch.Resized(c[1].Ints, n), batch.Resized(c[2].Strings, n)
	c[3].Floats, c[4].Ints, c[5].Strings = batch.Resized(c[3].Floats, n), batch.Resized(c[4].Ints, n), batch.Resized(c[5].Strings, n)
	step := float64(batch.Minute) / float64(p.perMinute)
	for i := range n {
		row := p.from + i
		bits := (uint64(row) + p.seed<<40) * 0x9e3779b97f4a7c15
		bits = (bits ^ bits>>32) * 0xd6e8feb86659fd93
		key, at := int(bits>>32*uint64(p.keys)>>32), int(bits>>8&0xffff)
		if p.unique {
			key = row
		}
		c[0].Ints[i], c[1].Ints[i], c[2].Strings[i] = dawn+int64(float64(row)*step), int64(key), p.names[key*nameBytes:][:nameBytes]
		c[3].Floats[i], c[4].Ints[i], c[5].Strings[i] = float64(bits>>16&0xffff*10000>>16)/100, int64(bits>>4&1023), p.prose[at:][:p.textBytes]
	}
	return p.out.Pick(p.columns), nil, nil
}
