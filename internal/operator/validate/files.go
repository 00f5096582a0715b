package validate

import "github.com/weir/weir/internal/batch"

type Loaded struct{}

func (v *Validate) bindFiles(in batch.Schema) ([]func() judge, error) { return nil, nil }
