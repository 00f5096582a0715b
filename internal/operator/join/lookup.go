package join

import (
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/state"
)

// lookup stores all of the right input, and then matches each left row as it comes.
type lookup struct {
	*prober
	ready   bool
	waiting *state.Buffer // left rows that came before the right input ended
	padded  [2][]int32
}

func newLookup(m *matching) *lookup {
	return &lookup{prober: newProber(m), waiting: state.NewBuffer(m.in[Left].Schema)}
}

func (l *lookup) Push(input int, b *batch.Batch, out operator.Emitter) error {
	if input == Right {
		return l.stores[Right].add(b)
	}
	if !l.ready {
		l.waiting.Append(b)
		return nil
	}
	right, next := l.stores[Right].rows.Batch, int32(0)
	// skipTo pads the left rows before row, all of whose matches have been seen, if they had none.
	skipTo := func(row int32) {
		for ; next < row; next++ {
			l.padded[Left], l.padded[Right] = append(l.padded[Left], next), append(l.padded[Right], none)
		}
	}
	flush := func() error {
		pairs := l.padded
		l.padded = [2][]int32{pairs[Left][:0], pairs[Right][:0]}
		return l.emit(b, right, pairs, out)
	}
	err := l.probe(Left, b, func(pairs [2][]int32) error {
		if !l.outer {
			return l.emit(b, right, pairs, out)
		}
		for i, row := range pairs[Left] {
			skipTo(row)
			l.padded[Left], l.padded[Right], next = append(l.padded[Left], row), append(l.padded[Right], pairs[Right][i]), row+1
		}
		return flush()
	})
	if err != nil || !l.outer {
		return err
	}
	skipTo(int32(b.Rows))
	return flush()
}

func (l *lookup) EndInput(input int, out operator.Emitter) error {
	if input != Right {
		return nil
	}
	waiting := l.waiting.Batch
	l.ready = true
	l.waiting.Keep(nil)
	for from := 0; from < waiting.Rows; from += batch.Size {
		if err := l.Push(Left, waiting.Slice(from, min(from+batch.Size, waiting.Rows)), out); err != nil {
			return err
		}
	}
	return nil
}

func (l *lookup) Advance(w int64, _ operator.Emitter) (int64, error) {
	return operator.Trusted(w, l.ready), nil
}

func (l *lookup) StateBytes() int64 { return l.waiting.Bytes() + l.stores[Right].bytes() }

func (l *lookup) Save() ([]operator.Table, error) {
	tables := make([]operator.Table, 2)
	for side, rows := range []*state.Buffer{l.waiting, l.stores[Right].rows} {
		var err error
		if tables[side], err = rows.Save(batch.Sequence(nil, rows.Len()), l.keys[side]); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// Restore leaves it to EndInput to say again that the right input has ended.
func (l *lookup) Restore(_ int64, tables []*batch.Batch) error {
	l.waiting.Append(tables[Left])
	return l.stores[Right].add(tables[Right])
}
