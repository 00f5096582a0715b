package store

import (
	"crypto/rand"
	"errors"
	"testing"
)

func TestOldReportsGoAndTheirNumbersAreNotUsedAgain(t *testing.T) {
	s := fresh(t)
	s.limits.reports, s.limits.reportBytes = 3, 2500
	kept := func(sizes ...int) (ids []int64) {
		for _, size := range sizes {
			body := make([]byte, size) // which cannot be packed
			must(rand.Read(body))
			id := must(s.AddReport(Report{At: noon, Summary: []byte("{}"), Body: body}))
			equal(t, "body", must(s.Report(id)).Body, body)
		}
		for _, r := range must(s.Reports(-1)) {
			ids = append(ids, r.ID)
		}
		return ids
	}
	equal(t, "by count", kept(1, 1, 1, 1), []int64{4, 3, 2})
	equal(t, "by size", kept(1000, 1000, 1000), []int64{7, 6})
	equal(t, "one too large", kept(3000), []int64{8})
	if _, err := s.Report(1); !errors.Is(err, ErrMissing) {
		t.Error(err)
	}
}
