package batch

import "time"

// A Pace sizes the batches of an input. With the zero value they have a few thousand rows or, on a live stream, whatever has arrived.
type Pace struct {
	// MostRows, if set, is about the most that a batch holds.
	MostRows int
	// Wait is the least time between a live stream's batches, unless one fills up. So no row
	// waits longer, and one that follows a pause does not wait.
	Wait time.Duration
}
