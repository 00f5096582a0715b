package hot

import (
	"encoding/binary"
	"fmt"

	"github.com/weir/weir/internal/batch"
)

// A Bound is a value of the first column of a tier's key, as bytes that compare as the values do. The empty one is before all others.
type Bound string

// BoundOf returns a value that is not NULL.
func BoundOf(v *batch.Vector, row int) Bound { return StoredBound(postgresDialect.encode(v, row)) }

// StoredBound returns a value as PostgreSQL has given it.
func StoredBound(stored any) Bound {
	if n, is := stored.(int64); is {
		return Bound(binary.BigEndian.AppendUint64(nil, uint64(n)^signBit))
	}
	return Bound(stored.([]byte))
}

// First returns the stored name of the key's first column, and its type in PostgreSQL.
func (s Shape) First() (column, stored string) {
	return name(s.Key[0]), postgresDialect.stored(s.Columns[s.Key[0]].Type)
}

func (s Shape) unbound(b Bound) any {
	if _, t := s.First(); t == postgresDialect.integer && len(b) == 8 {
		return int64(binary.BigEndian.Uint64([]byte(b)) ^ signBit)
	}
	return []byte(b)
}

// Literal spells a bound that is not empty in PostgreSQL's SQL, with digits alone.
func (s Shape) Literal(b Bound) string {
	if n, is := s.unbound(b).(int64); is {
		return fmt.Sprintf("'%d'::bigint", n)
	}
	return fmt.Sprintf(`E'\\x%x'::bytea`, string(b))
}

// Text spells a bound as Weir prints the value.
func (s Shape) Text(b Bound) string {
	v := batch.NewVector(s.Columns[s.Key[0]].Type)
	if b == "" || (&decoder{v}).Scan(s.unbound(b)) != nil {
		return ""
	}
	return string(v.AppendText(nil, 0))
}
