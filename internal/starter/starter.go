// Package starter writes the workflow that weir init gives a new user, with all that it needs to run.
package starter

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/workflow"
)

// The files that a user runs, edits and queries.
const (
	Workflow = "workflow.yaml"
	Network  = "network.yaml"
	Data     = "readings.csv"
)

//go:embed files
var texts embed.FS

// Write puts the starter in a folder, which it makes if need be. If a name is taken, it writes nothing.
func Write(folder string) error {
	files, err := contents()
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		path := filepath.Join(folder, name)
		if _, err := os.Lstat(path); err == nil {
			return diag.Errorf(diag.Pos{File: path}, "this exists already, so nothing was written; name a new folder, as in weir init demo")
		} else if info, err := os.Stat(filepath.Dir(path)); err == nil && !info.IsDir() {
			return diag.Errorf(diag.Pos{File: filepath.Dir(path)}, "this is a file, so nothing was written; name a new folder, as in weir init demo")
		}
	}
	for i, name := range names {
		if err := create(filepath.Join(folder, name), files[name]); err != nil {
			for _, written := range names[:i] {
				_ = os.Remove(filepath.Join(folder, written)) // so that another try finds the names free
			}
			return err
		}
	}
	return nil
}

func create(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(path) // the first error is the one to tell
	}
	return err
}

func contents() (files map[string][]byte, err error) {
	files = map[string][]byte{Data: readings()}
	for kind, name := range map[string]string{"workflow": Workflow, "network": Network} {
		if files[name], err = fs.ReadFile(texts, "files/"+name); err != nil {
			return nil, err
		}
		if files[filepath.Join("schemas", kind+".json")], err = workflow.Schema(kind); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// readings makes up an hour of eight freezers. The door of one is left open for a quarter of it.
func readings() []byte {
	random, start := rand.New(rand.NewPCG(1, 1)), time.Date(2025, time.March, 3, 8, 0, 0, 0, time.UTC)
	text := []byte("time,freezer,celsius\n")
	for since := time.Duration(0); since < time.Hour; since += 10 * time.Second {
		for freezer := 1; freezer <= 8; freezer++ {
			celsius := -20 + random.NormFloat64()/2
			if freezer == 3 && since >= 30*time.Minute && since < 45*time.Minute {
				celsius += 6 + (since-30*time.Minute).Minutes()/2
			}
			if random.IntN(20) == 0 {
				celsius = -99
			}
			text = fmt.Appendf(text, "%s,F%d,%.1f\n", start.Add(since).Format(time.RFC3339), freezer, celsius)
		}
	}
	return text
}
