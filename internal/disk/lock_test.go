package disk_test

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/internal/disk"
	"github.com/weir/weir/internal/retry"
)

func TestALockHasOneHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, patiently := filepath.Join(t.TempDir(), "lock"), retry.Every(time.Second)
		held, err := disk.Lock(path)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := disk.Lock(path); !errors.Is(err, disk.ErrLocked) {
			t.Errorf("a second lock: %v", err)
		}
		brief, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := disk.AwaitLock(brief, path, patiently); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a wait that is cut short: %v", err)
		}
		time.AfterFunc(time.Minute, func() { held.Close() })
		next, err := disk.AwaitLock(t.Context(), path, patiently)
		if err != nil {
			t.Fatalf("after the holder let go: %v", err)
		}
		next.Close()
	})
}

func TestALockNeedsItsFolder(t *testing.T) {
	if _, err := disk.Lock(filepath.Join(t.TempDir(), "none", "lock")); !errors.Is(err, fs.ErrNotExist) || errors.Is(err, disk.ErrLocked) {
		t.Errorf("got %v", err)
	}
}
