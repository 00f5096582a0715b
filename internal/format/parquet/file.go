// Package parquet reads and writes Parquet files. parquet-go writes them, and reads footers and encodings.
// This package maps types and nesting, and reads pages itself, so that a damaged one cannot take all the memory.
package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format"
)

const maxFooter = 256 << 20

type file struct {
	name    string
	options format.ReadOptions
	parquet *parquet.File
	schema  batch.Schema
}

// Open reads the footer of in. The options matter only for text that is declared as another type.
func Open(name string, in *io.SectionReader, options format.ReadOptions) (format.File, error) {
	f := &file{name: name, options: options}
	if in.Size() == 0 {
		return nil, format.Empty(name, "a Parquet footer")
	}
	return f, f.guard(func() (err error) {
		if err := checkFooter(in); err != nil {
			return err
		}
		if f.parquet, err = parquet.OpenFile(in, in.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err != nil {
			return err
		}
		columns, leaves, err := readSchema(f.parquet.Metadata().Schema)
		if len(leaves) > format.MaxColumns {
			return fmt.Errorf("it has more columns than the limit of %d", format.MaxColumns)
		}
		for _, c := range columns {
			f.schema = append(f.schema, c.Column)
		}
		return err
	})
}

// guard turns a failure of read into the user's error. That includes a panic, since
// both the library and our conversions trust the lengths that a file states.
func (f *file) guard(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged (%v)", cause)
		}
		if err != nil {
			err = diag.Errorf(diag.Pos{File: f.name}, "cannot read this as Parquet: %v", err)
		}
	}()
	return read()
}

func checkFooter(in *io.SectionReader) error {
	var tail [8]byte
	if _, err := in.ReadAt(tail[:], in.Size()-int64(len(tail))); err != nil && in.Size() >= int64(len(tail)) {
		return err
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	switch magic := string(tail[4:]); {
	case magic == "PARE":
		return errors.New("it is encrypted")
	case magic != "PAR1":
		return errors.New("it has no footer; it may be truncated, or still being written")
	case size > maxFooter:
		return fmt.Errorf("its footer is larger than the limit of %d MiB", maxFooter>>20)
	case size > in.Size()-int64(len(tail)):
		return errors.New("its footer is damaged")
	}
	footer := make([]byte, size)
	if _, err := in.ReadAt(footer, in.Size()-int64(len(tail))-size); err != nil {
		return err
	}
	// The library allocates a list as long as the footer says, which may be more than there is memory for. Skipping every field
	// allocates nothing, and fails unless all the items are there.
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(footer)).Decode(&struct{}{}); err != nil {
		return fmt.Errorf("its footer is damaged (%w)", err)
	}
	return nil
}

func (f *file) Schema() batch.Schema { return f.schema }

func (f *file) Read(_ context.Context, request format.Request) (format.Reader, error) {
	positions, err := format.Locate(request.Schema(), f.name, f.schema)
	if err != nil {
		return nil, err
	}
	return newReader(f, request, positions)
}
