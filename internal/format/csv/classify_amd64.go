package csv

import "golang.org/x/sys/cpu"

func classifyBlocks(blocks []block, data []byte, delimiter byte) {
	if cpu.X86.HasAVX2 && len(blocks) > 0 {
		classifyAVX2(&blocks[0], &data[:len(blocks)*blockBytes][0], len(blocks), delimiter)
	} else {
		classifyPortable(blocks, data, delimiter)
	}
}

// classifyAVX2 is [classifyPortable] for count blocks, at least one.
//
//go:noescape
func classifyAVX2(blocks *block, data *byte, count int, delimiter byte)

func collectBlocks(blocks []block, starts, rows []uint32) {
	if cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT {
		collectBMI(&blocks[0], len(blocks), &starts[0], &rows[0])
	} else {
		collectPortable(blocks, starts, rows)
	}
}

// collectBMI is [collectPortable] for count blocks, at least one. To avoid branches it
// writes more offsets than a block has, which the next block overwrites.
//
//go:noescape
func collectBMI(blocks *block, count int, starts, rows *uint32)
