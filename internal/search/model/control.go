package model

// A Control is how an algorithm is steered while it runs.
type Control struct {
	// Stopped says that the algorithm must return what it has. It is cheap, any goroutine may
	// call it, and it blocks while the search is paused. Once true, it stays true.
	Stopped func() bool
	// Report tells of a better plan or bound. One goroutine at a time may call it.
	Report func(Outcome)
	// Workers is the most goroutines to keep busy, at least 1.
	Workers int
	// MemoryBytes is the most that the algorithm may hold, besides the model.
	MemoryBytes int64
	// MostWork is the work after which the default search stops; 0 for no limit.
	MostWork int64
	// Hasty lets the search of a vast network settle for the best plan on its most promising targets.
	Hasty bool
	// Start is a plan to beat, or nil. It may break limits.
	Start Plan
}
