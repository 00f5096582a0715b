package cell

import (
	"slices"

	"golang.org/x/sys/cpu"
)

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

func plainInts(out []int64, data []byte, spans []Span, rest []int32) []int32 {
	if !hasVectors || len(spans) == 0 {
		return portableInts(out, data, spans, rest)
	}
	rest = slices.Grow(rest[:0], len(spans))[:len(spans)]
	return rest[:intsAVX2(&out[:len(spans)][0], &data[0], &spans[0], len(spans), &rest[0])]
}

func plainFloats(out []float64, data []byte, spans []Span, rest []int32, mark byte) []int32 {
	if !hasVectors || len(spans) == 0 {
		return portableFloats(out, data, spans, rest, mark)
	}
	rest = slices.Grow(rest[:0], len(spans))[:len(spans)]
	return rest[:floatsAVX2(&out[:len(spans)][0], &data[0], &spans[0], len(spans), &rest[0], mark)]
}

// intsAVX2 is [portableInts] for count values, at least one. It returns how many rows it put in rest.
//
//go:noescape
func intsAVX2(out *int64, data *byte, spans *Span, count int, rest *int32) int

// floatsAVX2 is the same for [portableFloats], and takes any number of up to 16 bytes after its sign.
//
//go:noescape
func floatsAVX2(out *float64, data *byte, spans *Span, count int, rest *int32, mark byte) int
