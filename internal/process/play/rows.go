package play

import (
	"context"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/unit"
)

// WriteRows writes a log from [Log] with a row for each event: case, activity, time and, if there is any, noise.
func WriteRows(ctx context.Context, log *process.Log, out file.Output) (warnings []string, err error) {
	text := batch.Type{Kind: batch.String}
	out.Schema = batch.Schema{{Name: "case", Type: text}, {Name: "activity", Type: text}, {Name: "time", Type: batch.Type{Kind: batch.Time}}}
	if slices.ContainsFunc(log.Cases, func(c process.Case) bool { return c.Attributes != nil }) {
		out.Schema = append(out.Schema, batch.Column{Name: NoiseKey, Type: text})
	}
	sink, err := file.CreateSink(out)
	if err != nil {
		return nil, err
	}
	rows, empty := batch.New(out.Schema.Types()), int64(0)
	for cases := range slices.Chunk(log.Cases, 256) {
		rows.Reset()
		for _, c := range cases {
			if appendCase(rows, log, c); len(c.Steps) == 0 {
				empty++
			}
		}
		if err = context.Cause(ctx); err == nil {
			err = sink.Write(rows)
		}
		if err != nil {
			break
		}
	}
	if err == nil {
		err = sink.Finish()
	}
	if err != nil {
		sink.Abort()
		return nil, err
	}
	if warnings = sink.Warnings(); empty > 0 {
		warnings = append(warnings, unit.Plural(empty, "case")+" had no events, and so no rows; XES keeps such cases")
	}
	return warnings, sink.Commit()
}

func appendCase(rows *batch.Batch, log *process.Log, c process.Case) {
	var noise any
	if c.Attributes != nil {
		noise = c.Attributes[0].Value
	}
	for i, step := range c.Steps {
		rows.AppendValues([]any{c.ID, log.Activities[step], c.Times[i], noise}[:len(rows.Columns)]...)
	}
}
