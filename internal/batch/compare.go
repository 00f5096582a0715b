package batch

import (
	"cmp"
	"strings"
)

// Compare orders row i of a against row j of b, which have one type. As in
// PostgreSQL's sorts and groups, NULL equals NULL and follows every value, and NaN
// equals NaN and follows every number. Strings are ordered by their bytes.
func Compare(a *Vector, i int, b *Vector, j int) int {
	if an, bn := a.IsNull(i), b.IsNull(j); an || bn {
		return compareBools(an, bn)
	}
	switch a.Type.Kind {
	case Bool:
		return compareBools(a.Bools[i], b.Bools[j])
	case Int, Time, Date, Interval:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case Float:
		return CompareFloats(a.Floats[i], b.Floats[j])
	case Decimal:
		return a.Decimals[i].Cmp(b.Decimals[j])
	case String, Bytes:
		return strings.Compare(a.Strings[i], b.Strings[j])
	case List:
		n, m := a.ListLen(i), b.ListLen(j)
		for k := range min(n, m) {
			if c := Compare(a.Lists[i], k, b.Lists[j], k); c != 0 {
				return c
			}
		}
		return cmp.Compare(n, m)
	case Struct:
		for k, f := range a.Fields {
			if c := Compare(f, i, b.Fields[k], j); c != 0 {
				return c
			}
		}
	}
	return 0
}

// CompareFloats orders x against y, with NaN last.
func CompareFloats(x, y float64) int { return cmp.Compare(-y, -x) }

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
