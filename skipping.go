package weir

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator/custom"
	"github.com/weir/weir/internal/table/skip"
)

// RegisterSkipRule lets conditions on a registered function skip a table's files. The rule is given the least and the
// most that each argument can be in some rows, which for a constant are equal. It returns the least and the most that the
// function can give for them, or nil for no limit. False is less than true, and NaN is more than every number.
//
// Values have the function's own types. The rule is not called on NULL, on NaN or without both limits.
// It must be safe to call from several goroutines. Limits that are too narrow lose rows.
func RegisterSkipRule(function string, rule func(least, most []any) (low, high any)) error {
	if rule == nil {
		return fmt.Errorf("weir: register skip rule %q: it has nothing to call", function)
	}
	result := func(args []skip.Range, types []batch.Type) (r skip.Range) {
		r.NaN = true
		defer skipNothingOnPanic()
		least, most := make([]any, len(args)), make([]any, len(args))
		for i, arg := range args {
			if least[i], most[i] = goValue(arg.Min, types[i]), goValue(arg.Max, types[i]); least[i] == nil || most[i] == nil || arg.NaN {
				return r
			}
		}
		low, high := rule(least, most)
		return skip.Range{Min: columnValue(low), Max: columnValue(high), NaN: high == nil}
	}
	if err := skip.RegisterRule(skip.Rule{Function: function, Result: result}); err != nil {
		return fmt.Errorf("weir: %w", err)
	}
	return nil
}

// RegisterIndex adds a kind of index, which a table takes as kind(expression). A file's summary starts as nil, and
// add returns it with one more value, which is never NULL. It may change the summary in place.
//
// lacks has an entry for each boolean function that the index can skip for: a registered one, "like", or "=", which
// also serves IN. Given a summary and the constant arguments of function(value, args...), it returns true only if that
// is true of none of the file's values. It must not change the summary.
//
// Both must be safe to call from several goroutines. Tables keep summaries, so a new format needs a new name.
func RegisterIndex[T bool | int64 | float64 | string | time.Time](kind string, add func(summary []byte, value T) []byte, lacks map[string]func(summary []byte, args []any) bool) error {
	if add == nil || len(lacks) == 0 {
		return fmt.Errorf("weir: register index %q: it needs add, and an entry in lacks", kind)
	}
	answers := map[string]func([]byte, []any) bool{}
	for function, answer := range lacks {
		if function = strings.ToLower(function); function != "=" && !expr.IsFunction(function) {
			return fmt.Errorf("weir: register index %q: no function %q; register the function first", kind, function)
		}
		answers[function] = answer
	}
	takes, _ := custom.KindOf(reflect.TypeFor[T]())
	err := skip.RegisterKind(skip.Kind{
		Name: kind, Takes: []string{takes.String()},
		Check: func(t batch.Type) error {
			if t.Kind != takes {
				return fmt.Errorf("convert it with CAST(… AS %s)", takes)
			}
			return nil
		},
		NewSummarizer: func([]batch.Type) skip.Summarizer { return &customSummarizer[T]{add: add} },
		NewReader:     func([]batch.Type) skip.Reader { return &customReader{lacks: answers} },
	})
	if err != nil {
		return fmt.Errorf("weir: %w", err)
	}
	return nil
}

// skipNothingOnPanic is deferred around a user's code, where the results so far say that the file must be read.
func skipNothingOnPanic() { _ = recover() }

type customSummarizer[T any] struct {
	add     func([]byte, T) []byte
	summary []byte
}

func (s *customSummarizer[T]) Add(values *batch.Batch) bool {
	defer skipNothingOnPanic()
	v := values.Columns[0]
	for i := range values.Rows {
		if !v.IsNull(i) {
			s.summary = s.add(s.summary, goValue(v.Value(i), v.Type).(T))
		}
	}
	return true
}

func (s *customSummarizer[T]) Finish() []byte { return s.summary }

type customReader struct {
	lacks   map[string]func([]byte, []any) bool
	summary []byte
}

func (r *customReader) Read(summary []byte) bool {
	r.summary = summary
	return true
}

func (r *customReader) Answers(function string) bool { return r.lacks[function] != nil }

func (r *customReader) Lacks(function string, args *batch.Batch) bool {
	defer skipNothingOnPanic()
	for row := range args.Rows {
		values := make([]any, len(args.Columns))
		for i, v := range args.Columns {
			if values[i] = goValue(v.Value(row), v.Type); values[i] == nil {
				return false
			}
		}
		if !r.lacks[function](r.summary, values) {
			return false
		}
	}
	return true
}
