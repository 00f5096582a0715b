package file

import (
	"context"
	"errors"
	"io"
)

// EachRaw shows use the bytes of each of an input's files in turn, for a format that is not rows.
// With once, they come from a pipe and cannot be had again.
func EachRaw(ctx context.Context, in Input, use func(name string, raw io.Reader, once bool) error) error {
	paths, _, err := expand(in.Path, in.Show)
	for i := 0; err == nil && i < len(paths); i++ {
		p := &part{name: shown(in.Show, paths[i])}
		raw, failed := p.openBytes(ctx, in, paths[i])
		if err = failed; err == nil && raw.File != nil {
			err = use(p.name, raw.File, false)
		} else if err == nil {
			err = use(p.name, raw.Once, true)
		}
		_ = p.close() // it was only read
	}
	return err
}

// WriteRaw writes an output that is not rows, compressed if its name says so. A file is replaced whole or not at all.
func WriteRaw(out Output, write func(io.Writer) error) error {
	t, err := createTarget(out)
	if err != nil {
		return err
	}
	defer t.discard()
	_, compression := splitExtension(out.Path)
	if packer := newCompressor(compression, t); packer == nil {
		err = write(t)
	} else if err = write(packer); err == nil {
		err = packer.Close()
	}
	if err = errors.Join(err, t.close()); err != nil {
		return err
	}
	return t.commit()
}
