package service

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/store"
)

// Data has the keys of a request that name some rows, as those of a workflow's source do.
type Data struct {
	From    document.Location                     `json:"from" doc:"The rows to look at. A file or a glob on the service's machine, or table:NAME."`
	Columns document.Entries[endpoint.ColumnType] `json:"columns,omitempty" doc:"The types of some columns, as in {zip: string}. The rest are inferred."`
	format.ReadOptions
}

// read opens From, or another input that is spelled alike, for as long as use runs.
func (d *Data) read(ctx context.Context, from document.Location, use func(connector.Source) error) error {
	source := endpoint.Source{From: from, Columns: d.Columns, ReadOptions: d.ReadOptions}
	return source.Read(ctx, endpoint.Streams{}, use)
}

// keepReport puts a new report in the store, unless making it has failed. It is the last step of a request for one.
func (s *Service) keepReport(r *quality.Report, err error) (*quality.Report, error) {
	if err != nil {
		return nil, err
	}
	return r, r.Keep(s.store, time.Now())
}

// Reports lists the latest reports on data, newest first.
func (s *Service) Reports(most int) ([]quality.Summary, error) { return quality.Kept(s.store, most) }

// Report recalls one.
func (s *Service) Report(id string) (*quality.Report, error) {
	number, _ := strconv.ParseInt(id, 10, 64) // what is no number is no report's
	r, err := quality.Recall(s.store, number)
	if errors.Is(err, store.ErrMissing) {
		return nil, refuse(Missing, "there is no report %q; /quality/reports lists those that are kept", id)
	}
	return r, err
}
