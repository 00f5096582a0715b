package store

import (
	"database/sql"
	"time"
)

// limits say how much a store keeps.
type limits struct {
	perSubject        int // records of one machine, platform and subject
	calibratedPerKind int // calibrated records of one machine, platform and kind
	total             int
	learnedAge        time.Duration // also of a job's decisions, once its last pilot has gone
	decisionsPerJob   int
	optimizations     int
	reports           int
	reportBytes       int // of all reports, packed
}

func retention() limits {
	return limits{
		perSubject: 32, calibratedPerKind: 512, total: 100_000, learnedAge: 180 * 24 * time.Hour,
		decisionsPerJob: 10_000, optimizations: 10_000, reports: 1000, reportBytes: 64 << 20,
	}
}

// apply removes what exceeds the limits. Only the groups that have just gained
// a row can be too large, so the work does not grow with the store.
//
// Learned records go before any calibrated one, and old before new. Ties go by
// digest rather than arrival, or a second import would displace the first.
func (l limits) apply(tx *sql.Tx, now time.Time, added []row) error {
	if _, err := tx.Exec("DELETE FROM records WHERE origin = ? AND at < ?", Learned, now.Add(-l.learnedAge).UnixNano()); err != nil {
		return err
	}
	err := trim(tx, added, l.calibratedPerKind, "kind = ?3 AND origin = 'calibrated'", "at, digest",
		func(w *row) (string, bool) { return w.kind, w.origin == Calibrated })
	if err != nil {
		return err
	}
	err = trim(tx, added, l.perSubject, "subject = ?3", "origin = 'calibrated', at, digest",
		func(w *row) (string, bool) { return w.subject, w.subject != "" })
	if err != nil {
		return err
	}
	for _, origin := range []string{Learned, Calibrated} {
		_, err := tx.Exec(`DELETE FROM records WHERE id IN (SELECT id FROM records WHERE origin = ?
			ORDER BY at, digest LIMIT max(0, coalesce((SELECT records FROM tally), 0) - ?))`, origin, l.total)
		if err != nil {
			return err
		}
	}
	return nil
}

// trim cuts each group that holds an added row down to most records, dropping
// those that come first in order. A group is a machine, a platform and a key,
// which the condition knows as ?3.
func trim(tx *sql.Tx, added []row, most int, condition, order string, key func(*row) (_ string, grouped bool)) error {
	members := "FROM records WHERE machine = ?1 AND platform = ?2 AND " + condition
	var drop *sql.Stmt
	seen := map[[3]string]bool{}
	for i := range added {
		k, grouped := key(&added[i])
		group := [3]string{added[i].machine, added[i].platform, k}
		if !grouped || seen[group] {
			continue
		}
		seen[group] = true
		var err error
		if drop == nil { // the transaction closes it
			drop, err = tx.Prepare("DELETE FROM records WHERE id IN (SELECT id " + members +
				" ORDER BY " + order + " LIMIT max(0, (SELECT count(*) " + members + ") - ?4))")
		}
		if err == nil {
			_, err = drop.Exec(group[0], group[1], group[2], most)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
