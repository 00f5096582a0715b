//go:build !amd64

package csv

func classifyBlocks(blocks []block, data []byte, delimiter byte) {
	classifyPortable(blocks, data, delimiter)
}

func collectBlocks(blocks []block, starts, rows []uint32) { collectPortable(blocks, starts, rows) }
