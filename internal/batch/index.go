package batch

// An Index numbers distinct keys 0, 1, 2… in the order it first meets them. A key
// is a row, equal to another when [Compare] says so of every column.
//
// It looks up a whole batch by hash alone and then checks the answers column by
// column, which keeps type switches out of the probing loop.
type Index struct {
	keys     *Batch
	hashes   []uint64 // by id
	slots    []int32  // open addressing: id+1, or 0 for a free slot
	keyBytes int64

	probes       []uint64
	fresh, wrong []int32
}

const leastSlots = 64

// NewIndex returns an empty index of keys with the given column types.
func NewIndex(types []Type) *Index {
	return &Index{keys: New(types), slots: make([]int32, leastSlots)}
}

// Len counts the keys.
func (x *Index) Len() int { return len(x.hashes) }

// Keys returns the keys by id. The batch is read-only, and grows with the index.
func (x *Index) Keys() *Batch { return x.keys }

// Bytes estimates the memory in use.
func (x *Index) Bytes() int64 { return x.keyBytes + int64(8*len(x.hashes)+4*len(x.slots)) }

// Reset forgets every key.
func (x *Index) Reset() {
	if need := max(leastSlots, 16*len(x.hashes)); len(x.slots) > need {
		x.slots = x.slots[:max(leastSlots, len(x.slots)/4)]
	}
	clear(x.slots)
	x.keys.Reset()
	x.hashes, x.keyBytes = x.hashes[:0], 0
}

// Add writes into ids the id of each row of keys, numbering those that are new.
func (x *Index) Add(ids []int32, keys *Batch) []int32 {
	x.probes = Hash(x.probes, keys)
	ids, x.fresh = Resized(ids, keys.Rows), x.fresh[:0]
	for row, hash := range x.probes {
		id, slot := x.probe(hash)
		if id < 0 {
			id = x.claim(slot, hash)
			x.fresh = append(x.fresh, int32(row))
		}
		ids[row] = id
	}
	x.keep(keys, x.fresh)
	for _, row := range x.collisions(ids, keys) {
		id, slot := x.probeExactly(keys, row)
		if id < 0 {
			id = x.claim(slot, x.probes[row])
			x.keep(keys, []int32{row})
		}
		ids[row] = id
	}
	return ids
}

// Find writes into ids the id of each row of keys, or -1 for a key not met.
func (x *Index) Find(ids []int32, keys *Batch) []int32 {
	x.probes = Hash(x.probes, keys)
	ids = Resized(ids, keys.Rows)
	for row, hash := range x.probes {
		ids[row], _ = x.probe(hash)
	}
	for _, row := range x.collisions(ids, keys) {
		ids[row], _ = x.probeExactly(keys, row)
	}
	return ids
}

// probe finds the first key with this hash, or else -1 and the free slot for it.
func (x *Index) probe(hash uint64) (id int32, slot uint64) {
	mask := uint64(len(x.slots) - 1)
	for slot = hash & mask; ; slot = (slot + 1) & mask {
		if id = x.slots[slot] - 1; id < 0 || x.hashes[id] == hash {
			return id, slot
		}
	}
}

func (x *Index) probeExactly(keys *Batch, row int32) (id int32, slot uint64) {
	mask := uint64(len(x.slots) - 1)
next:
	for slot = x.probes[row] & mask; ; slot = (slot + 1) & mask {
		if id = x.slots[slot] - 1; id < 0 {
			return id, slot
		}
		for c, v := range keys.Columns {
			if Compare(v, int(row), x.keys.Columns[c], int(id)) != 0 {
				continue next
			}
		}
		return id, slot
	}
}

// claim gives the next id to a key with this hash, in a free slot.
func (x *Index) claim(slot, hash uint64) int32 {
	x.hashes = append(x.hashes, hash)
	x.slots[slot] = int32(len(x.hashes))
	if 3*len(x.hashes) > len(x.slots) {
		x.grow()
	}
	return int32(len(x.hashes) - 1)
}

func (x *Index) grow() {
	x.slots = make([]int32, 2*len(x.slots))
	mask := uint64(len(x.slots) - 1)
	for id, hash := range x.hashes {
		slot := hash & mask
		for x.slots[slot] != 0 {
			slot = (slot + 1) & mask
		}
		x.slots[slot] = int32(id + 1)
	}
}

func (x *Index) keep(keys *Batch, rows []int32) {
	if len(rows) > 0 {
		old := x.keys.Rows
		x.keys.AppendRows(keys, rows)
		x.keyBytes += x.keys.Detach(old)
	}
}

// collisions lists the rows that were given the id of another key with the same hash.
func (x *Index) collisions(ids []int32, keys *Batch) []int32 {
	x.wrong = x.wrong[:0]
	for c, v := range keys.Columns {
		kept := x.keys.Columns[c]
		plain := len(v.Nulls) == 0 && len(kept.Nulls) == 0
		switch {
		case plain && len(v.Ints) > 0:
			x.wrong = differing(x.wrong, v.Ints, kept.Ints, ids)
		case plain && len(v.Strings) > 0:
			x.wrong = differing(x.wrong, v.Strings, kept.Strings, ids)
		default:
			for row, id := range ids {
				if id >= 0 && Compare(v, row, kept, int(id)) != 0 {
					x.wrong = append(x.wrong, int32(row))
				}
			}
		}
	}
	return x.wrong
}

func differing[T comparable](rows []int32, values, kept []T, ids []int32) []int32 {
	for row, id := range ids {
		if id >= 0 && values[row] != kept[id] {
			rows = append(rows, int32(row))
		}
	}
	return rows
}
