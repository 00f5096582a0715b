package conform

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/weir/weir/internal/process"
)

// A survey measures precision by escaping edges. After each prefix of a case that fits and has a next event, it
// counts the activities that the net allows, and those of them that no case with that prefix takes.
type survey struct {
	*space
	ctx    context.Context
	player *player // nil for alignments
	// limit is for one search, and budget what is left for all.
	limit, budget int

	frontiers map[string]*frontier
	allowed   map[marking]set
	played    map[question]marking

	// offered and escaping are weighted by cases. leftOut has the variants with a prefix that passed a limit.
	offered, escaping int64
	leftOut           []process.Variant
	// open says that the net allowed every activity of its own after every prefix.
	open bool
}

// A frontier has every marking that a prefix may lead to, if no silent transition fires before it is needed.
// Many prefixes share one.
type frontier struct {
	// members are in order of the silent transitions fired, counted from the fewest.
	members []member
	next    map[label]*frontier
}

type member struct {
	marking marking
	silents int32
}

// A prefix is shared by some variants, which are in lexical order.
type prefix struct {
	variants []process.Variant
	length   int
	frontier *frontier
	// replayed is where token replay stands.
	replayed marking
}

func measurePrecision(ctx context.Context, m *model, variants []process.Variant, method Method, limit int) *survey {
	s := &survey{
		space: newSpace(m), ctx: ctx, limit: limit / 10, budget: 4 * limit, open: true,
		frontiers: map[string]*frontier{}, allowed: map[marking]set{}, played: map[question]marking{},
	}
	if method == Replay {
		s.player = newPlayer(m)
	}
	variants = slices.Clone(variants)
	slices.SortFunc(variants, func(a, b process.Variant) int { return slices.Compare(a.Steps, b.Steps) })
	start := s.number(m.initial)
	stack := []prefix{{variants, 0, s.frontier([]member{{start, 0}}), start}}
	for len(stack) > 0 && ctx.Err() == nil {
		stack = s.visit(stack[len(stack)-1], stack[:len(stack)-1])
	}
	return s
}

func (s *survey) precision() float64 { return 1 - float64(s.escaping)/float64(max(1, s.offered)) }

// visit counts a prefix, and adds to the stack those that are one event longer.
func (s *survey) visit(p prefix, stack []prefix) []prefix {
	allowed, ok := s.allowedAfter(p)
	if !ok {
		s.leftOut = append(s.leftOut, p.variants...)
		return stack
	}
	cases, taken := 0, 0
	for rest := p.variants; len(rest) > 0; {
		if len(rest[0].Steps) == p.length { // an empty case
			cases, rest = cases+rest[0].Count, rest[1:]
			continue
		}
		l, n := rest[0].Steps[p.length], 0
		for ; n < len(rest) && rest[n].Steps[p.length] == l; n++ {
			cases += rest[n].Count
		}
		if allowed.has(l) {
			taken++
		}
		longer := rest[:n]
		if rest = rest[n:]; len(longer[0].Steps) == p.length+1 {
			longer = longer[1:]
		}
		if len(longer) == 0 {
			continue
		}
		if next, ok := s.extend(p, l, longer); !ok {
			s.leftOut = append(s.leftOut, longer...)
		} else if len(next.frontier.members) > 0 {
			stack = append(stack, next)
		}
	}
	s.offered += int64(cases) * int64(allowed.size())
	s.escaping += int64(cases) * int64(allowed.size()-taken)
	if s.open && p.length > 0 {
		for l, bearers := range s.bearers {
			s.open = s.open && (bearers == nil || allowed.has(label(l)))
		}
	}
	return stack
}

func (s *survey) extend(p prefix, l label, variants []process.Variant) (_ prefix, ok bool) {
	p.variants, p.length = variants, p.length+1
	if s.player != nil && s.bearers[l] == nil {
		return p, true
	}
	next := p.frontier.next[l]
	if next == nil {
		members, ok := s.advance(p.frontier.members, l, false)
		if !ok {
			return p, false
		}
		next = s.frontier(members)
		p.frontier.next[l] = next
	}
	if p.frontier = next; s.player != nil && len(next.members) > 0 {
		if p.replayed = s.play(p.replayed, l); p.replayed < 0 {
			p.replayed = next.members[0].marking // the prefix fits, but not by the shortest paths
		}
	}
	return p, true
}

// play returns where token replay goes from a marking, or -1 if it lacks tokens.
func (s *survey) play(from marking, l label) marking {
	q := question{from: from, goal: l}
	to, ok := s.played[q]
	if !ok {
		copy(s.player.marking, s.unpack(from))
		if s.player.moves, to = s.player.moves[:0], -1; s.player.play(l) {
			to = s.number(s.player.marking)
		}
		s.played[q] = to
	}
	return to
}

// allowedAfter looks ahead from where token replay stands, or from the end of each of a prefix's best alignments.
func (s *survey) allowedAfter(p prefix) (_ set, ok bool) {
	if s.player != nil {
		return s.allowedAt(p.replayed)
	}
	all := newSet(len(s.names))
	for _, m := range p.frontier.members {
		if m.silents > 0 {
			break
		}
		allowed, ok := s.allowedAt(m.marking)
		if !ok {
			return nil, false
		}
		all.join(allowed)
	}
	return all, true
}

// allowedAt returns the labels that can fire next, after any silent transitions.
func (s *survey) allowedAt(m marking) (_ set, ok bool) {
	allowed, seen := s.allowed[m]
	if seen {
		return allowed, allowed != nil
	}
	allowed, whole := s.allowedNearby(m)
	if whole {
		s.allowed[m] = allowed
		return allowed, true
	}
	for l := range s.outlook(m).possible.except(allowed) {
		members, ok := s.advance([]member{{m, 0}}, l, true)
		if !ok {
			allowed = nil
			break
		} else if len(members) > 0 {
			allowed.add(l)
		}
	}
	s.allowed[m] = allowed
	return allowed, allowed != nil
}

// nearby is how many markings are looked at for all labels at once, before each label gets a search of its own.
const nearby = 8

// allowedNearby returns the labels that are enabled in the first few markings that silent transitions lead to, and
// whether there are no other such markings. That spares a net of many labels and few silent transitions most searches.
func (s *survey) allowedNearby(m marking) (allowed set, whole bool) {
	allowed, whole = newSet(len(s.names)), true
	met := []marking{m}
	for i := 0; i < len(met); i++ {
		if s.budget -= s.bulk; s.budget < 0 {
			return allowed, false
		}
		k := s.unpack(met[i])
		for t, l := range s.labels {
			switch {
			case k.lack(s.Transitions[t].In) > 0:
			case l != silent:
				allowed.add(l)
			case len(met) == nearby:
				whole = false
			default:
				if to := s.after(k, int32(t)); !slices.Contains(met, to) {
					met = append(met, to)
				}
			}
		}
	}
	return allowed, whole
}

// advance lists where silent transitions and then one with a label lead, the fewest first. It may stop at the first.
func (s *survey) advance(from []member, l label, first bool) (to []member, ok bool) {
	var open queue
	var met []member
	fewest, arrived := map[marking]int32{}, map[marking]bool{}
	offer := func(m member) {
		if n, seen := fewest[m.marking]; !seen || m.silents < n {
			open.push(entry{uint64(m.silents), int32(len(met))})
			fewest[m.marking], met = m.silents, append(met, m)
			s.budget -= s.bulk
		}
	}
	for _, m := range from {
		offer(m)
	}
	for len(open) > 0 {
		if len(met)*s.bulk > s.limit || s.budget < 0 || s.ctx.Err() != nil {
			return nil, false
		}
		m := met[open.pop()]
		if m.silents > fewest[m.marking] {
			continue
		}
		for _, step := range s.steps(question{from: m.marking, goal: l}) {
			if s.labels[step.transition] == silent {
				offer(member{step.to, m.silents + 1})
			} else if !arrived[step.to] {
				if arrived[step.to], to = true, append(to, member{step.to, m.silents}); first {
					return to, true
				}
			}
		}
	}
	return to, true
}

func (s *survey) frontier(members []member) *frontier {
	var key []byte
	for i := len(members) - 1; i >= 0; i-- {
		members[i].silents -= members[0].silents
		key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(members[i].marking)), uint64(members[i].silents))
	}
	f := s.frontiers[string(key)]
	if f == nil {
		f = &frontier{members, map[label]*frontier{}}
		s.frontiers[string(key)] = f
	}
	return f
}
