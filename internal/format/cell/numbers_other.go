//go:build !amd64

package cell

func plainInts(out []int64, data []byte, spans []Span, rest []int32) []int32 {
	return portableInts(out, data, spans, rest)
}

func plainFloats(out []float64, data []byte, spans []Span, rest []int32, mark byte) []int32 {
	return portableFloats(out, data, spans, rest, mark)
}
