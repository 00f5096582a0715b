//go:build unix

package store

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAReadOnlyFolderCanBeRead(t *testing.T) {
	if dir, _ := asChild(); dir != "" {
		if os.Geteuid() == 0 { // permissions do not bind root
			succeed(syscall.Setuid(65534))
		}
		pause()
		s := must(OpenExisting(dir))
		defer s.Close()
		exportText(s)
		err := s.Add(noon, learned("a", 1))
		mentions(t, err, s.Path(), "permissions")
		equal(t, "damaged", errors.Is(err, ErrDamaged), false)
		holdsTheSample(t, s)
		return
	}
	for _, fileMode := range []os.FileMode{0o444, 0o666} {
		dir := sampleStore(t, currentFormat().version())
		succeed(os.Chmod(filepath.Join(dir, fileName), fileMode))
		succeed(os.Chmod(filepath.Dir(dir), 0o755))
		succeed(os.Chmod(dir, 0o555))
		t.Cleanup(func() { succeed(os.Chmod(dir, 0o755)) })
		before := snapshot(dir)
		spawn(t, dir, "reader").finish(t)
		untouched(t, dir, before)
	}
}
