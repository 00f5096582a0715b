package endpoint

import (
	"context"
	"errors"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
)

// Read opens the source for as long as use runs. It is for an analysis, which reads to the end, and so refuses a topic.
func (s *Source) Read(ctx context.Context, streams Streams, use func(connector.Source) error) error {
	if s.Brokered() {
		return diag.Errorf(s.From.Pos, "%s has no end to read to; save some of its rows to a file with weir sql, or check them in a workflow", s.From)
	}
	in, err := s.Open(ctx, streams, false)
	if err != nil {
		return err
	}
	return errors.Join(use(in.Rows), in.Close())
}
