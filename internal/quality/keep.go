package quality

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/weir/weir/internal/store"
)

// Keep puts a report in the store, which gives it its ID.
func (r *Report) Keep(s *store.Store, now time.Time) error {
	summary, err := json.Marshal(r.Summary)
	body, unfit := json.Marshal(r)
	if err := errors.Join(err, unfit); err != nil {
		return err
	}
	if r.ID, err = s.AddReport(store.Report{At: now, Summary: summary, Body: body}); err == nil {
		r.At = now.UTC()
	}
	return err
}

// Recall fails with [store.ErrMissing] if there is no such report, or no store.
func Recall(s *store.Store, id int64) (*Report, error) {
	if s == nil {
		return nil, store.ErrMissing
	}
	kept, err := s.Report(id)
	if err != nil {
		return nil, err
	}
	r, err := DecodeReport(kept.Body)
	if err == nil {
		r.ID, r.At = kept.ID, kept.At
	}
	return r, err
}

// Kept lists the latest reports, newest first, or all if most is negative. There may be no store.
func Kept(s *store.Store, most int) ([]Summary, error) {
	if s == nil {
		return []Summary{}, nil
	}
	kept, err := s.Reports(most)
	all := make([]Summary, len(kept))
	for i, r := range kept {
		if err := json.Unmarshal(r.Summary, &all[i]); err != nil {
			return nil, fmt.Errorf("report %d is garbled: %w", r.ID, err)
		}
		all[i].ID, all[i].At = r.ID, r.At
	}
	return all, err
}
