package pilot

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/weir/weir/internal/disk"
)

func TestALogIsAwaitedUntilItsWriterEnds(t *testing.T) {
	folder := t.TempDir()
	log, err := os.Create(filepath.Join(folder, LogFile))
	if err != nil {
		t.Fatal(err)
	} else if held, err := disk.TryLock(log); !held {
		t.Fatal(err)
	}
	time.AfterFunc(50*time.Millisecond, func() {
		_, _ = log.WriteString("the report")
		_ = log.Close()
	})
	awaitLog(t.Context(), folder)
	if text, err := os.ReadFile(log.Name()); string(text) != "the report" {
		t.Errorf("the log has %q, %v", text, err)
	}
}
