package delta

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/object"
	"github.com/weir/weir/internal/version"
)

// ErrConflict marks a change that another writer has made impossible. Nothing of it was committed.
var ErrConflict = errors.New("another writer has changed the table meanwhile")

// UUID returns a random one.
func UUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// Create makes a table with no rows, whose unused files are kept for so long. If there is one already, the error is [fs.ErrExist].
func Create(ctx context.Context, store object.Store, schema batch.Schema, retention time.Duration) (*Snapshot, error) {
	types, err := typeOf(batch.StructOf(schema))
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(types)
	if err != nil {
		return nil, err
	}
	m := &metadata{ID: UUID(), Schema: string(text), Partitions: []string{}, Created: time.Now().UnixMilli()}
	m.Format.Provider, m.Format.Options = "parquet", textMap{}
	m.Configuration = textMap{retentionKey: fmt.Sprintf("interval %d seconds", int64(retention.Seconds()))}
	return (&Snapshot{store: store, Version: -1}).write(ctx, "CREATE TABLE", []action{{Protocol: &protocol{Reader: 1, Writer: 2}}, {Metadata: m}})
}

func (s *Snapshot) write(ctx context.Context, operation string, actions []action) (*Snapshot, error) {
	// An identifier makes each commit's text its own, by which a store knows it again after a lost answer.
	info := action{Info: &commitInfo{Timestamp: time.Now().UnixMilli(), Operation: operation, Engine: "Weir/" + version.Release(), ID: UUID()}}
	_, err := s.store.Create(ctx, commitKey(s.Version+1), func(w io.Writer) error {
		lines := json.NewEncoder(w)
		for _, a := range append([]action{info}, actions...) {
			if err := lines.Encode(a); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s.after(actions, s.Version+1)
}

// A Change adds rows, or else puts the same rows in other files.
type Change struct {
	Add []*File
	// Replaces has the files whose rows are in Add.
	Replaces []*File
	// Txn, unless nil, is committed with the rest. Its writer's last must still be the one that the snapshot has.
	Txn *Txn
	// Others are like Txn, for a change that several writers' rows are in.
	Others []*Txn
}

func (c Change) txns() []*Txn {
	if c.Txn == nil {
		return c.Others
	}
	return append([]*Txn{c.Txn}, c.Others...)
}

// Commit makes a change the next version, and returns that. Changes by others come first, unless they conflict with it.
func (s *Snapshot) Commit(ctx context.Context, c Change) (*Snapshot, error) {
	operation, now := "WRITE", time.Now()
	var actions []action
	for _, f := range c.Replaces {
		operation, actions = "OPTIMIZE", append(actions, action{Remove: &tombstone{Path: f.Path, Deleted: now.UnixMilli()}})
	}
	for _, f := range c.Add {
		f.DataChange, actions = c.Replaces == nil, append(actions, action{Add: f})
	}
	for _, txn := range c.txns() {
		actions = append(actions, action{Txn: txn})
	}
	latest, err := s.standing(ctx)
	if err != nil {
		return nil, err
	}
	for {
		if err := s.allows(c, latest); err != nil {
			return nil, err
		}
		next, err := latest.write(ctx, operation, actions)
		if err == nil && next.Version%checkpointEvery == 0 {
			_ = next.checkpoint(ctx, now) // readers are only slower without it
		}
		if !errors.Is(err, fs.ErrExist) {
			return next, err
		}
		taken := latest.Version + 1
		if latest, err = latest.Refresh(ctx); err != nil {
			return nil, err
		} else if latest.Version < taken {
			return nil, fmt.Errorf("%s is taken, but is not listed", commitKey(taken))
		}
	}
}

// standing returns a version whose next is free only if it is the last. That is s, unless its log has been cut, deleted or begun anew.
func (s *Snapshot) standing(ctx context.Context) (*Snapshot, error) {
	first, err := readCommit(ctx, s.store, 0)
	if slices.ContainsFunc(first, func(a action) bool { return a.Metadata != nil && a.Metadata.ID == s.ID() }) {
		return s, nil
	} else if errors.Is(err, object.ErrUnreachable) {
		return nil, err
	}
	latest, err := Open(ctx, s.store, Latest)
	if errors.Is(err, ErrNoTable) {
		return nil, fmt.Errorf("%w: it has been deleted", ErrConflict)
	}
	return latest, err
}

// allows says why a change that was made for s cannot follow a later version, if so.
func (s *Snapshot) allows(c Change, latest *Snapshot) error {
	if latest.ID() != s.ID() {
		return fmt.Errorf("%w: it has been made anew", ErrConflict)
	} else if !batch.StructOf(latest.Schema).Equal(batch.StructOf(s.Schema)) {
		return fmt.Errorf("%w: it has other columns now", ErrConflict)
	}
	for _, txn := range c.txns() {
		was, had := s.Txns[txn.App]
		if is, has := latest.Txns[txn.App]; is != was || has != had {
			return fmt.Errorf("%w: it has committed the same rows", ErrConflict)
		}
	}
	if c.Replaces != nil && latest != s {
		live := map[string]bool{}
		for _, f := range latest.Files {
			live[f.Path] = true
		}
		if slices.ContainsFunc(c.Replaces, func(f *File) bool { return !live[f.Path] }) {
			return fmt.Errorf("%w: it has replaced some of the same files", ErrConflict)
		}
	}
	return latest.Writable()
}
