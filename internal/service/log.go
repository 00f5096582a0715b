package service

import (
	"context"
	"errors"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/events"
)

// LogRequest has the keys that name an event log or carry one, and say how to read it.
type LogRequest struct {
	Log     document.Location `json:"log,omitempty" doc:"An event log: a file or a glob of XES or rows on the service's machine, table:NAME, or history: for Weir's own runs."`
	LogText string            `json:"log_text,omitempty" doc:"Instead, the log itself, as XES, CSV or JSON Lines."`
	process.Reading
	Columns document.Entries[endpoint.ColumnType] `json:"columns,omitempty" doc:"The types of some columns of a log of rows, as in {zip: string}. The rest are inferred."`
	format.ReadOptions
}

// openLog reads the log of a request that [Service.analyse] has filled in.
func (s *Service) openLog(ctx context.Context, asked LogRequest) (*process.Log, error) {
	return s.openLogAt(ctx, "log", asked)
}

// openLogAt is for a log that came under some key, or as a text under that key with _text.
func (s *Service) openLogAt(ctx context.Context, key string, asked LogRequest) (*process.Log, error) {
	source := endpoint.Source{From: asked.Log, Columns: asked.Columns, ReadOptions: asked.ReadOptions}
	if (asked.Log.Text == "") == (asked.LogText == "") {
		return nil, Mistakes{{Field: key, Message: "either name a log, or send one as " + key + "_text"}}
	} else if asked.Log.Text == events.History {
		return events.ReadHistory(s.store, asked.Reading)
	} else if asked.LogText == "" {
		return source.ReadLog(ctx, nil, asked.Reading)
	}
	source.From.Text, source.Encoding = "-", "utf-8" // the request was decoded already, whatever the text declares
	log, err := source.ReadLog(ctx, strings.NewReader(asked.LogText), asked.Reading)
	var mistakes Mistakes
	for _, one := range diag.Split(err) {
		mistake, ok := errors.AsType[*diag.Error](one)
		if !ok {
			return nil, err
		}
		mistakes = append(mistakes, Mistake{Field: key + "_text", Message: strings.TrimPrefix(mistake.Message, "stdin: "), Line: mistake.Pos.Line})
	}
	if mistakes != nil {
		return nil, mistakes
	}
	for i, warning := range log.Warnings {
		if rest, placed := strings.CutPrefix(warning, "stdin:"); placed {
			log.Warnings[i] = key + "_text:" + rest
		}
	}
	return log, nil
}
