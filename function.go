package weir

import (
	"fmt"
	"reflect"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator/custom"
)

// RegisterFunction makes a Go function callable in SQL and in workflows. Its arguments and
// its result may be bool, int64, float64, string or time.Time, and it may also return an
// error, which stops the run. It is not called on NULL: the result is NULL.
//
// The function must give equal results for equal arguments, and be safe to call from
// several goroutines. Weir calls it while planning too.
func RegisterFunction(name string, function any) error {
	f := reflect.ValueOf(function)
	if f.Kind() != reflect.Func || f.IsNil() || f.Type().IsVariadic() {
		return fmt.Errorf("weir: register function %q: %T is not a function with a fixed number of arguments", name, function)
	}
	t := f.Type()
	if t.NumOut() != 1 && (t.NumOut() != 2 || t.Out(1) != reflect.TypeFor[error]()) {
		return fmt.Errorf("weir: register function %q: the function must return a value, or a value and an error", name)
	}
	types := make([]batch.Type, t.NumIn()+1) // the result last
	for i := range types {
		goType := t.Out(0)
		if i < t.NumIn() {
			goType = t.In(i)
		}
		kind, ok := custom.KindOf(goType)
		if !ok || kind == batch.Interval || goType.Kind() == reflect.Int {
			return fmt.Errorf("weir: register function %q: %s is not bool, int64, float64, string or time.Time", name, goType)
		}
		types[i] = kind.Type()
	}
	err := expr.Register(name, types[:t.NumIn()], types[t.NumIn()], func(args []any) (_ any, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("it panicked: %v", cause)
			}
		}()
		in := make([]reflect.Value, len(args))
		for i, arg := range args {
			in[i] = reflect.ValueOf(goValue(arg, types[i]))
		}
		out := f.Call(in)
		if len(out) == 2 && !out[1].IsNil() {
			return nil, out[1].Interface().(error)
		}
		return columnValue(out[0].Interface()), nil
	})
	if err != nil {
		return fmt.Errorf("weir: %w", err)
	}
	return nil
}

// goValue returns a column's value as a user's code takes it, or nil if that has no such type.
func goValue(value any, t batch.Type) any {
	if micros, ok := value.(int64); ok && t.Kind == batch.Time {
		return time.UnixMicro(micros).UTC()
	}
	switch t.Kind {
	case batch.Bool, batch.Int, batch.Float, batch.String:
		return value
	}
	return nil
}

// columnValue is the reverse of goValue.
func columnValue(value any) any {
	if when, ok := value.(time.Time); ok {
		return when.UnixMicro()
	}
	return value
}
