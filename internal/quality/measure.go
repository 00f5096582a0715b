package quality

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/valyala/fastjson"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/cell"
)

// How many distinct values are counted exactly: by all columns together, and by one at most and at least.
const (
	exactValues = 1 << 20
	mostExact   = 1 << 14
	leastExact  = 128
)

// statistics are what one pass over a source found.
type statistics struct {
	Input
	columns []*column
	byName  map[string]*column
	// unreadable counts the rows that could not be cut into values. Its text is the first one's reason.
	unreadable tally
	features   map[string]*Feature
}

// An Opener is a source, and what reports call it.
type Opener struct {
	Name string
	// Open lends the source to use.
	Open func(use func(connector.Source) error) error
}

// measure reads a source to its end. It holds every value against its column's feature, if there is one.
// A value of the wrong type or a broken row is counted, and is no error.
func measure(ctx context.Context, in Opener, features []Feature) (*statistics, error) {
	s := &statistics{Input: Input{Name: in.Name}, byName: map[string]*column{}, features: map[string]*Feature{}}
	for i := range features {
		s.features[features[i].Name] = &features[i]
	}
	if err := in.Open(func(source connector.Source) error { return s.read(ctx, source) }); err != nil {
		return nil, err
	}
	var doubts diag.List
	for _, c := range s.columns {
		c.finish()
		doubts.Add(c.doubt())
	}
	return s, doubts.Err()
}

func (s *statistics) read(ctx context.Context, source connector.Source) error {
	source, err := s.prepare(ctx, source)
	if err != nil {
		return err
	}
	request := connector.Request{Rejects: true}
	for i := range s.columns {
		request.Columns = append(request.Columns, i)
	}
	return connector.EachAt(ctx, source, request, func(at connector.Cursor, rows, rejected *batch.Batch) error {
		s.addRows(rows, s.locator(at))
		for i := 0; rejected != nil && i < rejected.Rows; i++ {
			file, line, reason, text := rejected.Columns[0].Strings[i], rejected.Columns[1].Ints[i], rejected.Columns[2].Strings[i], rejected.Columns[3].Strings[i]
			where := func() string { return diag.Pos{File: file, Line: int(line)}.String() }
			if !strings.HasPrefix(source.Format(), "jsonl") || !s.addWiderObject(text, len(request.Columns), where) {
				s.unreadable.see(reason, where)
				s.unreadable.count++
			}
		}
		return nil
	})
}

// prepare makes the columns, and returns what to read: for text, the values as they are written.
func (s *statistics) prepare(ctx context.Context, source connector.Source) (connector.Source, error) {
	var spellings []connector.Spelling
	schema := source.Schema()
	if speller, ok := source.(connector.Speller); ok {
		written, own, err := speller.AsWritten(ctx)
		if err != nil {
			return nil, err
		} else if written != nil {
			source, spellings = written, own
		}
	}
	for i, c := range schema {
		spelling := connector.Spelling{Type: c.Type, Parser: cell.Parser{Mark: cell.Point, Declared: true}}
		if spellings != nil {
			spelling = spellings[i]
		}
		s.addColumn(featureName(c.Name), spelling, min(max(exactValues/len(schema), leastExact), mostExact))
	}
	return source, nil
}

// featureName gives one to the empty key, which JSON allows and a schema does not.
func featureName(column string) string { return cmp.Or(column, `""`) }

func (s *statistics) addColumn(name string, spelling connector.Spelling, room int) {
	c := newColumn(name, spelling, s.features[name], room)
	c.position = len(s.columns)
	s.columns, s.byName[name] = append(s.columns, c), c
}

// locator returns what says where a row of the current piece is. Any goroutine may call that.
func (s *statistics) locator(at connector.Cursor) func(row int) string {
	var mu sync.Mutex
	return func(row int) string {
		mu.Lock()
		defer mu.Unlock()
		if pos := connector.Locate(at, row); pos.Line > 0 {
			return pos.String()
		}
		return fmt.Sprintf("row %d", s.Rows+int64(row)+1)
	}
}

// addRows shares the columns out among the processors.
func (s *statistics) addRows(rows *batch.Batch, locate func(row int) string) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(rows.Columns)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(rows.Columns); i = int(next.Add(1)) - 1 {
				s.columns[i].addVector(rows.Columns[i], rows.Rows, locate)
			}
		})
	}
	workers.Wait()
	s.Rows += int64(rows.Rows)
}

// addWiderObject takes a row of JSON that has a key beyond the source's known columns, and reports whether it is one.
func (s *statistics) addWiderObject(text string, known int, where func() string) bool {
	row, err := fastjson.Parse(text)
	if err != nil || row.Type() != fastjson.TypeObject || len(s.columns)+row.GetObject().Len() > format.MaxColumns {
		return false
	}
	wider, seen := false, map[string]bool{}
	row.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		c := s.byName[featureName(string(key))]
		seen[string(key)], wider = true, wider || value.Type() != fastjson.TypeNull && (c == nil || c.position >= known)
	})
	if !wider || len(seen) < row.GetObject().Len() {
		return false
	}
	row.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		if value.Type() == fastjson.TypeNull {
			return
		}
		if s.byName[featureName(string(key))] == nil {
			s.addColumn(featureName(string(key)), connector.Spelling{Type: typeOfJSON(value), Parser: cell.Parser{Mark: cell.Point}}, leastExact)
		}
		c := s.byName[featureName(string(key))]
		c.where = where
		c.addCell(textOfJSON(value))
	})
	s.Rows++
	return true
}

// typeOfJSON leaves the type of a single value to be found from all of them.
func typeOfJSON(value *fastjson.Value) batch.Type {
	switch value.Type() {
	case fastjson.TypeArray:
		return batch.ListOf(batch.Null.Type())
	case fastjson.TypeObject:
		return batch.StructOf(nil)
	}
	return batch.Null.Type()
}

func textOfJSON(value *fastjson.Value) string {
	if value.Type() == fastjson.TypeString {
		return string(value.GetStringBytes())
	}
	return value.String()
}
