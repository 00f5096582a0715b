package join

import (
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
)

// none is the right row of a left row that matched nothing.
const none = -1

// A prober finds the stored rows that match a batch, and builds the output.
type prober struct {
	*matching
	stores   [2]*store
	residual *expr.Evaluator

	ids, passed []int32
	pairs       [2][]int32 // rows, by side
	built       *batch.Batch
}

func newProber(m *matching) *prober {
	p := &prober{matching: m, stores: [2]*store{newStore(m, Left), newStore(m, Right)}, built: batch.New(m.pair.Types())}
	if m.residual != nil {
		p.residual = m.residual.NewEvaluator()
	}
	return p
}

// probe matches b, from the given side, with the other side's store. It passes the
// pairs to found a batch at a time, in the order of b's rows.
func (p *prober) probe(side int, b *batch.Batch, found func(pairs [2][]int32) error) error {
	own, other := p.stores[side], p.stores[1-side]
	keys, err := own.keys.Eval(b)
	if err != nil {
		return err
	}
	p.ids = other.index.Find(p.ids, keys)
	own.excludeNulls(p.ids, b, keys)
	var sources [2]*batch.Batch
	sources[side], sources[1-side] = b, other.rows.Batch
	for row, id := range p.ids {
		if id < 0 {
			continue
		}
		matches := other.lists[id].entries
		if p.band != nil {
			matches = other.lists[id].between(p.band.reach(side, own.at(b, row)))
		}
		for _, match := range matches {
			p.pairs[side], p.pairs[1-side] = append(p.pairs[side], int32(row)), append(p.pairs[1-side], match.row)
			if len(p.pairs[side]) == batch.Size {
				if err := p.settle(sources, found); err != nil {
					return err
				}
			}
		}
	}
	return p.settle(sources, found)
}

// settle hands over the gathered pairs that meet the rest of the condition.
func (p *prober) settle(sources [2]*batch.Batch, found func(pairs [2][]int32) error) (err error) {
	pairs := p.pairs
	p.pairs = [2][]int32{pairs[Left][:0], pairs[Right][:0]}
	if p.residual != nil {
		if p.passed, err = p.residual.Select(p.passed, p.build(sources, pairs, operator.Span(0, len(p.pair)))); err != nil {
			return err
		}
		for side, rows := range pairs {
			for i, at := range p.passed {
				rows[i] = rows[at]
			}
			pairs[side] = rows[:len(p.passed)]
		}
	}
	return found(pairs)
}

// build returns the given columns of the pairs.
func (p *prober) build(sources [2]*batch.Batch, pairs [2][]int32, columns []int) *batch.Batch {
	p.built.Reset()
	p.built.Rows = len(pairs[Left])
	width := len(sources[Left].Columns)
	for _, c := range columns {
		if c < width {
			p.built.Columns[c].AppendRows(sources[Left].Columns[c], pairs[Left])
		} else {
			appendOrNull(p.built.Columns[c], sources[Right].Columns[c-width], pairs[Right])
		}
	}
	return p.built.Pick(columns)
}

func appendOrNull(dst, src *batch.Vector, rows []int32) {
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && (rows[n] == none) == (rows[0] == none) {
			n++
		}
		if rows[0] == none {
			dst.AppendNulls(n)
		} else {
			dst.AppendRows(src, rows[:n])
		}
		rows = rows[n:]
	}
}

func (p *prober) emit(left, right *batch.Batch, pairs [2][]int32, out operator.Emitter) error {
	return operator.EmitAll(out, p.build([2]*batch.Batch{left, right}, pairs, p.kept))
}
