package message

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/registry"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/avro"
	"github.com/weir/weir/internal/format/cell"
	"github.com/weir/weir/internal/retry"
)

const (
	// registryPatience is how long a run waits for a registry that is down.
	registryPatience = 5 * time.Minute
	registryRetry    = time.Second
	// mostRemembered bounds the ids that were looked up in vain, which bad messages may have any number of.
	mostRemembered = 1 << 16
)

// schemas remembers what the registry said of each id, so that decoding never waits for it.
type schemas struct {
	registry *registry.Registry
	reader   *avro.Schema // nil if only declared columns are known

	mu    sync.Mutex
	known map[uint32]lookup
}

type lookup struct {
	schema *avro.Schema
	err    error
}

func (s *schemas) newDecoder(request format.Request) format.Decoder {
	return avro.NewDecoder(s.reader, request, func(id uint32) (*avro.Schema, error) {
		found := s.find(id)
		if found == (lookup{}) {
			found.err = registry.ErrUnknown
		}
		return found.schema, found.err
	})
}

func (s *schemas) find(id uint32) lookup {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.known[id]
}

// fetch looks up the ids that are new. It fails only if the registry does.
func (s *schemas) fetch(ctx context.Context, values [][]byte) error {
	for _, value := range values {
		id, framed := avro.ID(value)
		if !framed || s.find(id) != (lookup{}) {
			continue
		}
		schema, err := s.registry.ByID(ctx, id)
		if err != nil && !errors.Is(err, registry.ErrUnknown) && !errors.Is(err, registry.ErrUnusable) {
			return err
		}
		s.mu.Lock()
		if len(s.known) >= mostRemembered {
			maps.DeleteFunc(s.known, func(_ uint32, l lookup) bool { return l.err != nil })
		}
		s.known[id] = lookup{schema, err}
		s.mu.Unlock()
	}
	return nil
}

// await is fetch, riding out a registry's restart.
func (s *schemas) await(ctx context.Context, values [][]byte) (err error) {
	for range retry.Every(registryRetry).Within(registryPatience).Tries(ctx) {
		if err = s.fetch(ctx, values); !errors.Is(err, connector.ErrUnreachable) {
			return err
		}
	}
	return cmp.Or(ctx.Err(), err)
}

// chooseReader takes the subject's latest schema or else the newest among the values, and returns its columns.
func (s *schemas) chooseReader(ctx context.Context, subject string, values [][]byte, declared bool) (_ batch.Schema, err error) {
	if subject != "" {
		if s.reader, err = s.registry.Latest(ctx, subject); err == nil {
			return s.reader.Columns(), nil
		} else if errors.Is(err, registry.ErrUnusable) {
			return nil, diag.Errorf(diag.Pos{}, "%v", err)
		} else if !errors.Is(err, registry.ErrUnknown) {
			return nil, err
		}
	}
	if err := s.fetch(ctx, values); err != nil {
		return nil, err
	}
	var newest uint32
	var fault error
	for id, found := range s.known {
		if found.err != nil {
			fault = found.err
		} else if id >= newest {
			newest, s.reader = id, found.schema
		}
	}
	switch {
	case s.reader != nil:
		return s.reader.Columns(), nil
	case declared || len(values) == 0:
		return nil, nil
	case fault != nil:
		return nil, diag.Errorf(diag.Pos{}, "the messages' %v; check that it is the registry that they were written with", fault)
	}
	return nil, diag.Errorf(diag.Pos{}, "no message is Avro from a schema registry, and the first is %s; check the format", cell.Quote(values[0]))
}
