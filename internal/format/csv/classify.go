package csv

import (
	"encoding/binary"

	"github.com/weir/weir/internal/batch"
)

const blockBytes = 64

// A block marks the bytes that matter among 64, the first in the lowest bit.
type block struct{ delimiters, newlines, quotes uint64 }

// classify returns the blocks of data, reusing the memory of blocks.
func classify(blocks []block, data []byte, delimiter byte) []block {
	full := len(data) / blockBytes
	blocks = batch.Resized(blocks, full+1)
	classifyBlocks(blocks[:full], data, delimiter)
	var tail [blockBytes]byte
	copy(tail[:], data[full*blockBytes:])
	classifyBlocks(blocks[full:], tail[:], delimiter)
	return blocks
}

// classifyPortable fills blocks from data, which has 64 bytes for each.
func classifyPortable(blocks []block, data []byte, delimiter byte) {
	for i := range blocks {
		var b block
		for at := 0; at < blockBytes; at += 8 {
			word := binary.LittleEndian.Uint64(data[i*blockBytes+at:])
			b.delimiters |= matches(word, delimiter) << at
			b.newlines |= matches(word, '\n') << at
			b.quotes |= matches(word, '"') << at
		}
		blocks[i] = b
	}
}

// matches returns one bit for each byte of word, set where that is c.
func matches(word uint64, c byte) uint64 {
	const eachByte, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	x := word ^ uint64(c)*eachByte
	zero := ^(x&low7 + low7 | x | low7)
	return zero >> 7 * 0x0102040810204080 >> 56
}

// runningParity sets each bit that has an odd number of ones at or below it.
func runningParity(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}

// maskQuoted clears the delimiters and newlines that lie between quotes, going by the
// number of quotes before each. That is right only if every quote opens a field, closes
// one or is doubled, which it reports. A quote may still be open at the end.
func maskQuoted(blocks []block, data []byte) (regular, open bool) {
	var inside, wrong uint64 // inside is all ones when a block starts between quotes
	afterEdge, afterClose := uint64(1), uint64(0)
	for i := range blocks {
		b := &blocks[i]
		quoted := runningParity(b.quotes) ^ inside
		b.delimiters &^= quoted
		b.newlines &^= quoted
		edges, closes := b.delimiters|b.newlines|b.quotes, b.quotes&^quoted
		wrong |= b.quotes & quoted &^ (edges<<1 | afterEdge)
		if trailing := (closes<<1 | afterClose) &^ edges; trailing != 0 && !endLines(data, i*blockBytes, trailing) {
			return false, false
		}
		inside, afterEdge, afterClose = uint64(int64(quoted)>>63), edges>>63, closes>>63
	}
	return wrong == 0, inside != 0
}
