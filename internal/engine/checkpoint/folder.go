package checkpoint

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/disk"
	"github.com/weir/weir/internal/plan"
)

// What a folder holds.
const (
	checkpointName = "checkpoint"
	lockName       = "lock"
	spoolsName     = "spools"
)

const afresh = "give an empty folder to start afresh"

// A Folder holds one job's latest checkpoint and its spools. One job at a time has it open.
type Folder struct {
	path string
	lock *os.File
}

// Open takes a folder, which it creates if need be, for a plan. It returns the checkpoint
// to go on from, or nil if there is none. A folder that it refuses stays as it was.
func Open(path string, p *plan.Plan) (*Folder, *Checkpoint, error) {
	f := &Folder{path: path}
	if err := f.take(); err != nil {
		return nil, nil, err
	}
	c, err := f.latest(p)
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, c, nil
}

func (f *Folder) take() (err error) {
	if err = disk.MakeFolder(f.path); err == nil {
		f.lock, err = disk.Lock(filepath.Join(f.path, lockName))
	}
	switch {
	case errors.Is(err, disk.ErrLocked):
		return fmt.Errorf("%s: another job is running with this checkpoint folder; stop it first, or give this one a folder of its own", f.path)
	case errors.Is(err, disk.ErrNoLocks):
		return fmt.Errorf("%w; keep checkpoints on a local disk", err)
	case err != nil:
		return diag.Errorf(diag.Pos{File: f.path}, "checkpoints need a folder that can be written: %v", disk.Explain(err))
	}
	return nil
}

func (f *Folder) latest(p *plan.Plan) (*Checkpoint, error) {
	c, err := load(f.path, true)
	switch {
	case err != nil:
		return nil, err
	case c != nil:
		if difference := c.Difference(p); difference != "" {
			return nil, diag.Errorf(diag.Pos{File: f.path}, "the checkpoint is of another workflow: %s; run the workflow as it was, or %s", difference, afresh)
		}
		for _, op := range p.Operators() {
			if why := Unreadable(c.Operator(op.Name).Implementation, op.Operator); why != "" {
				return nil, diag.Errorf(diag.Pos{File: f.path}, "%s; plan it as it was, or %s", why, afresh)
			}
		}
	default:
		if spools, _ := os.ReadDir(filepath.Join(f.path, spoolsName)); len(spools) > 0 {
			return nil, fmt.Errorf("%s: the folder has %s, but not the file %q that they belong to; put it back, or %s", f.path, spoolsName, checkpointName, afresh)
		}
	}
	return c, nil
}

func load(folder string, whole bool) (*Checkpoint, error) {
	file, err := os.Open(filepath.Join(folder, checkpointName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, diag.Errorf(diag.Pos{File: folder}, "cannot read the checkpoint: %v", err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	c, err := read(file, info.Size(), whole)
	if errors.Is(err, disk.ErrDamaged) {
		return nil, fmt.Errorf("%s: the checkpoint is %w; put back a sound copy of the folder, or %s", file.Name(), err, afresh)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return c, nil
}

// Placements returns the plan that a folder's checkpoint was taken of, or nil if there is no checkpoint. A job may have the folder open.
func Placements(folder string) (all []plan.Placement, err error) {
	c, err := load(folder, false)
	if c == nil {
		return nil, err
	}
	for _, op := range c.Operators {
		op.Placement.Idle = op.Idle
		all = append(all, op.Placement)
	}
	return all, nil
}

// Save replaces the folder's checkpoint, all or nothing.
func (f *Folder) Save(c *Checkpoint) error {
	if err := disk.Replace(filepath.Join(f.path, checkpointName), c.write); err != nil {
		return fmt.Errorf("save a checkpoint in %s: %w", f.path, disk.Explain(err))
	}
	return nil
}

// Spool returns the folder for a sink's spool, which need not exist. Any file system can tell it from another sink's.
func (f *Folder) Spool(sink string) string {
	plain := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return r
	}, sink)
	return filepath.Join(f.path, spoolsName, fmt.Sprintf("%.40s-%.4x", plain, sha256.Sum256([]byte(sink))))
}

// Close lets another job have the folder.
func (f *Folder) Close() error { return f.lock.Close() }
