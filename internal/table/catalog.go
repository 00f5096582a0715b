// Package table keeps named tables: Parquet files under a Delta log, or someone else's folder of files. It reads only
// those that a condition may need. Begin with [Home] for the user's tables, and [Table.Scan] and [Table.NewWriter] for their rows.
//
// The log is the only record of which rows there are. Layouts, indexes and the history of queries are this machine's, and cost only speed when lost.
package table

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/disk"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/object"
	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/unit"
)

const (
	// definitionVersion is that of a table with a hot tier, whose rows a reader of version 1 would miss. Others stay at 1.
	definitionVersion = 2
	definitionFile    = "table.json"
	// DefaultFileRows makes files of a few megabytes.
	DefaultFileRows = 100_000
	// MostFileRows is far beyond what a writer holds in memory at once.
	MostFileRows = 100_000_000
	// CacheVariable names the environment variable that bounds the cache of remote files.
	CacheVariable = "WEIR_CACHE_SIZE"
)

// A Definition is what this machine knows of a table, apart from its rows.
type Definition struct {
	Version int `json:"version"`
	// Location is a folder or an s3:// prefix, and may have ${VARIABLES}. If empty, the files are beside the definition.
	Location string `json:"location,omitempty"`
	// Folder is set if the files have no log.
	Folder   *Folder  `json:"folder,omitempty"`
	FileRows int      `json:"file_rows,omitempty"`
	Layout   string   `json:"layout,omitempty"`
	Indexes  []string `json:"indexes,omitempty"`
	Tier     *Tier    `json:"tier,omitempty"`
}

// A Catalog is a folder with one for each table.
type Catalog struct{ home string }

// Home returns the user's catalog.
func Home() (Catalog, error) {
	home, err := store.Home()
	return Catalog{home}, err
}

// In returns the catalog of a home folder.
func In(home string) Catalog { return Catalog{home} }

func (c Catalog) folder(name string) string {
	return filepath.Join(c.home, "tables", strings.ToLower(name))
}

// Names lists the tables.
func (c Catalog) Names() (names []string) {
	entries, _ := os.ReadDir(filepath.Join(c.home, "tables"))
	for _, entry := range entries {
		if c.Has(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func checkName(name string) error {
	if valid, _ := regexp.MatchString(`^[A-Za-z_][A-Za-z0-9_]{0,62}$`, name); !valid {
		return diag.Errorf(diag.Pos{}, "%q cannot name a table; use up to 63 letters, digits and underscores, and no digit first", name)
	}
	return nil
}

// Has reports whether there is a table of that name, in any case.
func (c Catalog) Has(name string) bool {
	_, err := os.Stat(filepath.Join(c.folder(name), definitionFile))
	return err == nil && checkName(name) == nil
}

// A Table is safe for any goroutine, apart from [Table.Redefine].
type Table struct {
	Name string
	Definition
	catalog Catalog
	store   object.Store
}

// ErrMissing marks the error for a name that no table has.
var ErrMissing = errors.New("no such table")

type missing struct{ error }

func (m missing) Unwrap() error      { return m.error }
func (missing) Is(target error) bool { return target == ErrMissing }

// Open reads a table's definition.
func (c Catalog) Open(name string) (*Table, error) {
	if !c.Has(name) {
		hint := cmp.Or(diag.Suggest(name, c.Names()), "; weir table create makes one")
		return nil, missing{diag.Errorf(diag.Pos{}, "no table %q%s", name, hint)}
	}
	path := filepath.Join(c.folder(name), definitionFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var d Definition
	if err := json.Unmarshal(text, &d); d.Version > definitionVersion {
		return nil, diag.Errorf(diag.Pos{File: path}, "it has format version %d, and this Weir reads %d; use a later release", d.Version, definitionVersion)
	} else if err != nil || d.Version < 1 {
		return nil, diag.Errorf(diag.Pos{File: path}, "it is damaged; move it away, and make the table anew with weir table create %s --at, which finds its rows again", name)
	}
	return c.table(name, d)
}

func (c Catalog) table(name string, d Definition) (*Table, error) {
	t := &Table{Name: strings.ToLower(name), Definition: d, catalog: c}
	location, err := document.Expand(d.Location)
	location = cmp.Or(location, t.path("data"))
	options := object.Options{Cache: filepath.Join(c.home, "cache")}
	if text := os.Getenv(CacheVariable); text != "" && err == nil {
		var size unit.Size
		if err := size.ParseScalar(text, diag.Pos{}); err != nil || size < 1 {
			return nil, diag.Errorf(diag.Pos{}, "%s is %q; give it a size such as 4GiB", CacheVariable, text)
		}
		options.CacheBytes = int64(size)
	}
	if err == nil {
		t.store, err = object.Open(location, options)
	}
	return t, t.blame(err)
}

func (t *Table) path(names ...string) string {
	return filepath.Join(append([]string{t.catalog.folder(t.Name)}, names...)...)
}

// Where says where the files are, with no secret.
func (t *Table) Where() string { return cmp.Or(t.Location, t.path("data")) }

// blame names the table in an error, once.
func (t *Table) blame(err error) error {
	prefix := fmt.Sprintf("table %q: ", t.Name)
	if err == nil || errors.Is(err, context.Canceled) || strings.HasPrefix(err.Error(), prefix) {
		return err
	}
	return diag.Within(err, diag.Pos{}, prefix)
}

// lock waits for one of a table's locks on this machine, which ends with the process if not sooner.
func (t *Table) lock(ctx context.Context, name string) (unlock func(), err error) {
	if err := disk.MakeFolder(t.path()); err != nil {
		return nil, disk.Explain(err)
	}
	f, err := disk.AwaitLock(ctx, t.path(name+".lock"), retry.Every(20*time.Millisecond))
	if err != nil {
		return nil, err
	}
	return func() { _ = f.Close() }, nil
}

func (t *Table) save() error {
	if t.Version = 1; t.Tier != nil {
		t.Version = definitionVersion
	}
	return disk.Explain(disk.Replace(t.path(definitionFile), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(t.Definition)
	}))
}

// Redefine changes the latest definition, and makes it the table's.
func (t *Table) Redefine(ctx context.Context, change func(*Definition) error) error {
	unlock, err := t.lock(ctx, "table")
	if err != nil {
		return err
	}
	defer unlock()
	latest, err := t.catalog.Open(t.Name)
	if err == nil {
		err = change(&latest.Definition)
	}
	if err == nil {
		err = latest.save()
	}
	if err == nil {
		t.Definition = latest.Definition
	}
	return err
}

// OwnsFiles reports whether the table's files are in the catalog, and so go with it.
func (t *Table) OwnsFiles() bool { return t.Location == "" }

// Drop forgets the table. The definition goes first, so that a kill leaves no table with some of its files.
func (t *Table) Drop() error {
	gone, err := os.MkdirTemp(filepath.Dir(t.path()), ".dropped-")
	if err == nil {
		err = os.Rename(t.path(), filepath.Join(gone, t.Name))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(gone)
}
