package format

import "io"

// A Buffer gathers a text format's rows, and passes them on whole and in large writes.
type Buffer struct {
	Out  io.Writer
	Data []byte // appended to by the writer
}

// EndRow ends a line, and flushes if enough has gathered.
func (b *Buffer) EndRow() error {
	const enough = 128 << 10
	if b.Data = append(b.Data, '\n'); len(b.Data) < enough {
		return nil
	}
	return b.Flush()
}

// Flush passes on what has gathered.
func (b *Buffer) Flush() error {
	if len(b.Data) == 0 {
		return nil
	}
	_, err := b.Out.Write(b.Data)
	b.Data = b.Data[:0]
	return err
}
