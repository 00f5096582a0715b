package shared

import (
	"cmp"
	"flag"
	"fmt"
	"testing"
)

// Cases defines a flag for how many random cases a long test tries. Unless it is given they are as many as usual, or fewer
// under -short, which is how the race detector runs them.
func Cases(name string, usual, short uint64, usage string) func() uint64 {
	given := flag.Uint64(name, 0, fmt.Sprintf("%s (default %d)", usage, usual))
	return func() uint64 {
		if testing.Short() {
			return cmp.Or(*given, short)
		}
		return cmp.Or(*given, usual)
	}
}

// Long skips a test under -short. It is for one that the race detector would slow by many seconds and learn nothing from,
// because it starts no goroutine, or only those that shorter tests start too.
func Long(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it is long")
	}
}
