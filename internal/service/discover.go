package service

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/process/discover"
	"github.com/weir/weir/internal/process/play"
	"github.com/weir/weir/internal/process/xes"
)

// Discovering has the further keys of a request for a log's model.
type Discovering struct {
	discover.Options
	PNML    bool `json:"pnml,omitempty" doc:"Also answer with the model as a Petri net in PNML."`
	SVG     bool `json:"svg,omitempty" doc:"Also answer with a drawing in SVG."`
	Mermaid bool `json:"mermaid,omitempty" doc:"Also answer with a Mermaid flowchart."`
}

// Discovered is the answer to that.
type Discovered struct {
	discover.Result
	PNML    string `json:"pnml,omitempty"`
	SVG     string `json:"svg,omitempty"`
	Mermaid string `json:"mermaid,omitempty"`
}

// Discover mines a log. A model that is too large to draw comes with a warning instead.
func (s *Service) Discover(ctx context.Context, submission Submission) (answer Discovered, err error) {
	var from LogRequest
	var asked Discovering
	err = s.analyse(ctx, submission, func(ctx context.Context, _ *reading) error {
		if err := asked.Validate(); err != nil {
			return err
		}
		log, err := s.openLog(ctx, from)
		if err != nil {
			return err
		}
		r, err := discover.Run(ctx, log, asked.Options)
		if err != nil {
			return err
		}
		picture := draw.ProcessPicture(&r.Model)
		if answer.Result = *r; asked.PNML {
			if err := r.Net.Writable(); err != nil {
				return err
			}
			answer.PNML = string(r.Net.PNML())
		}
		if asked.Mermaid {
			answer.Mermaid = picture.Mermaid()
		}
		if asked.SVG {
			svg, err := picture.SVG()
			if answer.SVG = string(svg); err != nil {
				answer.Warnings = append(answer.Warnings, err.Error())
			}
		}
		return nil
	}, &from, &asked)
	return answer, err
}

// Generating has the keys of a request to make up a log.
type Generating struct {
	ModelRequest
	play.Options
	Format string `json:"format,omitempty" enum:"xes,csv" doc:"The log's format. By default, xes."`
}

// Generated is the answer to that.
type Generated struct {
	Cases    int      `json:"cases"`
	Events   int      `json:"events"`
	LogText  string   `json:"log_text"`
	Warnings []string `json:"warnings,omitempty"`
}

// An answer is held in memory, so it has lower limits than a file.
const mostGeneratedEvents, mostGeneratedBytes = 200_000, 32 << 20

// Generate runs a model at random.
func (s *Service) Generate(ctx context.Context, submission Submission) (answer Generated, err error) {
	asked := Generating{Options: play.Options{MostEvents: mostGeneratedEvents}}
	err = s.analyse(ctx, submission, func(ctx context.Context, _ *reading) error {
		net, err := asked.openModel(ctx)
		if err != nil {
			return err
		}
		log, err := play.Log(ctx, net, asked.Options)
		if err != nil {
			return err
		}
		var text generatedText
		var warnings []string
		if asked.Format == "csv" {
			warnings, err = play.WriteRows(ctx, log, file.Output{Path: "-", Stdout: &text})
		} else {
			err = xes.Write(ctx, &text, log)
		}
		answer = Generated{len(log.Cases), log.Events(), text.kept.String(), slices.Concat(log.Warnings, warnings)}
		return err
	}, &asked)
	return answer, err
}

type generatedText struct{ kept bytes.Buffer }

func (t *generatedText) Write(p []byte) (int, error) {
	if t.kept.Len()+len(p) > mostGeneratedBytes {
		return 0, Mistakes{{Field: "cases", Message: fmt.Sprintf("the log is larger than the limit of %d MiB; ask for fewer cases, or use weir process generate", mostGeneratedBytes>>20)}}
	}
	return t.kept.Write(p)
}
