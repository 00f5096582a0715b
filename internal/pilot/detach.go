package pilot

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/weir/weir/internal/disk"
	"github.com/weir/weir/internal/platform"
)

// DetachedVariable tells a process that [Detach] started it, and the name of its deployment.
const DetachedVariable = "WEIR_INTERNAL_DETACHED_AS"

// Detach runs this program with args in a process of its own, which is to start the deployment of that name. It returns once
// that has started or the process has ended, with its exit code if so. Meanwhile it copies the process's log to log.
func Detach(ctx context.Context, home, name string, args []string, stdin io.Reader, log io.Writer) (code int, err error) {
	folder := Folder(home, name)
	child, err := spawn(folder, name, args, stdin)
	if err != nil {
		return 0, errors.Join(err, os.RemoveAll(folder))
	}
	written, err := os.Open(filepath.Join(folder, LogFile))
	if err != nil {
		return 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	defer context.AfterFunc(ctx, func() { _ = child.Process.Signal(os.Interrupt) })() // which makes it remove what it has started
	for over := false; ; _ = platform.Pause(context.Background()) {
		select {
		case <-ended:
			over = true
		default:
		}
		record, _ := Read(home, name)
		_, _ = io.Copy(log, written)
		if !over && (record.Started.IsZero() || ctx.Err() != nil) {
			continue
		}
		if _ = written.Close(); record.Started.IsZero() && record.State != Unattended {
			_ = os.RemoveAll(folder) // it has said all that there is
		}
		if over && !child.ProcessState.Success() {
			return max(1, child.ProcessState.ExitCode()), nil
		}
		return 0, nil
	}
}

func spawn(folder, name string, args []string, stdin io.Reader) (*exec.Cmd, error) {
	program, err := os.Executable()
	if err = cmp.Or(err, disk.MakeFolder(folder)); err != nil {
		return nil, err
	}
	child := exec.Command(program, args...)
	child.Stdin, child.Env, child.SysProcAttr = stdin, append(os.Environ(), DetachedVariable+"="+name), detached()
	for file, stream := range map[string]*io.Writer{LogFile: &child.Stderr, OutputFile: &child.Stdout} {
		f, err := os.Create(filepath.Join(folder, file))
		if err != nil {
			return nil, err
		}
		defer f.Close()
		_, _ = disk.TryLock(f) // which the child inherits, for awaitLog
		*stream = f
	}
	return child, child.Start()
}

// logPatience is how long a process that has let go of its deployment gets to write its report.
const logPatience = 10 * time.Second

// awaitLog returns once the detached process of a folder, if there is one, has ended and so finished its log.
func awaitLog(ctx context.Context, folder string) {
	log, err := os.Open(filepath.Join(folder, LogFile))
	if err != nil {
		return
	}
	defer log.Close()
	ctx, cancel := context.WithTimeout(ctx, logPatience)
	defer cancel()
	for ; err == nil; err = platform.Pause(ctx) {
		if ended, err := disk.TryShare(log); ended || err != nil {
			return
		}
	}
}
