package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/table/delta"
	"github.com/weir/weir/internal/table/hot"
)

const (
	hotFile     = "hot.db"
	moverPrefix = "weir tier "
	// DefaultFresh is how long rows stay hot unless the user says.
	DefaultFresh = time.Hour
)

// A Tier says how a table keeps its fresh rows.
type Tier struct {
	Key          []string `json:"key"`
	Time         string   `json:"time"`
	FreshSeconds float64  `json:"fresh_seconds"`
	// Hot is a postgres:// address, which may have ${VARIABLES}. If empty, the rows are in SQLite, beside the definition.
	Hot string `json:"hot,omitempty"`
}

// Fresh is how far behind the clock a row's time is when it may move.
func (t *Tier) Fresh() time.Duration { return time.Duration(t.FreshSeconds * float64(time.Second)) }

// WhereHot says where the hot tier is, with no secret.
func (t *Table) WhereHot() string { return cmp.Or(t.Tier.Hot, t.path(hotFile)) }

// NeedTier refuses a table that has no hot tier.
func (t *Table) NeedTier() error {
	if t.Tier != nil {
		return nil
	} else if t.Folder != nil {
		return t.blame(t.readOnly())
	}
	return diag.Errorf(diag.Pos{}, "table %q has no hot tier; add one with: weir table tier %s --key COLUMNS --time COLUMN", t.Name, t.Name)
}

// shape checks a tier against the columns. Its name comes from the log, so every machine that has the table finds the same tier.
func (v *View) shape(tier *Tier) (hot.Shape, error) {
	if v.Snapshot == nil {
		return hot.Shape{}, v.readOnly()
	}
	var errs diag.List
	find := func(name string) int {
		c := v.Schema.Find(name)
		if c < 0 {
			errs.Addf(diag.Pos{}, "it has no column %q%s", name, diag.Suggest(name, v.Schema.Names()))
		}
		return c
	}
	s := hot.Shape{Name: tierName(v.Snapshot.ID()), Columns: v.Schema}
	for _, name := range tier.Key {
		switch c := find(name); {
		case c < 0:
		case !hot.CanKey(v.Schema[c].Type):
			errs.Addf(diag.Pos{}, "%q is %s, and a key has no floats, lists or structs", name, v.Schema[c].Type)
		case slices.Contains(s.Key, c):
			errs.Addf(diag.Pos{}, "the key has %q twice", name)
		default:
			s.Key = append(s.Key, c)
		}
	}
	if len(tier.Key) == 0 || tier.Time == "" {
		errs.Addf(diag.Pos{}, "a hot tier needs --key, the columns that tell rows apart, and --time, the column that tells their age")
	} else if s.Time = find(tier.Time); s.Time >= 0 && !v.Schema[s.Time].Type.Temporal() {
		errs.Addf(diag.Pos{}, "%q is %s, and a row's age needs a time or a date", tier.Time, v.Schema[s.Time].Type)
	}
	return s, errs.Err()
}

// tierName makes a name of a log's identifier, which another writer may have chosen.
func tierName(id string) string {
	name := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' {
			return r
		}
		return -1
	}, strings.ToLower(id))
	return "weir_" + name[:min(len(name), 32)]
}

func (v *View) connect(ctx context.Context, tier *Tier, create bool) (*hot.DB, error) {
	shape, err := v.shape(tier)
	if err != nil {
		return nil, err
	} else if tier.Hot != "" {
		return hot.Open(ctx, hot.Postgres(tier.Hot), shape, create)
	}
	return hot.Open(ctx, hot.SQLite(v.path(hotFile)), shape, create)
}

// SetTier gives the table a hot tier, or the one that it has another freshness. What asked leaves empty stays as it is.
func (v *View) SetTier(ctx context.Context, asked Tier) error {
	if asked.Hot != "" {
		if err := hot.Postgres(asked.Hot).Check(); err != nil {
			return err
		}
	}
	return v.blame(v.Redefine(ctx, func(d *Definition) error {
		was := cmp.Or(d.Tier, &Tier{FreshSeconds: DefaultFresh.Seconds(), Hot: asked.Hot})
		tier := &Tier{asked.Key, cmp.Or(asked.Time, was.Time), cmp.Or(asked.FreshSeconds, was.FreshSeconds), cmp.Or(asked.Hot, was.Hot)}
		if tier.Key == nil {
			tier.Key = was.Key
		}
		shape, err := v.shape(tier)
		if err != nil {
			return err
		}
		tier.Key, tier.Time = v.Schema.Pick(shape.Key).Names(), v.Schema[shape.Time].Name
		if d.Tier == nil {
			err = v.foundTier(ctx, tier, shape)
		} else if !slices.Equal(tier.Key, was.Key) || tier.Time != was.Time || tier.Hot != was.Hot {
			err = diag.Errorf(diag.Pos{}, "it has a hot tier, of which only --fresh can change; for another, make a new table --from table:%s", v.Name)
		}
		d.Tier = tier
		return err
	}))
}

// foundTier holds the cold rows to the key, and makes the tier unless a kill or another machine has left it.
func (v *View) foundTier(ctx context.Context, tier *Tier, shape hot.Shape) error {
	if err := v.Snapshot.Writable(); err != nil {
		return err
	}
	keys := newKeySet(shape)
	if err := v.columnsOf(ctx, v.Files, shape.Key, keys.add); err != nil {
		return diag.Within(err, diag.Pos{}, "its rows do not fit that key: ")
	}
	db, err := v.connect(ctx, tier, true)
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.Read(ctx)
	if err == nil {
		tx.Close()
	}
	return err
}

// latest returns the table's last version, and reads only the commits since v.
func (v *View) latest(ctx context.Context) (*View, error) {
	s, err := v.Snapshot.Refresh(ctx)
	switch {
	case err != nil:
		return nil, err
	case s == v.Snapshot:
		return v, nil
	case s.ID() != v.Snapshot.ID() || !batch.StructOf(s.Schema).Equal(batch.StructOf(v.Schema)):
		return nil, diag.Errorf(diag.Pos{}, "another writer has changed its columns, which its hot tier cannot follow")
	}
	return v.viewOf(s)
}

// mover is the name under which the log counts a tier's moves.
func mover(s hot.State) string { return moverPrefix + s.ID }

// OtherTiers warns of a hot tier that has moved rows to the log, unless the table's own has. The log cannot tell whether that one is still in use.
func (v *View) OtherTiers(ctx context.Context) (warnings []string) {
	if v.Snapshot == nil || !slices.ContainsFunc(slices.Collect(maps.Keys(v.Snapshot.Txns)), func(app string) bool { return strings.HasPrefix(app, moverPrefix) }) {
		return nil
	} else if v.Tier != nil {
		s, err := v.scanTiers(ctx)
		if err != nil {
			return nil // using the tier will tell of it
		}
		defer s.Close()
		if v.moved(s.tx.State) > 0 {
			return nil
		}
	}
	return []string{fmt.Sprintf("another hot tier has moved rows to %s; if it is still in use, table %q lacks its rows and may repeat its keys, unless both have the same --hot in weir table tier", v.Where(), v.Name)}
}

// moved returns the number of the last move whose rows are in the view.
func (v *View) moved(s hot.State) int64 { return v.Snapshot.Txns[mover(s)] }

var errAstray = errors.New("its hot tier and its Delta log do not go together, as when only one is restored from a backup")

// pair returns a snapshot of the hot tier, and a view no older than v that goes with it.
//
// A view is too old if it lacks rows that the snapshot has dropped, which the snapshot's LogVersion tells. It may be too new if it
// was read after the snapshot and is past that version: a later move, or a load of a key that was deleted meanwhile, would repeat
// rows. Between those, a move's rows are frozen in the snapshot, and the view has all or none of them.
func (v *View) pair(ctx context.Context, db *hot.DB) (*View, *hot.Tx, error) {
	for {
		tx, err := db.Read(ctx)
		if err != nil {
			return nil, nil, err
		}
		before := v
		if v.Snapshot.Version < tx.LogVersion {
			v, err = v.latest(ctx)
		}
		if err == nil && (v.Snapshot.Version < tx.LogVersion || v.moved(tx.State) < tx.Dropped || before.moved(tx.State) > tx.Begun) {
			err = errAstray
		}
		if err == nil && v.moved(tx.State) <= tx.Begun && (v == before || v.Snapshot.Version == tx.LogVersion) {
			return v, tx, nil
		}
		if tx.Close(); err != nil {
			return nil, nil, err
		}
	}
}

// Tiers changes a table that has a hot tier, for one goroutine.
type Tiers struct {
	view *View
	db   *hot.DB
	// file is SQLite's, which goes on taking writes when it has been deleted. It is nil for PostgreSQL.
	file fs.FileInfo
}

// Tiers connects to the hot tier.
func (v *View) Tiers(ctx context.Context) (*Tiers, error) {
	if err := v.NeedTier(); err != nil {
		return nil, err
	}
	db, err := v.connect(ctx, v.Tier, false)
	if err != nil {
		return nil, v.blame(err)
	}
	t := &Tiers{view: v, db: db}
	if v.Tier.Hot == "" {
		if t.file, err = os.Stat(v.path(hotFile)); err != nil {
			db.Close()
			return nil, v.blame(err)
		}
	}
	return t, nil
}

// checkThere refuses a table that has been dropped, even if another has its name and its folder now.
func (t *Tiers) checkThere() error {
	there := t.view.catalog.Has(t.view.Name)
	if there && t.file != nil {
		now, err := os.Stat(t.view.path(hotFile))
		there = err == nil && os.SameFile(t.file, now)
	}
	if !there {
		return t.view.blame(errors.New("it has been dropped meanwhile"))
	}
	return nil
}

// Close disconnects.
func (t *Tiers) Close() { t.db.Close() }

// write makes a change while no other writer can, with the view brought up to date. Meanwhile the log can gain no rows but those that are frozen.
func (t *Tiers) write(ctx context.Context, change func(*hot.Tx) error) error {
	return t.db.Write(ctx, t.current(ctx, change))
}

// change is write for a change to rows alone, which may be called again if it meets another.
func (t *Tiers) change(ctx context.Context, change func(*hot.Tx) error) error {
	return t.db.Change(ctx, t.current(ctx, change))
}

func (t *Tiers) current(ctx context.Context, change func(*hot.Tx) error) func(*hot.Tx) error {
	return func(tx *hot.Tx) error {
		if err := t.checkThere(); err != nil {
			return err
		}
		v, err := t.view.latest(ctx)
		if err != nil {
			return err
		} else if moved := v.moved(tx.State); v.Snapshot.Version < tx.LogVersion || moved < tx.Dropped || moved > tx.Begun {
			return errAstray
		}
		t.view = v
		err = change(tx)
		tx.LogVersion = t.view.Snapshot.Version
		return err
	}
}

// A TierState is what weir table show prints of a hot tier.
type TierState struct {
	Key          []string `json:"key"`
	Time         string   `json:"time"`
	FreshSeconds float64  `json:"fresh_s"`
	Location     string   `json:"location"`
	// Rows are those that the cold tier lacks, and Moving those that a move has frozen, whether or not it has committed them.
	Rows   int64 `json:"rows"`
	Moving int64 `json:"moving_rows"`
}

// DescribeTiers is [View.Describe] with any hot tier, and the version that goes with that.
func (v *View) DescribeTiers(ctx context.Context) (Description, error) {
	if v.Tier == nil {
		return v.Describe(), nil
	}
	s, err := v.scanTiers(ctx)
	if err != nil {
		return Description{}, err
	}
	defer s.Close()
	d := s.cold.view.Describe()
	d.Tier = &TierState{Key: v.Tier.Key, Time: v.Tier.Time, FreshSeconds: v.Tier.FreshSeconds, Location: v.WhereHot()}
	if d.Tier.Rows, err = s.tx.Count(s.filter(nil), math.MaxInt64); err == nil {
		d.Tier.Moving, err = s.tx.Count(hot.Frozen(), math.MaxInt64)
	}
	return d, v.blame(err)
}

// DropTiers is [Table.Drop], and then deletes a hot tier in PostgreSQL that no table could find again. left says why that stays, if it does.
func (t *Table) DropTiers(ctx context.Context) (left, err error) {
	if t.Tier == nil || t.Tier.Hot == "" || !t.OwnsFiles() {
		return nil, t.Drop()
	}
	v, left := t.View(ctx, delta.Latest)
	if err := t.Drop(); err != nil || left != nil {
		return left, err
	}
	left = v.destroyTier(ctx)
	if left != nil {
		left = fmt.Errorf("%w; drop the tables there whose names begin with %s", left, tierName(v.Snapshot.ID()))
	}
	return left, nil
}

func (v *View) destroyTier(ctx context.Context) error {
	db, err := v.connect(ctx, v.Tier, false)
	if err != nil {
		return err
	}
	defer db.Close()
	nodes, err := v.Nodes()
	if err == nil {
		err = nodes.Destroy(ctx)
	}
	return errors.Join(err, db.Destroy(ctx))
}
