package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/unit"
)

// A report spells out so many faults of each column, and counts the rest.
const mostTold = 10

// FaultSchema is that of [Monitor.Table].
func (m *Monitor) FaultSchema() batch.Schema {
	text, moment := batch.String.Type(), batch.Int.Type()
	if m.Timed() {
		moment = batch.Time.Type()
	}
	return batch.Schema{
		{Name: "key", Type: text}, {Name: "column", Type: text}, {Name: "fault", Type: text},
		{Name: "since", Type: moment}, {Name: "noticed", Type: moment}, {Name: "until", Type: moment}, {Name: "evidence", Type: text},
	}
}

// Table returns a row for each fault.
func (m *Monitor) Table(faults []Fault) *batch.Batch {
	b := batch.New(m.FaultSchema().Types())
	for _, f := range faults {
		var key, until any
		if len(m.by) > 0 {
			key = f.Key
		}
		if f.Ended {
			until = f.Until
		}
		b.AppendValues(key, f.Column, string(f.Kind), f.Since, f.Noticed, until, m.Evidence(f))
	}
	return b
}

// Describe says which source failed, how, when, and what shows it.
func (m *Monitor) Describe(f Fault) string {
	who, when := f.Column, "has been "+string(f.Kind)+" since "+m.Moment(f.Since)
	if len(m.by) > 0 {
		who += " of " + strings.Join(m.schema.Pick(m.by).Names(), ",") + " " + f.Key
	}
	if f.Ended {
		when = "was " + string(f.Kind) + " from " + m.Moment(f.Since) + " to " + m.Moment(f.Until)
	}
	return who + " " + when + ": " + m.Evidence(f)
}

// Check watches a source to its end, or an endless one until ctx is cancelled, and reports. write, unless nil, gets
// every fault in the [Monitor.FaultSchema]. alert, unless nil, hears of each as soon as it is noticed in an endless source.
func (m *Monitor) Check(ctx context.Context, name string, source connector.Source, write func(*batch.Batch) error, alert func(...string)) (*quality.Report, error) {
	columns := map[string]*faults{}
	record := func(found []Fault) error {
		for _, f := range found {
			columns[f.Column] = cmp.Or(columns[f.Column], &faults{})
			columns[f.Column].add(f)
		}
		if write == nil || len(found) == 0 {
			return nil
		}
		return write(m.Table(found))
	}
	live, in := alerts{monitor: m, tell: alert}, reader{Monitor: m}
	err := in.each(ctx, source, func(rows *batch.Batch) error {
		ended, err := m.Add(rows)
		if alert != nil && source.Endless() {
			live.update(ended)
		}
		return cmp.Or(err, record(ended))
	})
	if err == nil || source.Endless() && errors.Is(err, context.Canceled) {
		err = record(m.Lasting())
	}
	if err != nil {
		return nil, err
	}
	r := quality.NewReport("health", quality.Input{Name: name, Rows: m.Rows})
	r.Notes = m.notes()
	for column, found := range columns {
		for _, f := range found.told {
			r.Add(column, quality.Error, quality.Reason{Type: quality.Custom, ShortDescription: "Source is " + string(f.Kind), Description: m.Describe(f) + "."})
		}
		if more := found.count - mostTold; more > 0 {
			r.Add(column, quality.Error, quality.Reason{
				Type: quality.Custom, ShortDescription: "More faults", Description: "The column has " + unit.Plural(more, "more fault") + ".",
			})
		}
	}
	in.tell(r)
	return r, nil
}

// faults counts those of one column, and keeps the ones that a report tells of: any that last, and then the earliest.
type faults struct {
	count int64
	told  []Fault
}

func (fs *faults) add(f Fault) {
	fs.count, fs.told = fs.count+1, append(fs.told, f)
	slices.SortFunc(fs.told, func(a, b Fault) int {
		switch {
		case a.Ended == b.Ended:
			return earlier(a, b)
		case a.Ended:
			return 1
		}
		return -1
	})
	fs.told = fs.told[:min(len(fs.told), mostTold)]
}

// alerts tells of each fault once when it is noticed, and once when it has ended.
type alerts struct {
	monitor *Monitor
	tell    func(...string)
	lasting map[Fault]bool
	rows    int64 // at the last look
}

func (a *alerts) update(ended []Fault) {
	m := a.monitor
	for _, f := range ended {
		a.tell(m.Describe(f))
	}
	if m.Rows-a.rows < int64(len(m.Keys)) { // a look visits every key, so it waits for as many rows
		return
	}
	known := a.lasting
	a.rows, a.lasting = m.Rows, map[Fault]bool{}
	for _, f := range m.Lasting() {
		same := Fault{Kind: f.Kind, Key: f.Key, Column: f.Column, Since: f.Since}
		if a.lasting[same] = true; !known[same] {
			a.tell(m.Describe(f))
		}
	}
}

// notes says what could not be judged.
func (m *Monitor) notes() (notes []string) {
	var sources, young int64
	for _, k := range m.Keys {
		for j := range k.Sources {
			if sources++; k.Sources[j].Block.Done < m.blocks+confirming {
				young++
			}
		}
	}
	if young > 0 {
		notes = append(notes, fmt.Sprintf("%d of %s had fewer than the %d readings that it takes to judge drift and noise",
			young, unit.Plural(sources, "source"), (m.blocks+confirming)*blockSize+2))
	}
	if m.Unordered > 0 {
		notes = append(notes, fmt.Sprintf("time went back in %s, and readings are judged in the order given; sort the rows, or name the columns that tell sources apart",
			unit.Plural(m.Unordered, "row")))
	}
	if m.Timeless > 0 {
		notes = append(notes, "it passed over "+unit.Plural(m.Timeless, "row")+" with no time")
	}
	return notes
}
