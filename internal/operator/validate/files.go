package validate

import (
	"fmt"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/quality/oddity"
)

// Loaded has the schema and the model. Either is nil if there is none.
type Loaded struct {
	Schema *quality.Schema `json:"schema,omitempty"`
	Model  *oddity.Model   `json:"model,omitempty"`
}

func (v *Validate) warnings() (all []string) {
	if v.Loaded.Schema != nil {
		all = append(all, v.Loaded.Schema.Warnings...)
	}
	if v.Loaded.Model != nil && v.Loaded.Model.Series != nil {
		all = append(all, fmt.Sprintf("%s was learned as a series, but validate judges each row alone; weir quality score finds faults that are slight and last", v.Model))
	}
	return all
}

// Files is as in [operator.Filer].
func (v *Validate) Files() (read []document.Location, written document.Location) {
	return []document.Location{v.Schema, v.Model}, document.Location{}
}

func (v *Validate) load() (*Loaded, error) {
	var errs diag.List
	var l Loaded
	read := func(key string, from document.Location, open func(path string) error) {
		switch {
		case from.Text == "":
		case from.IsStandard() || !from.IsFile() || from.Variables() != nil:
			errs.Addf(from.Pos, "%s must be a plain path", key)
		default:
			errs.Add(diag.Placed(open(from.Reveal()), from.Pos))
		}
	}
	read("schema", v.Schema, func(path string) (err error) {
		l.Schema, err = quality.ReadSchema(path, v.Schema.Pos)
		return err
	})
	read("model", v.Model, func(path string) (err error) {
		l.Model, err = oddity.Load(path)
		return err
	})
	if v.Environment != "" && v.Schema.Text == "" {
		errs.Addf(v.At.Of("environment"), "an environment is a schema's; name that with schema:")
	}
	return &l, errs.Err()
}

// bindFiles reads the files unless it has them, and returns what makes each task's judges.
func (v *Validate) bindFiles(in batch.Schema) (judges []func() judge, err error) {
	if v.Loaded == nil {
		if v.Loaded, err = v.load(); err != nil {
			return nil, err
		}
	}
	var errs diag.List
	if schema := v.Loaded.Schema; schema != nil {
		_, err := schema.Inspect(v.Environment, in)
		errs.Add(diag.Within(err, v.Schema.Pos, ""))
		judges = append(judges, func() judge {
			inspector, _ := schema.Inspect(v.Environment, in) // as it did above
			return inspector.Judge
		})
	}
	if model := v.Loaded.Model; model != nil {
		_, err := model.Bind(in)
		errs.Add(diag.Within(err, v.Model.Pos, ""))
		judges = append(judges, func() judge {
			scorer, _ := model.Bind(in) // likewise
			return oddIn(scorer)
		})
	}
	return judges, errs.Err()
}

func oddIn(scorer *oddity.Scorer) judge {
	return func(b *batch.Batch, bad func(row int, reason string)) {
		for row, verdict := range scorer.Score(b) {
			if verdict.Odd {
				bad(row, scorer.Reason(b, row, verdict))
			}
		}
	}
}
