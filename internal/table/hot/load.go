package hot

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/weir/weir/internal/batch"
)

// Each connection to a spread tier samples the keys of the rows that it reads and writes, and now and then adds them to a ring
// at the router. Keys, unlike counts by region, mean the same after a split, and say where to make one.
const (
	// LoadSlots is the size of the ring.
	LoadSlots = 1 << 16
	loadKeys  = 32
	loadGap   = 250 * time.Millisecond
)

type loadSample struct {
	mu       sync.Mutex
	rows     int
	keys     [][]byte
	reported time.Time
}

func (tx *Tx) noteLoad(keys *batch.Vector) {
	if !tx.Spread() {
		return
	}
	s := &tx.db.load
	s.mu.Lock()
	defer s.mu.Unlock()
	for row := range keys.Len() {
		if s.rows++; len(s.keys) < loadKeys {
			s.keys = append(s.keys, []byte(BoundOf(keys, row)))
		} else if i := rand.IntN(s.rows); i < loadKeys {
			s.keys[i] = []byte(BoundOf(keys, row))
		}
	}
}

// reportLoad sends the sample, unless the last went less than gap ago. No transaction is open.
func (db *DB) reportLoad(gap time.Duration) {
	s := &db.load
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rows == 0 || time.Since(s.reported) < gap {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// A sample that is lost only makes the load look lighter.
	_, _ = db.pool.ExecContext(ctx, fmt.Sprintf(`INSERT INTO %s SELECT nextval('%s') %% %d, now(), key, $2 FROM unnest($1::bytea[]) AS key
		ON CONFLICT (slot) DO UPDATE SET at = excluded.at, key = excluded.key, weight = excluded.weight`, db.Table("load"), db.Table("slots"), LoadSlots),
		s.keys, float64(s.rows)/float64(len(s.keys)))
	s.rows, s.keys, s.reported = 0, nil, time.Now()
}
