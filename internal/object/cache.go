package object

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/weir/weir/internal/disk"
	"github.com/weir/weir/internal/retry"
)

// A cache keeps copies of objects in a folder that processes share. Each copy has a seal beside it: a
// file that is empty until the copy is whole, and then holds its checksum. Whoever fills or reads the
// copy shares a lock on the seal, so a process that dies lets go of all it used. The seal's time is
// that of the last use. Files are created, locked and removed only under the lock of the ledger.
//
// Nothing is synced, since a copy is checked at each use.
type cache struct {
	folder     string
	limitBytes int64
	turn       sync.Mutex // spares goroutines from polling for the ledger
}

const (
	defaultCacheBytes = 1 << 30
	blockBytes        = 4096
	ledgerName        = "weir-ledger"
	sealSuffix        = "-seal"
	// A process that is suspended keeps its locks. After these waits, the others do without the cache.
	ledgerWait = 2 * time.Second
	fillerWait = 30 * time.Second
)

var (
	errNoRoom  = errors.New("the cache has no room")
	errBusy    = errors.New("another holds the cache's lock")
	errChanged = errors.New("the object has changed")

	castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })
	extension  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\.\w{1,16}){1,3}$`) })
	cachedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([0-9a-f]{64}[.\w]*)(` + sealSuffix + `)?$`) })
)

// A filler writes an object from the start of a file. If exact, it fails with errChanged rather than write another version.
type filler func(f *os.File, exact bool) error

// footprint is what a copy and its seal take of the disk.
func footprint(size int64) int64 { return (size+blockBytes-1)/blockBytes*blockBytes + blockBytes }

// fetch returns a local copy of the object o at origin. What the cache cannot hold becomes a temporary file.
func (c *cache) fetch(ctx context.Context, origin string, o Object, fill filler) (path string, release func(), hit bool, err error) {
	suffix := extension().FindString(o.Key)
	if c.folder != "" && o.Size >= 0 && o.Size < c.limitBytes && footprint(o.Size) <= c.limitBytes {
		id := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %q", origin, o.Key, o.Size, o.Tag))
		path = filepath.Join(c.folder, fmt.Sprintf("%x%s", id, suffix))
		seal, hit, err := c.keep(ctx, path, o.Size, fill)
		if disk.IsFull(err) {
			_ = c.locked(ctx, func(*os.File) error { _, err := c.shrink(0); return err }) // the next try tells whether it helped
		}
		if disk.IsFull(err) || errors.Is(err, disk.ErrDamaged) {
			seal, hit, err = c.keep(ctx, path, o.Size, fill)
		}
		if err == nil {
			return path, func() { seal.Close() }, hit, nil
		} else if !local(err) {
			return "", nil, false, err
		}
	}
	f, err := os.CreateTemp("", "weir-*"+suffix)
	if err != nil {
		return "", nil, false, disk.Explain(err)
	}
	release = sync.OnceFunc(func() { os.Remove(f.Name()) })
	if err := cmp.Or(fill(f, false), f.Close()); err != nil {
		release()
		return "", nil, false, disk.Explain(err)
	}
	return f.Name(), release, false, nil
}

// local reports whether an error is the cache's own, so that a temporary file may still do.
func local(err error) bool {
	_, file := errors.AsType[*fs.PathError](err)
	return file || errors.Is(err, errNoRoom) || errors.Is(err, errBusy) || errors.Is(err, errChanged) || errors.Is(err, disk.ErrDamaged)
}

// keep returns the locked seal of a whole copy at path.
func (c *cache) keep(ctx context.Context, path string, size int64, fill filler) (seal *os.File, hit bool, err error) {
	var sealed []byte
	err = poll(ctx, fillerWait, func() (done bool, err error) {
		err = c.locked(ctx, func(ledger *os.File) (err error) {
			seal, sealed, err = c.claim(ledger, path, size)
			return err
		})
		return seal != nil, err
	})
	if hit = len(sealed) > 0; err == nil && hit {
		if sum, failure := checksum(path); failure != nil || !bytes.Equal(sum, sealed) {
			err = disk.ErrDamaged
		}
	} else if err == nil {
		err = fillAndSeal(path, seal, fill)
	}
	if err != nil {
		seal.Close()
		// What stays behind is never served, and goes in its turn.
		_ = c.locked(context.WithoutCancel(ctx), func(*os.File) error { evict(path); return nil })
		return nil, false, err
	}
	_ = os.Chtimes(seal.Name(), time.Time{}, time.Now()) // only the order of eviction depends on it
	return seal, hit, nil
}

// claim locks a copy's seal and returns its contents. If there are none, it has made room, and the
// caller must fill the copy. While another does that, it returns no seal.
func (c *cache) claim(ledger *os.File, path string, size int64) (seal *os.File, sealed []byte, err error) {
	inUse := held(path) // asked first, since a filler seals before it lets go
	if sealed, _ = os.ReadFile(path + sealSuffix); len(sealed) == 0 {
		if inUse {
			return nil, nil, nil
		}
		if err := c.reserve(ledger, path, size); err != nil {
			return nil, nil, err
		}
	}
	if seal, err = os.OpenFile(path+sealSuffix, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, nil, err
	}
	if shared, _ := disk.TryShare(seal); !shared {
		seal.Close()
		return nil, nil, errBusy
	}
	return seal, sealed, nil
}

// reserve makes room for a copy, and creates it at its full size so that others count it. The ledger
// holds no less than what the copies take, which saves a look at each of them until it nears the limit.
func (c *cache) reserve(ledger *os.File, path string, size int64) (err error) {
	room := c.limitBytes - footprint(size)
	record, damaged := disk.NewRecords(ledger, disk.RecordOverhead+8).Next()
	var used int64
	if damaged == nil && len(record) == 8 {
		used = int64(binary.LittleEndian.Uint64(record))
	}
	if damaged != nil || used > room {
		if used, err = c.shrink(room); err != nil {
			return err
		} else if used > room {
			return errNoRoom
		}
	}
	if err := disk.WriteRecord(io.NewOffsetWriter(ledger, 0), binary.LittleEndian.AppendUint64(nil, uint64(used+footprint(size)))); err != nil {
		return err
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	return os.Truncate(path, size)
}

// shrink evicts idle copies, the least recently used first, if they take more than room. It frees
// a sixteenth more, so that a full cache is not scanned for every object. It returns the bytes that stay.
func (c *cache) shrink(room int64) (used int64, err error) {
	files, err := os.ReadDir(c.folder)
	sizes, lastUse := map[string]int64{}, map[string]time.Time{}
	for _, file := range files {
		name := cachedName().FindStringSubmatch(file.Name())
		if info, err := file.Info(); name == nil || err != nil {
			continue
		} else if name[2] == sealSuffix {
			sizes[name[1]], lastUse[name[1]] = max(sizes[name[1]], footprint(0)), info.ModTime()
		} else {
			sizes[name[1]] = footprint(info.Size())
		}
	}
	for _, size := range sizes {
		used += size
	}
	if used <= room {
		return used, err
	}
	for _, name := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return lastUse[a].Compare(lastUse[b]) }) {
		if used > room-room/16 && evict(filepath.Join(c.folder, name)) {
			used -= sizes[name]
		}
	}
	return used, err
}

// evict removes a copy unless it is in use, and reports whether it is gone.
func evict(path string) bool {
	remove := func(path string) bool { err := os.Remove(path); return err == nil || absent(err) }
	return !held(path) && remove(path+sealSuffix) && remove(path)
}

func held(path string) bool {
	seal, err := os.Open(path + sealSuffix)
	if err != nil {
		return !absent(err)
	}
	defer seal.Close()
	free, _ := disk.TryLock(seal)
	return !free
}

func fillAndSeal(path string, seal *os.File, fill filler) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := cmp.Or(fill(f, true), f.Close()); err != nil {
		return err
	}
	sum, err := checksum(path)
	if err == nil {
		_, err = seal.WriteAt(sum[1:], 1)
	}
	return err
}

// checksum returns what the seal of a file holds. The first byte is zero, since a lock on Windows forbids writing it.
func checksum(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	hash := crc32.New(castagnoli())
	size, err := io.Copy(hash, f)
	return binary.LittleEndian.AppendUint64(hash.Sum([]byte{0}), uint64(size)), err
}

// locked calls do with the ledger, which no other goroutine or process has meanwhile.
func (c *cache) locked(ctx context.Context, do func(ledger *os.File) error) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	if err := os.MkdirAll(c.folder, 0o700); err != nil {
		return err
	}
	ledger, err := disk.AwaitLock(ctx, filepath.Join(c.folder, ledgerName), quickly.Within(ledgerWait))
	if errors.Is(err, disk.ErrLocked) {
		return errBusy
	} else if err != nil {
		return err
	}
	defer ledger.Close()
	return do(ledger)
}

// quickly is how the cache waits for another process.
var quickly = retry.Backoff(100*time.Microsecond, 20*time.Millisecond)

// poll calls try until it is done or fails. After the given time it fails with errBusy.
func poll(ctx context.Context, limit time.Duration, try func() (done bool, err error)) error {
	for range quickly.Within(limit).Tries(ctx) {
		if done, err := try(); done || err != nil {
			return err
		}
	}
	return cmp.Or(ctx.Err(), errBusy)
}
