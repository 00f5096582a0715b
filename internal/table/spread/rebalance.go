package spread

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/table/balance"
	"github.com/weir/weir/internal/table/hot"
	"github.com/weir/weir/internal/table/provider"
)

// A Proposal is what would restore a tier's balance. Its JSON is what weir table nodes balance prints.
type Proposal struct {
	Version int `json:"version"`
	// Fits reports that it keeps every node within its limits. Why says what is wrong if it does not, or does not balance them.
	Fits     bool   `json:"fits"`
	Balanced bool   `json:"balanced"`
	Why      string `json:"why,omitempty"`
	// Splits and Merges have the keys where regions would start, and would no longer.
	Splits []string       `json:"splits"`
	Moves  []ProposedMove `json:"moves"`
	Merges []string       `json:"merges"`
	// LeastMoves is a lower bound.
	LeastMoves int            `json:"min_moves"`
	Nodes      []ProposedNode `json:"nodes"`

	splits, merges []hot.Bound
	// grow reports that it does not fit, and that more nodes would help.
	grow bool
}

// A ProposedMove is of some neighbouring regions.
type ProposedMove struct {
	Range string `json:"range"`
	From  string `json:"from"`
	To    string `json:"to"`
	Use
	span span
}

// A ProposedNode is a node before and after.
type ProposedNode struct {
	Name       string `json:"name"`
	Overloaded bool   `json:"overloaded"`
	Before     Use    `json:"before"`
	After      Use    `json:"after"`
	// Down says why it could not be asked, and so was left as it is.
	Down string `json:"down,omitempty"`
}

// NoRoom is the error of rows that do not fit the nodes.
type NoRoom struct{ Why string }

func (e *NoRoom) Error() string { return e.Why }

// Propose changes nothing. A tolerance of 0 is the default.
func (s *Survey) Propose(ctx context.Context, tolerance float64) *Proposal {
	t, found := s.tier, balance.Propose(ctx, s.problem(tolerance))
	if found.Overfills {
		found = balance.Proposal{Overloaded: found.Overloaded, Grow: true, Why: "the rows would fit, but on the way some node would be over its size; raise that for a while, or add a node"}
	}
	p := &Proposal{Version: 1, grow: found.Grow, Fits: found.Fits, Balanced: found.Balanced, Why: found.Why, LeastMoves: found.Least, Splits: []string{}, Moves: []ProposedMove{}, Merges: []string{}}
	for i, n := range s.Nodes {
		p.Nodes = append(p.Nodes, ProposedNode{n.Name, slices.Contains(found.Overloaded, i), n.Use, n.Use, n.Down})
	}
	for _, cut := range found.Splits {
		key := s.Regions[cut.Region].pieces[cut.Piece].key
		p.splits, p.Splits = append(p.splits, key), append(p.Splits, t.Text(key))
	}
	for _, m := range found.Moves {
		r, source := s.Regions[m.Region], s.layout.place(s.layout.regions[m.Region].node)
		next := ProposedMove{From: r.Node, To: s.Nodes[m.Node].Name, span: span{r.pieces[m.From].key, s.layout.regions.span(m.Region).high}}
		if m.To < len(r.pieces) {
			next.span.high = r.pieces[m.To].key
		}
		for _, piece := range r.pieces[m.From:m.To] {
			next.add(piece.Use)
		}
		p.Nodes[m.Node].After.add(next.Use)
		p.Nodes[source].After.add(Use{-next.Rows, -next.Bytes, -next.RowsPerSec})
		if n := len(p.Moves); n > 0 && p.Moves[n-1].From == next.From && p.Moves[n-1].To == next.To && p.Moves[n-1].span.high == next.span.low && next.span.low != "" {
			next.span.low = p.Moves[n-1].span.low
			next.add(p.Moves[n-1].Use)
			p.Moves = p.Moves[:n-1]
		}
		next.Range = t.words(next.span)
		p.Moves = append(p.Moves, next)
	}
	for _, i := range found.Merges {
		key := s.layout.regions[i].low
		p.merges, p.Merges = append(p.merges, key), append(p.Merges, t.Text(key))
	}
	return p
}

func (k *Keeper) apply(ctx context.Context, p *Proposal) error {
	for _, key := range p.merges {
		if err := k.Merge(ctx, key); err != nil {
			return err
		}
	}
	for _, key := range p.splits {
		if err := k.Split(ctx, key); err != nil {
			return err
		}
	}
	for _, m := range p.Moves {
		to, err := k.named(m.To)
		if err == nil {
			err = k.move(ctx, m.span, to)
		}
		if err != nil {
			return err
		}
	}
	for _, n := range k.nodes {
		if n.Draining && !slices.ContainsFunc(k.regions, func(r region) bool { return r.node == n.ID }) {
			if err := k.remove(ctx, n); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *Keeper) survey(ctx context.Context) (*Survey, error) {
	if err := k.needNodes(); err != nil {
		return nil, err
	}
	return k.tier.survey(ctx, k.router)
}

// Balance carries a proposal out, and returns it. With a provider, it first asks for a node if nothing fits,
// and gives one back if all is well without it. It does one of those at most, so that the next survey can judge the effect.
func (k *Keeper) Balance(ctx context.Context, tolerance float64) (*Proposal, error) {
	s, err := k.survey(ctx)
	if err != nil {
		return nil, err
	}
	p, lender := s.Propose(ctx, tolerance), k.options.Provider
	settled := !slices.ContainsFunc(s.Nodes, func(n NodeState) bool { return n.Down != "" })
	var refusal error
	switch {
	case lender == nil || !settled:
	case p.grow:
		k.tell("Asking for a node, since %s.", p.Why)
		if refusal = k.borrow(ctx); refusal == nil {
			if s, err = k.survey(ctx); err != nil {
				return nil, err
			}
			p = s.Propose(ctx, tolerance)
		}
	case p.Fits && !slices.ContainsFunc(k.nodes, func(n Node) bool { return n.Draining }):
		if name, err := k.spare(ctx, s, tolerance); err != nil {
			return p, err
		} else if name != "" {
			k.tell("The other nodes have room to spare without %s.", name)
			return k.Drain(ctx, name, tolerance)
		}
	}
	return p, errors.Join(refusal, k.apply(ctx, p))
}

func (k *Keeper) lent() (have []provider.Node) {
	for _, n := range k.nodes {
		have = append(have, provider.Node{Name: n.Name, Address: string(n.Address)})
	}
	return have
}

// borrow adds a provider's node, with the limits of the latest.
func (k *Keeper) borrow(ctx context.Context) error {
	n, err := k.options.Provider.Acquire(ctx, k.tier.Table, k.lent())
	if err != nil {
		return err
	} else if _, err := k.named(n.Name); err == nil {
		return fmt.Errorf("the provider offered %q, which is a node already", n.Name)
	}
	return k.Add(ctx, Node{Name: n.Name, Address: hot.Postgres(n.Address), Limits: k.nodes[len(k.nodes)-1].Limits, Provided: true})
}

// spare names a node that was lent and could be given back, if there is one.
func (k *Keeper) spare(ctx context.Context, s *Survey, tolerance float64) (string, error) {
	var names []string
	for i, n := range slices.Backward(s.Nodes) {
		if n.Provided && balance.Spare(ctx, s.problem(tolerance), i) {
			names = append(names, n.Name)
		}
	}
	if names == nil {
		return "", nil
	}
	releasable, err := k.options.Provider.Releasable(ctx, k.tier.Table, k.lent())
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(releasable, name) }); i >= 0 {
		return names[i], nil
	}
	return "", err
}

// Drain moves a node's regions to the others, and removes it. It refuses with [NoRoom], and changes nothing, if they would not fit there.
func (k *Keeper) Drain(ctx context.Context, name string, tolerance float64) (*Proposal, error) {
	s, err := k.survey(ctx)
	if err != nil {
		return nil, err
	}
	n, err := k.named(name)
	if err != nil {
		return nil, err
	}
	state := &s.Nodes[k.place(n.ID)]
	if state.Down != "" && state.Regions > 0 {
		return nil, fmt.Errorf("%s; its rows are nowhere else, so bring it back, or give its standby's address to weir table nodes add", state.Down)
	} else if n.Provided && k.options.Provider != nil {
		if releasable, err := k.options.Provider.Releasable(ctx, k.tier.Table, k.lent()); err != nil {
			return nil, err
		} else if !slices.Contains(releasable, name) {
			return nil, mistake("the provider cannot take %q back now, only %q", name, releasable)
		}
	}
	state.Draining, n.Draining = true, true
	p := s.Propose(ctx, tolerance)
	if state.Regions == 0 {
		p.splits, p.merges, p.Splits, p.Merges, p.Moves = nil, nil, p.Splits[:0], p.Merges[:0], p.Moves[:0]
		for i := range p.Nodes {
			p.Nodes[i].After = p.Nodes[i].Before
		}
	}
	if !p.Fits && state.Regions > 0 {
		return p, &NoRoom{fmt.Sprintf("its node %q cannot be released: %s", name, p.Why)}
	} else if err := errors.Join(k.router.run(ctx, k.saving(n)), k.refresh(ctx)); err != nil {
		return nil, err
	}
	return p, k.apply(ctx, p)
}
