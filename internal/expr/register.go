package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
)

const registeredTopic = "Registered"

// Register adds a scalar function under a new name. Its arguments and result have
// the form of [batch.Vector.Value]. A NULL argument gives NULL without a call.
//
// Several goroutines may be in call at once, and it must not keep the slice it is
// given. Equal arguments must give equal results, since plans move, share and fold calls.
func Register(name string, args []batch.Type, result batch.Type, call func(args []any) (any, error)) error {
	name = strings.ToLower(name)
	switch {
	case !isPlainName(name):
		return fmt.Errorf("register function %q: a name is letters, digits and underscores, and starts with no digit", name)
	case call == nil:
		return fmt.Errorf("register function %q: it has nothing to call", name)
	case result.Kind == batch.Null:
		return fmt.Errorf("register function %q: its result needs a type", name)
	}
	table.fill.Do(fillTable)
	table.Lock()
	defer table.Unlock()
	if table.byName[name] != nil {
		return fmt.Errorf("register function %q: the name is taken", name)
	}
	addFunctions(registeredTopic, define(name, "Added by this program.", strict(slices.Clone(args), result, mayFail, callEach(call))))
	return nil
}

func isPlainName(name string) bool {
	return name != "" && !isDigit(name[0]) && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_0123456789") == ""
}

func callEach(call func(args []any) (any, error)) kernel {
	return func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
		values, results := make([]any, len(args)), batch.NewVector(out.Type)
		for _, row := range rows {
			for i, arg := range args {
				values[i] = arg.Value(int(row))
			}
			result, err := call(values)
			if err == nil && !isValueOf(out.Type, result) {
				err = fmt.Errorf("it returned the %T %v, which is no %s", result, result, out.Type)
			}
			if err != nil {
				return &rowError{row, err}
			}
			results.AppendValue(result)
		}
		copyRows(out, rows, results, batch.Sequence(nil, len(rows)))
		return nil
	}
}

// isValueOf reports whether a vector of type t can hold value.
func isValueOf(t batch.Type, value any) bool {
	switch x := value.(type) {
	case nil:
		return true
	case bool:
		return t.Kind == batch.Bool
	case int:
		return isValueOf(t, int64(x))
	case int64:
		return t.Kind == batch.Int || t.Kind == batch.Time || t.Kind == batch.Interval || t.Kind == batch.Date && x%batch.Day == 0
	case float64:
		return t.Kind == batch.Float
	case batch.Int128:
		return t.Kind == batch.Decimal && x.Fits()
	case string:
		return t.Kind == batch.String || t.Kind == batch.Bytes
	case []any:
		if t.Kind == batch.List {
			return !slices.ContainsFunc(x, func(item any) bool { return !isValueOf(*t.Elem, item) })
		}
		return t.Kind == batch.Struct && slices.EqualFunc(t.Fields.Types(), x, isValueOf)
	}
	return false
}
