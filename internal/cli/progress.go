package cli

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/optimizer"
)

// A watcher shows a search's progress, once it has taken long enough to wonder about. A nil one shows nothing.
type watcher struct {
	latest atomic.Pointer[optimizer.Progress]
	halt   func()
}

// watch returns a watcher if standard error is a terminal.
func (c *console) watch() *watcher {
	if !isTerminal(c.stderr) {
		return nil
	}
	w, started, halted := &watcher{}, time.Now(), make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		for ticks := time.Tick(250 * time.Millisecond); ; {
			select {
			case <-halted:
				c.progress("")
				return
			case <-ticks:
				if p := w.latest.Load(); p != nil {
					c.progress(draw.Searching(*p, time.Since(started)))
				}
			}
		}
	})
	w.halt = sync.OnceFunc(func() {
		close(halted)
		showing.Wait()
	})
	return w
}

func (w *watcher) tell(p optimizer.Progress) {
	if w != nil {
		w.latest.Store(&p)
	}
}

// stop removes the progress line for good.
func (w *watcher) stop() {
	if w != nil {
		w.halt()
	}
}
