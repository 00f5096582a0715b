package mine

import (
	"iter"
	"math/bits"
	"slices"
)

// A set has small numbers. Sets that meet in an operation were made with one size.
type set []uint64

func newSet(size int) set { return make(set, (size+63)/64) }

// newSets makes a set for each of size numbers.
func newSets(size int) []set {
	sets, words := make([]set, size), (size+63)/64
	all := make(set, size*words)
	for i := range sets {
		sets[i] = all[i*words:][:words:words]
	}
	return sets
}

func (s set) has(i int) bool { return s[i/64]>>(i%64)&1 != 0 }
func (s set) add(i int)      { s[i/64] |= 1 << (i % 64) }
func (s set) remove(i int)   { s[i/64] &^= 1 << (i % 64) }
func (s set) clone() set     { return slices.Clone(s) }

// unite, keep and drop change s, and return it.
func (s set) unite(other set) set {
	for i, word := range other {
		s[i] |= word
	}
	return s
}

func (s set) keep(other set) set {
	for i, word := range other {
		s[i] &= word
	}
	return s
}

func (s set) drop(other set) set {
	for i, word := range other {
		s[i] &^= word
	}
	return s
}

// common counts the members that both have.
func (s set) common(other set) (n int) {
	for i, word := range other {
		n += bits.OnesCount64(s[i] & word)
	}
	return n
}

func (s set) meets(other set) bool { return s.common(other) > 0 }
func (s set) size() int            { return s.common(s) }

// first returns the least member, or -1.
func (s set) first() int {
	for i, word := range s {
		if word != 0 {
			return i*64 + bits.TrailingZeros64(word)
		}
	}
	return -1
}

func (s set) members() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// A relation gives one word of the set of a number's neighbours, so that it need not be stored.
type relation func(of, word int) uint64

// reach returns a member of within, and all that it leads to by way of others.
func (r relation) reach(from int, within set) set {
	left, pending := within.clone(), make(set, len(within))
	left.remove(from)
	for at := from; at >= 0; at = pending.first() {
		pending.remove(at)
		for i, word := range left {
			if word != 0 {
				found := word & r(at, i)
				left[i], pending[i] = word&^found, pending[i]|found
			}
		}
	}
	return within.clone().drop(left)
}

// components parts a set by a symmetric relation.
func (r relation) components(within set) (parts []set) {
	for left := within.clone(); left.first() >= 0; {
		part := r.reach(left.first(), left)
		parts = append(parts, part)
		left.drop(part)
	}
	return parts
}
