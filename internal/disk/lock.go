package disk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/weir/weir/internal/retry"
)

// The ways in which a file that is open may fail to be locked.
var (
	ErrLocked  = errors.New("another process holds it")
	ErrNoLocks = errors.New("the file system refuses")
)

// Lock opens or creates a file, and holds it until it is closed or this process dies. If another has it, the error is [ErrLocked].
func Lock(path string) (*os.File, error) {
	return AwaitLock(context.Background(), path, retry.Every(0).Times(1))
}

// AwaitLock is [Lock] with as many tries as a policy allows.
func AwaitLock(ctx context.Context, path string, policy retry.Policy) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	why := ErrLocked
	for range policy.Tries(ctx) {
		if got, err := TryLock(f); got {
			return f, nil
		} else if err != nil {
			why = fmt.Errorf("%w (%w)", ErrNoLocks, err)
			break
		}
	}
	_ = f.Close() // nothing was written
	return nil, cmp.Or[error](ctx.Err(), &fs.PathError{Op: "lock", Path: path, Err: why})
}
