package exact

// strongTrials is how many splits of a node are tried before one is kept.
const strongTrials = 2

// leastStageSteps is the shortest stage of the root's first climb.
const leastStageSteps = 20

// A tree searches below a node. It takes the open node of least bound, and plunges
// from it for as long as the better side stays competitive, since plans lie deep.
type tree struct {
	*solver
	trials   int
	frontier frontier
	// elsewhere is the least bound outside the tree, which ends once it has nothing competitive with that.
	elsewhere float64
	dives     bool // the first plunge goes to the bottom
	// proceed is called before each node is split, and ends the search by returning false.
	proceed func(*node) bool
}

// search leaves in the frontier the nodes that it did not close. The root must have been tightened, and is not changed.
func (t *tree) search(root *node) {
	for n := root; t.plunge(n) && t.frontier.holdsBelow(t.cutoff()) && t.competitive(t.frontier.next()); {
		n, t.dives = t.frontier.pop(), false
	}
}

// plunge follows the better side from n. It reports whether to go on.
func (t *tree) plunge(n *node) bool {
	for n != nil && n.bound < t.cutoff() {
		if t.cancelled() || !t.proceed(n) {
			t.frontier.push(n)
			return false
		}
		sides := t.brancher.branch(n, t.trials)
		better, worse := sides[0], sides[1]
		if better == nil || worse != nil && worse.bound < better.bound {
			better, worse = worse, better
		}
		if worse != nil {
			t.frontier.push(worse)
		}
		if n = better; n != nil && !t.dives && !t.competitive(n) {
			t.frontier.push(n)
			break
		}
	}
	return true
}

func (t *tree) competitive(n *node) bool {
	least := min(t.frontier.leastBound(), t.elsewhere)
	return n.bound <= least || n.bound-least <= 0.25*min(t.cutoff()-least, 0.1*n.bound)
}

// climbRoot carries the root's first climb on for about some work, and returns how many of its steps are left.
// It leaves the tighter root in the frontier, unless that is closed. The given one is not changed.
func (t *tree) climbRoot(root *node, steps int, work int64) (left int) {
	n := root.child()
	n.depth = 0
	if !t.propagate(n) {
		return 0
	}
	stage := max(leastStageSteps, int(work/t.size))
	if root.blend != nil {
		stage *= 3 // the first is short, so that a scout can start
	}
	if left = steps - stage; left < leastStageSteps {
		stage, left = steps, 0
	}
	if !t.climb.ascend(stage) || !t.narrow() {
		return 0
	}
	if left == 0 {
		if t.nodes++; !t.cancelled() && !t.refine(n) {
			return 0
		}
	}
	t.frontier.push(n)
	return left
}
