//go:build unix

package hardware

import (
	"syscall"
	"time"
)

// Used returns the processor time that this process has had, or 0 if that is unknown.
func Used() time.Duration {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return 0
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
