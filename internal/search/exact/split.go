package exact

import "slices"

// A split divides a node in two. Most ask a question of the option that covers
// one operator: side 0 keeps the options that answer yes, and side 1 the others.
type split struct {
	question
	other     int32   // a second target, for nearerTo
	threshold float64 // for narrowerThan and ceilingBelow
	// moved is, by side, how much of the parent's blend that side rules out.
	moved [2]float64
	// stake is a guess at how much it matters, as a multiple of a typical operator's cost. It ranks the splits
	// that have no history. 0 stands for 1.
	stake float64
	score float64
}

// A question identifies similar splits, whose gains predict each other.
type question struct {
	kind    splitKind
	subject int32 // an operator, or a ceiling for ceilingBelow
	value   int32 // a target or an option, for the kinds that need one
}

type splitKind int32

const (
	onTarget     splitKind = iota // is it on this target?
	nearerTo                      // is it nearer to this target than to the other?
	endsOption                    // is it the last operator of its option?
	narrowerThan                  // is its parallelism at most the threshold?
	sameVariant                   // does it treat its data as this option does?
	isOption                      // is it this very option?
	ceilingBelow                  // is the ceiling at most the threshold?
	withoutPush                   // does this target go without the operator's push?
	splitKinds
)

// side returns the side that keeps an option which covers the subject.
// It is for the kinds up to isOption.
func (sp *space) side(s *split, option int32) int {
	c, yes := &sp.choices[option], false
	switch s.kind {
	case onTarget:
		yes = c.target == s.value
	case nearerTo:
		yes = sp.Fabric.From(s.value)[c.target].DelayMs < sp.Fabric.From(s.other)[c.target].DelayMs
	case endsOption:
		yes = c.last == s.subject
	case narrowerThan:
		yes = float64(sp.Options[option].Parallelism) <= s.threshold
	case sameVariant:
		yes = sp.variantOf(option) == sp.variantOf(s.value)
	case isOption:
		yes = option == s.value
	}
	if yes {
		return 0
	}
	return 1
}

// A variant is what sets implementations of an operator apart, besides their size.
type variant struct {
	emits                          int32
	inexact, draws, pulls, accepts bool
}

func (sp *space) variantOf(i int32) variant {
	option := &sp.Options[i]
	v := variant{emits: option.Emits, inexact: option.Error > 0, draws: len(sp.choices[i].draws) > 0}
	for _, intake := range option.Intakes {
		v.pulls, v.accepts = v.pulls || intake.Pull, v.accepts || intake.Form != 0
	}
	return v
}

func (sp *space) covers(option, operator int32) bool {
	c := &sp.choices[option]
	return c.last == operator || c.last > operator && slices.Contains(sp.Covers[c.cover].Operators, operator)
}

// apply returns one side of a node.
func (sp *space) apply(s *split, side int, parent *node) *node {
	n := parent.child()
	switch {
	case s.kind == withoutPush && side == 0:
		n.options = slices.DeleteFunc(n.options, func(i int32) bool { return sp.takes(i, push{s.subject, s.value}) })
	case s.kind == withoutPush:
		n.pushes = append(slices.Clip(n.pushes), push{s.subject, s.value})
	case s.kind != ceilingBelow:
		n.options = slices.DeleteFunc(n.options, func(i int32) bool { return sp.covers(i, s.subject) && sp.side(s, i) != side })
	case side == 0:
		n.intervals[s.subject].high = s.threshold
	case s.subject < sharedCeilings:
		n.intervals[s.subject].low = s.threshold
	default:
		n.intervals[s.subject].low = sp.nextLoad(n, s.subject, s.threshold)
	}
	return n
}

// nextLoad returns the least load on a ceiling above a threshold, or +Inf.
// A shared resource's use is always some option's load.
func (sp *space) nextLoad(n *node, ceiling int32, threshold float64) float64 {
	next := infinity()
	for _, i := range n.options {
		for _, l := range sp.choices[i].loads {
			if l.ceiling == ceiling && l.amount > threshold {
				lower(&next, l.amount)
			}
		}
	}
	return next
}
