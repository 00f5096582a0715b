package service

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/process/conform"
	"github.com/weir/weir/internal/process/petri"
)

// ModelRequest has the keys that name a model of a process, or carry one.
type ModelRequest struct {
	Model     document.Location `json:"model,omitempty" doc:"A file on the service's machine, with a Petri net in PNML or a process tree in PTML."`
	ModelText string            `json:"model_text,omitempty" doc:"Instead, the model itself."`
}

// Conforming has the further keys of a request to check a log against a model.
type Conforming struct {
	ModelRequest
	Method    string `json:"method,omitempty" enum:"alignments,replay" doc:"How to compare a case with the model. By default, alignments."`
	MaxStates int    `json:"max_states,omitempty" min:"1" doc:"The most states to search for one case, up to 1000000. By default, 500000."`
	Results   bool   `json:"results,omitempty" doc:"Also answer with the result of every case."`
}

// mostStates keeps one request from taking the service's memory.
const mostStates = 1_000_000

// Conformance is the answer to a check.
type Conformance struct {
	conform.Report
	Results []conform.Result `json:"results,omitempty"`
}

// Conform scores a model on a log, and finds the cases that deviate.
func (s *Service) Conform(ctx context.Context, submission Submission) (answer Conformance, err error) {
	var from LogRequest
	var asked Conforming
	err = s.analyse(ctx, submission, func(ctx context.Context, _ *reading) error {
		if asked.MaxStates > mostStates {
			return Mistakes{{Field: "max_states", Message: fmt.Sprintf("the service searches at most %d states for a case; weir process check can take more", mostStates)}}
		}
		net, err := asked.openModel(ctx)
		if err != nil {
			return err
		}
		log, err := s.openLog(ctx, from)
		if err != nil {
			return err
		}
		r, err := conform.Check(ctx, log, net, conform.Options{Method: conform.Method(asked.Method), States: asked.MaxStates})
		if err != nil {
			return err
		}
		if r.Warnings = slices.Concat(log.Warnings, r.Warnings); asked.Results {
			answer.Results = r.Results()
		}
		answer.Report = *r
		return nil
	}, &from, &asked)
	return answer, err
}

func (c ModelRequest) openModel(ctx context.Context) (net *petri.Net, err error) {
	field := "model"
	switch _, stored := c.Model.Table(); {
	case (c.Model.Text == "") == (c.ModelText == ""):
		return nil, Mistakes{{Field: field, Message: "either name a model, or send one as model_text"}}
	case c.ModelText != "":
		field = "model_text"
		net, err = petri.Parse(ctx, field, []byte(c.ModelText))
	case stored || !c.Model.IsFile():
		return nil, Mistakes{{Field: field, Message: "a model is a file of PNML or PTML"}}
	default:
		net, err = petri.Load(ctx, c.Model.Reveal())
	}
	if mistake, ok := errors.AsType[*diag.Error](err); ok {
		return nil, Mistakes{{Field: field, Message: c.Model.Redact(mistake.Message), Line: mistake.Pos.Line}}
	}
	return net, err
}
