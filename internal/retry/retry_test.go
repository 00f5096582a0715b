package retry_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/internal/retry"
)

func TestWhenTriesBegin(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		policy retry.Policy
		life   time.Duration // of the context
		want   []int         // in seconds; the loop ends with the last, unless the context does
		ends   int
	}{
		"so many times":          {retry.Every(2 * s).Times(3), time.Hour, []int{0, 2, 4}, 4},
		"once":                   {retry.Every(s).Times(1), time.Hour, []int{0}, 0},
		"doubling up to a limit": {retry.Backoff(s, 5*s).Times(6), time.Hour, []int{0, 1, 3, 7, 12, 17}, 17},
		"another growth":         {retry.Backoff(s, time.Hour).Growth(3).Times(4), time.Hour, []int{0, 1, 4, 13}, 13},
		"no pause in vain":       {retry.Backoff(s, time.Hour).Within(10 * s), time.Hour, []int{0, 1, 3, 7}, 7},
		"a limit that is past":   {retry.Every(s).Within(-s), time.Hour, []int{0}, 0},
		"the context ends":       {retry.Every(2 * s), 5 * s, []int{0, 2, 4}, 5},
		"the context has ended":  {retry.Every(0), 0, []int{0}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), c.life)
				defer cancel()
				var got []int
				began := time.Now()
				for try := range c.policy.Tries(ctx) {
					if got = append(got, int(time.Since(began)/s)); try != len(got) {
						t.Fatalf("try %d is numbered %d", len(got), try)
					}
				}
				if ended := int(time.Since(began) / s); !slices.Equal(got, c.want) || ended != c.ends {
					t.Errorf("tries at %v and the end at %d, want %v and %d", got, ended, c.want, c.ends)
				}
			})
		})
	}
}

func TestJitterOnlyShortensAPause(t *testing.T) {
	policy, seen := retry.Backoff(time.Millisecond, time.Second).Jitter(0.5), map[time.Duration]bool{}
	for range 100 {
		pause := policy.Pause(math.MaxInt) // where doubling has long overflowed
		if seen[pause] = true; pause < time.Second/2 || pause > time.Second {
			t.Fatalf("a pause of %v", pause)
		}
	}
	if len(seen) < 2 {
		t.Errorf("every pause is %v", seen)
	}
}

func TestSleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		began := time.Now()
		if err := retry.Sleep(ctx, time.Second); err != nil || time.Since(began) != time.Second {
			t.Errorf("a short sleep took %v: %v", time.Since(began), err)
		}
		if err := retry.Sleep(ctx, time.Hour); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) != time.Minute {
			t.Errorf("a long sleep ended after %v: %v", time.Since(began), err)
		}
	})
}
