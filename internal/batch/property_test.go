package batch

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func drawType(t *rapid.T, depth int) Type {
	last := Struct
	if depth == 0 {
		last = Interval
	}
	switch kind := Kind(rapid.IntRange(int(Bool), int(last)).Draw(t, "kind")); kind {
	case Decimal:
		return DecimalOf(rapid.IntRange(0, MaxDigits).Draw(t, "scale"))
	case List:
		return ListOf(drawType(t, depth-1))
	case Struct:
		return StructOf(Schema{{"a", drawType(t, depth-1)}, {"b", drawType(t, depth-1)}})
	default:
		return kind.Type()
	}
}

func drawDecimal(t *rapid.T) Int128 {
	const most = 0x4b3b4ca85a86c479 // keeps it within 38 digits
	return Int128{Hi: rapid.Int64Range(-most, most).Draw(t, "hi"), Lo: rapid.Uint64().Draw(t, "lo")}
}

func drawValue(t *rapid.T, of Type) any {
	if rapid.IntRange(0, 4).Draw(t, "null") == 4 {
		return nil
	}
	items := []any{}
	switch of.Kind {
	case Bool:
		return rapid.Bool().Draw(t, "bool")
	case Float:
		odd := rapid.SampledFrom([]float64{0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(-1)})
		return rapid.OneOf(odd, rapid.Float64()).Draw(t, "float")
	case Decimal:
		return drawDecimal(t)
	case String, Bytes:
		return rapid.StringN(0, 3, -1).Draw(t, "string")
	case List:
		for range rapid.IntRange(0, 3).Draw(t, "length") {
			items = append(items, drawValue(t, *of.Elem))
		}
	case Struct:
		for _, f := range of.Fields {
			items = append(items, drawValue(t, f.Type))
		}
	default:
		return rapid.Int64().Draw(t, "int")
	}
	return items
}

func drawBatch(t *rapid.T) *Batch {
	types := []Type{drawType(t, 2), drawType(t, 0), Null.Type()}
	b := New(types)
	for range rapid.IntRange(0, 20).Draw(t, "rows") {
		b.AppendValues(drawValue(t, types[0]), drawValue(t, types[1]), nil)
	}
	return b
}

func spell(b *Batch) (rows []string) {
	for i := range b.Rows {
		row := ""
		for _, v := range b.Columns {
			row += fmt.Sprintf("%#v ", v.Value(i))
		}
		rows = append(rows, row)
	}
	return rows
}

func TestCopiesKeepEveryValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := drawBatch(t)
		received, gathered, detached := b.Clone(), New(b.Types()), b.Clone()
		half := b.Slice(b.Rows/2, b.Rows)
		if err := received.ReadWire(half.AppendWire(nil)); err != nil {
			t.Fatal(err)
		}
		gathered.AppendRows(b, Sequence(nil, b.Rows/2))
		gathered.Append(received)
		detached.Detach(0)
		if want := spell(b); !slices.Equal(spell(gathered), want) || !slices.Equal(spell(detached), want) {
			t.Fatalf("got %v and %v, want %v", spell(gathered), spell(detached), want)
		}
	})
}

func TestDamagedWireIsRefusedOrWellFormed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := drawBatch(t)
		wire := b.AppendWire(nil)
		at := rapid.IntRange(0, len(wire)-1).Draw(t, "at")
		if b.ReadWire(wire[:at]) == nil || b.ReadWire(append(slices.Clone(wire), 0)) == nil {
			t.Fatal("a batch of the wrong length was accepted")
		}
		if wire[at] = rapid.Byte().Draw(t, "byte"); b.ReadWire(wire) == nil {
			spell(b)
		}
	})
}

func FuzzReadWire(f *testing.F) {
	types := []Type{Time.Type(), ListOf(StructOf(Schema{{"a", String.Type()}, {"b", DecimalOf(2)}})), Float.Type()}
	seed := New(types)
	seed.AppendValues(7, []any{[]any{"x", Int128Of(-5)}, nil}, 1.5)
	f.Add(seed.AppendWire(nil))
	f.Fuzz(func(t *testing.T, wire []byte) {
		b, again := New(types), New(types)
		if b.ReadWire(wire) != nil {
			return
		}
		if err := again.ReadWire(b.AppendWire(nil)); err != nil || !slices.Equal(spell(again), spell(b)) {
			t.Fatalf("got %v (%v), want %v", spell(again), err, spell(b))
		}
	})
}

func TestEqualValuesHashAlikeAndShareAnID(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := drawBatch(t).Pick([]int{0})
		v, hashes, ids := b.Columns[0], Hash(nil, b), NewIndex(b.Types()).Add(nil, b)
		for i := range b.Rows {
			for j := range b.Rows {
				order := Compare(v, i, v, j)
				if order != -Compare(v, j, v, i) || order == 0 && hashes[i] != hashes[j] || (order == 0) != (ids[i] == ids[j]) {
					t.Fatalf("rows %d and %d of %v: order %d, hashes %x, ids %v", i, j, spell(b), order, hashes, ids)
				}
			}
		}
	})
}

func TestIndexAgreesWithAMapWhenHashesCollide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		types := []Type{Int.Type(), Int.Type()}
		index, known := NewIndex(types), map[[2]int64]int32{}
		for range 6 {
			keys := New(types)
			for _, n := range rapid.SliceOfN(rapid.Int64Range(0, 200), 0, 60).Draw(t, "keys") {
				keys.AppendValues(n, int64(mix(0, uint64(n)))^n%7) // the second column cancels the first, leaving 7 hashes
			}
			if distinct := slices.Compact(slices.Sorted(slices.Values(Hash(nil, keys)))); len(distinct) > 7 {
				t.Fatal("the keys do not collide")
			}
			keyAt := func(b *Batch, row int) [2]int64 { return [2]int64{b.Columns[0].Ints[row], b.Columns[1].Ints[row]} }
			for row, id := range index.Find(nil, keys) {
				if want, met := known[keyAt(keys, row)]; met && id != want || !met && id != -1 {
					t.Fatalf("found %v as %d in %v", keyAt(keys, row), id, known)
				}
			}
			for row, id := range index.Add(nil, keys) {
				if known[keyAt(keys, row)] = id; keyAt(index.Keys(), int(id)) != keyAt(keys, row) {
					t.Fatalf("%v has another key's id", keyAt(keys, row))
				}
			}
			if index.Len() != len(known) {
				t.Fatalf("%d keys, want %d", index.Len(), len(known))
			}
			if rapid.IntRange(0, 5).Draw(t, "reset") == 5 {
				index.Reset()
				clear(known)
			}
		}
	})
}

func TestDecimalsAgreeWithBigIntegers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y, scale := drawDecimal(t), drawDecimal(t), rapid.IntRange(0, MaxDigits).Draw(t, "scale")
		want := new(big.Int).Add(x.Big(), y.Big())
		if sum, ok := x.Add(y); ok != (want.BitLen() <= 127) || ok && sum.Big().Cmp(want) != 0 {
			t.Fatalf("sum %v, %v; want %v", sum.Big(), ok, want)
		}
		if back, ok := Int128FromBig(want); ok != (len(new(big.Int).Abs(want).String()) <= MaxDigits) || ok && back.Big().Cmp(want) != 0 {
			t.Fatalf("%v narrows to %v, %v", want, back.Big(), ok)
		}
		if x.Cmp(y) != x.Big().Cmp(y.Big()) {
			t.Fatal("wrong order")
		}
		text := string(AppendDecimal(nil, x, scale))
		exact := new(big.Rat).SetFrac(x.Big(), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
		if back, ok := ParseDecimal(text, scale); text != exact || !ok || back != x {
			t.Fatalf("%s prints as %s, which reads as %v", exact, text, back.Big())
		}
	})
}

func TestTypesReadBackAndValuesAreValidJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := drawBatch(t).Columns[0]
		if back, err := ParseType(v.Type.String()); err != nil || !back.Equal(v.Type) {
			t.Fatalf("%v reads as %v, %v", v.Type, back, err)
		}
		for i := range v.Len() {
			if text := v.AppendJSON(nil, i); !json.Valid(text) {
				t.Fatalf("%s is not JSON", text)
			}
		}
	})
}
