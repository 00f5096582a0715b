package file

import (
	"context"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/cell"
)

var _ connector.Speller = (*Source)(nil)

// A localized file spells numbers and dates in a way of its own, as CSV does.
type localized interface {
	Parser(ctx context.Context, c format.Column, position int) (cell.Parser, error)
}

// AsWritten takes the spelling of numbers and dates from the first file.
func (s *Source) AsWritten(ctx context.Context) (_ connector.Source, spellings []connector.Spelling, err error) {
	if s.first.text == nil {
		return nil, nil, nil
	}
	written, inferred := *s, s.Inferred()
	written.columns = slices.Clone(s.columns)
	for i, c := range s.columns {
		spelling := connector.Spelling{Type: c.Type, Parser: cell.Parser{Mark: cell.Point}}
		if file, ok := s.first.File.(localized); ok && i < len(inferred) {
			if spelling.Parser, err = file.Parser(ctx, c, i); err != nil {
				return nil, nil, err
			}
		}
		if !c.Declared && c.Type.Kind == batch.String && i < len(inferred) && inferred[i].Type.Kind == batch.Null {
			spelling.Type = inferred[i].Type
		}
		spelling.Parser.Declared = c.Declared
		spellings, written.columns[i].Type = append(spellings, spelling), batch.String.Type()
	}
	return &written, spellings, nil
}

func (c *cursor) Locate(row int) diag.Pos {
	at := diag.Pos{File: c.part.name}
	if text, ok := c.inner.(format.Liner); ok {
		at.Line = text.Line(row)
	}
	return at
}
