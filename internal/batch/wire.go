package batch

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// AppendWire appends b as it crosses a link: the row count, then each column's NULL
// bitmap, if it has one, and its other values. Integers take as few bytes as they
// need, and a time is its distance from the one before. Both ends know the types.
func (b *Batch) AppendWire(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(b.Rows))
	for _, v := range b.Columns {
		dst = v.appendWire(dst)
	}
	return dst
}

func (v *Vector) appendWire(dst []byte) []byte {
	if slices.Contains(v.Nulls, true) {
		dst = appendBits(append(dst, 1), v.Nulls)
	} else {
		dst = append(dst, 0)
	}
	switch v.Type.Kind {
	case Null, Bool:
		return appendBits(dst, v.Bools)
	case Struct:
		for _, f := range v.Fields {
			dst = f.appendWire(dst)
		}
		return dst
	}
	previous := int64(0)
	for i := range v.Len() {
		if v.IsNull(i) {
			continue
		}
		switch v.Type.Kind {
		case Int, Interval:
			dst = binary.AppendVarint(dst, v.Ints[i])
		case Time, Date:
			dst, previous = binary.AppendVarint(dst, v.Ints[i]-previous), v.Ints[i]
		case Float:
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Floats[i]))
		case Decimal:
			x := v.Decimals[i]
			dst = binary.AppendVarint(binary.AppendVarint(dst, x.Hi), int64(x.Lo))
		case String, Bytes:
			dst = append(binary.AppendUvarint(dst, uint64(len(v.Strings[i]))), v.Strings[i]...)
		case List:
			if dst = binary.AppendUvarint(dst, uint64(v.ListLen(i))); v.ListLen(i) > 0 {
				dst = v.Lists[i].appendWire(dst)
			}
		}
	}
	return dst
}

func appendBits(dst []byte, bits []bool) []byte {
	for eight := range slices.Chunk(bits, 8) {
		var packed byte
		for i, bit := range eight {
			if bit {
				packed |= 1 << i
			}
		}
		dst = append(dst, packed)
	}
	return dst
}

// ReadWire refills b, which has the sender's types, from what [Batch.AppendWire] wrote.
func (b *Batch) ReadWire(data []byte) error {
	r := wireReader{data: data}
	b.Rows = int(min(r.uvarint(), math.MaxInt32))
	for _, v := range b.Columns {
		r.vector(v, b.Rows)
	}
	if r.damaged || r.at != len(data) {
		return errors.New("a batch was damaged on its way")
	}
	return nil
}

type wireReader struct {
	data    []byte
	text    string // a copy of data for strings to point into, made when first needed
	at      int
	damaged bool
}

// skip moves over n bytes and returns where they start, or reports that they are not there.
func (r *wireReader) skip(n uint64) (start int, ok bool) {
	if r.damaged = r.damaged || n > uint64(len(r.data)-r.at); r.damaged {
		return 0, false
	}
	r.at += int(n)
	return r.at - int(n), true
}

func (r *wireReader) uvarint() uint64 {
	x, n := binary.Uvarint(r.data[r.at:])
	r.at, r.damaged = r.at+max(n, 0), r.damaged || n <= 0
	return x
}

func (r *wireReader) varint() int64 {
	x := r.uvarint()
	return int64(x>>1) ^ -int64(x&1)
}

func (r *wireReader) bits(dst []bool) {
	if start, ok := r.skip(uint64(len(dst)+7) / 8); ok {
		for i := range dst {
			dst[i] = r.data[start+i/8]>>(i%8)&1 == 1
		}
	}
}

func (r *wireReader) vector(v *Vector, rows int) {
	if r.damaged = r.damaged || rows/8 > len(r.data)-r.at; r.damaged { // a row takes at least a bit
		return
	}
	v.Reset(rows)
	if r.uvarint() == 1 {
		v.Nulls = Resized(v.Nulls, rows)
		r.bits(v.Nulls)
	}
	r.bits(v.Bools)
	for _, f := range v.Fields {
		r.vector(f, rows)
	}
	previous := int64(0)
	for i := 0; i < rows && !r.damaged; i++ {
		if v.IsNull(i) {
			continue
		}
		switch v.Type.Kind {
		case Int, Interval:
			v.Ints[i] = r.varint()
		case Time, Date:
			previous += r.varint()
			v.Ints[i] = previous
		case Float:
			if start, ok := r.skip(8); ok {
				v.Floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(r.data[start:]))
			}
		case Decimal:
			v.Decimals[i] = Int128{Hi: r.varint(), Lo: uint64(r.varint())}
		case String, Bytes:
			v.Strings[i] = r.string()
		case List:
			v.Lists[i] = NewVector(*v.Type.Elem)
			if n := min(r.uvarint(), math.MaxInt32); n > 0 {
				r.vector(v.Lists[i], int(n))
			}
		}
	}
}

func (r *wireReader) string() string {
	start, ok := r.skip(r.uvarint())
	if !ok {
		return ""
	}
	if r.text == "" {
		r.text = string(r.data)
	}
	return r.text[start:r.at]
}
