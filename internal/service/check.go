package service

import (
	"context"
	"errors"
	"fmt"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/infore"
	"github.com/weir/weir/internal/workflow"
)

// Editing has the further keys of a request for a check.
type Editing struct {
	Edits []Edit `json:"edits,omitempty" doc:"Changes to make to the workflow's text first, in order. Comments and layout elsewhere stay."`
}

const mostEdits = 500

// An Edit changes one value.
type Edit struct {
	Path  []string       `json:"path" doc:"The keys and positions that lead to it, as in [operators, 1, where]."`
	Value *document.Node `json:"value,omitempty" doc:"What it becomes. Without this, it is removed."`
}

// Checked is what an editor needs to know of a workflow.
type Checked struct {
	// Text is as edited, and Document that as JSON, if it can be parsed.
	Text     string         `json:"text"`
	Document *document.Node `json:"document,omitempty"`
	Errors   Mistakes       `json:"errors"`
	// INFORE marks one of theirs, which can be planned but not run.
	INFORE bool `json:"infore,omitempty"`
	// Next suggests what may read each operator, by its name.
	Next map[string][]Suggestion `json:"next,omitempty"`
	// The rest is known only if there are no errors.
	Sites   []string            `json:"sites,omitempty"`
	Columns map[string][]Column `json:"columns,omitempty"`
}

// A Column is one of those that an operator yields.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Check edits a workflow and loads it. The mistakes in it are part of the result, and only those in the request are an error.
func (s *Service) Check(ctx context.Context, submission Submission) (Checked, error) {
	if err := s.admit(); err != nil {
		return Checked{}, err
	}
	defer s.leave()
	var asked Editing
	t := &task{reading: newReading(s.config.Reach), submission: submission, documents: map[Kind]*document.Node{}}
	err := s.reading(ctx, func(ctx context.Context) error {
		if err := t.decode(submission, &asked); err != nil {
			return err
		}
		switch err := t.open(); {
		case len(asked.Edits) > 0 && err == nil:
			return t.edit(ctx, asked.Edits)
		case len(asked.Edits) > 0 || t.text == nil:
			return err
		}
		return nil
	})
	if err != nil {
		return Checked{}, t.explain(err)
	}
	c := Checked{Text: string(t.text), Errors: Mistakes{}, INFORE: infore.IsWorkflow(t.root)}
	if err = t.unsound; t.root != nil {
		if !c.INFORE {
			c.Next = s.suggest(ctx, t.root)
		}
		c.Document, err = t.root.Only(keysOf(t.root)...), t.gather(s.store) // a copy, since loading puts other documents in it
	}
	if err == nil {
		err = s.inspect(ctx, t, true, c.describe)
	}
	if err = t.explain(err); err != nil && !errors.As(err, &c.Errors) {
		c.Errors = Mistakes{{Message: err.Error()}}
	}
	return c, ctx.Err()
}

func keysOf(n *document.Node) (keys []string) {
	for _, key := range n.Keys {
		keys = append(keys, key.Text)
	}
	return keys
}

func (t *task) edit(ctx context.Context, edits []Edit) (err error) {
	file, text := t.root.Pos.File, string(t.text)
	if t.text == nil {
		return Mistakes{{Field: "edits", Message: "edits need the workflow as a text, or as a file"}}
	} else if len(edits) > mostEdits {
		return Mistakes{{Field: "edits", Message: fmt.Sprintf("there are more than the limit of %d edits; send them in several requests", mostEdits)}}
	}
	for _, e := range edits {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if text, err = document.Edit(file, text, e.Path, e.Value); err != nil {
			return err
		}
	}
	t.text = []byte(text)
	return t.reopen(file)
}

func (c *Checked) describe(w *workflow.Workflow) error {
	for _, site := range w.Network.Sites {
		c.Sites = append(c.Sites, site.Name)
	}
	c.Columns = map[string][]Column{}
	for _, n := range w.Nodes() {
		if len(n.Step.Outputs) > 0 {
			for _, column := range n.Main().Stream().Schema {
				c.Columns[n.Name] = append(c.Columns[n.Name], Column{column.Name, column.Type.String()})
			}
		}
	}
	return nil
}
