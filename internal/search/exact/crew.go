package exact

// A crew runs jobs on several goroutines and hands back their results in the order that they were given.
// A job sees only what it was given, so the search takes the same course on any number of cores.
type crew struct {
	hire    func() *solver
	workers int // the most goroutines; with 1, a job runs when its result is due

	own     *solver // for the jobs that run on the caller's goroutine
	pending []*job
	queue   chan *job
	hired   int
}

// A job is a piece of the search. Its run may use any solver and must leave shared state alone.
// Its finish runs on the crew's goroutine.
type job struct {
	run    func(*solver)
	finish func()
	done   chan struct{} // nil unless it was queued
}

// mostPending bounds the jobs under way, and so the cores that can help.
const mostPending = 64

// give adds a job. It is queued only once it has company, which spares short searches the goroutines.
func (c *crew) give(j *job) {
	if c.pending = append(c.pending, j); c.workers == 1 || len(c.pending) == 1 && c.queue == nil {
		return
	}
	if c.queue == nil {
		c.queue = make(chan *job, mostPending)
	}
	for _, j := range c.pending {
		if j.done == nil {
			j.done = make(chan struct{})
			c.queue <- j
		}
	}
	for ; c.hired < min(c.workers, len(c.pending)); c.hired++ {
		go c.work(c.own)
		c.own = nil
	}
}

func (c *crew) work(s *solver) {
	if s == nil {
		s = c.hire()
	}
	for j := range c.queue {
		j.run(s)
		close(j.done)
	}
}

// collect finishes the oldest job.
func (c *crew) collect() {
	j := c.pending[0]
	if c.pending = c.pending[1:]; j.done == nil {
		j.run(c.own)
	} else {
		<-j.done
	}
	j.finish()
}

// dismiss waits for the jobs under way, drops their results, and ends the goroutines.
func (c *crew) dismiss() {
	if c.queue != nil {
		close(c.queue)
		for _, j := range c.pending {
			<-j.done
		}
	}
}
