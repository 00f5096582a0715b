package batch

// Value returns row i as nil, bool, int64, float64, [Int128], string, or []any for
// a list's elements or a struct's fields. It is for literals, tests and other cold paths.
func (v *Vector) Value(i int) any {
	if v.IsNull(i) {
		return nil
	}
	switch v.Type.Kind {
	case Bool:
		return v.Bools[i]
	case Int, Time, Date, Interval:
		return v.Ints[i]
	case Float:
		return v.Floats[i]
	case Decimal:
		return v.Decimals[i]
	case String, Bytes:
		return v.Strings[i]
	case List:
		items := make([]any, v.ListLen(i))
		for j := range items {
			items[j] = v.Lists[i].Value(j)
		}
		return items
	case Struct:
		fields := make([]any, len(v.Fields))
		for j, f := range v.Fields {
			fields[j] = f.Value(i)
		}
		return fields
	}
	return nil
}

// ListLen counts the elements of the list in row i.
func (v *Vector) ListLen(i int) int {
	if v.IsNull(i) || v.Lists[i] == nil {
		return 0
	}
	return v.Lists[i].Len()
}

// AppendValue appends a value in the form that [Vector.Value] gives. An int stands for an int64.
func (v *Vector) AppendValue(value any) {
	switch x := value.(type) {
	case nil:
		v.AppendNulls(1)
		return
	case bool:
		v.Bools = append(v.Bools, x)
	case int:
		v.Ints = append(v.Ints, int64(x))
	case int64:
		v.Ints = append(v.Ints, x)
	case float64:
		v.Floats = append(v.Floats, x)
	case Int128:
		v.Decimals = append(v.Decimals, x)
	case string:
		v.Strings = append(v.Strings, x)
	case []any:
		v.appendNested(x)
	default:
		panic("batch: not a column value")
	}
	if len(v.Nulls) > 0 {
		v.padNulls(v.Len())
	}
}

func (v *Vector) appendNested(items []any) {
	if v.Type.Kind == Struct {
		for i, f := range v.Fields {
			f.AppendValue(items[i])
		}
		return
	}
	list := NewVector(*v.Type.Elem)
	for _, item := range items {
		list.AppendValue(item)
	}
	v.Lists = append(v.Lists, list)
}
