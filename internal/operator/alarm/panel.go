package alarm

import (
	"fmt"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
)

// A panel is one task's rules.
type panel struct {
	onRows, onWindows []*checker
	watermarked       bool
}

func newPanel(checks []*check, out operator.Stream) *panel {
	p := &panel{watermarked: out.Watermarked}
	for _, c := range checks {
		k := &checker{
			check: c, condition: c.when.NewEvaluator(), project: expr.NewProjection(c.values),
			fired: batch.New(c.subject.Types()), alarms: batch.New(out.Schema.Types()),
		}
		if c.windows == nil {
			p.onRows = append(p.onRows, k)
		} else {
			k.aggregate, p.onWindows = c.windows.Implementations[0].New(), append(p.onWindows, k)
		}
	}
	return p
}

func (p *panel) Push(_ int, b *batch.Batch, out operator.Emitter) error {
	for _, k := range p.onRows {
		if err := k.judge(b, out); err != nil {
			return err
		}
	}
	for _, k := range p.onWindows {
		if err := k.aggregate.Push(0, b, judging{k, out}); err != nil {
			return err
		}
	}
	return nil
}

// Advance holds nothing back: an alarm has the time of its window's end, and no window that is still open can end before w.
func (p *panel) Advance(w int64, out operator.Emitter) (int64, error) {
	for _, k := range p.onWindows {
		if _, err := k.aggregate.Advance(w, judging{k, out}); err != nil {
			return 0, err
		}
	}
	return operator.Trusted(w, p.watermarked), nil
}

// A statefulPanel has rules with windows. Its state is their aggregates' tables, one after another.
type statefulPanel struct{ *panel }

func (p statefulPanel) StateBytes() (bytes int64) {
	for _, k := range p.onWindows {
		bytes += k.state().StateBytes()
	}
	return bytes
}

func (p statefulPanel) Save() (all []operator.Table, _ error) {
	for _, k := range p.onWindows {
		tables, err := k.state().Save()
		if err != nil {
			return nil, err
		}
		all = append(all, tables...)
	}
	return all, nil
}

func (p statefulPanel) Restore(w int64, tables []*batch.Batch) error {
	for _, k := range p.onWindows {
		own, err := k.state().Save() // which tells how many tables it has
		if err != nil {
			return err
		}
		if err := k.state().Restore(w, tables[:len(own)]); err != nil {
			return err
		}
		tables = tables[len(own):]
	}
	return nil
}

// A checker runs one check in one task.
type checker struct {
	*check
	aggregate operator.Operator // nil for a rule on rows
	condition *expr.Evaluator
	project   *expr.Projection

	rows          []int32
	fired, alarms *batch.Batch
	text          []byte
}

func (k *checker) state() operator.Stateful { return k.aggregate.(operator.Stateful) }

// judging takes an aggregate's complete windows to their checker.
type judging struct {
	checker *checker
	out     operator.Emitter
}

func (j judging) Emit(_ int, windows *batch.Batch) error { return j.checker.judge(windows, j.out) }

// judge emits an alarm for each of the subjects that fires.
func (k *checker) judge(subjects *batch.Batch, out operator.Emitter) error {
	values, err := k.firings(subjects)
	if err != nil {
		return diag.Within(err, diag.Pos{}, fmt.Sprintf("rule %q: ", k.name))
	} else if values == nil {
		return nil
	}
	copied := len(values.Columns) - len(k.labels)
	k.alarms.Reset()
	k.alarms.Rows = values.Rows
	for c, v := range values.Columns[:copied] {
		k.alarms.Columns[c].Append(v)
	}
	rule, severity, why := k.alarms.Columns[copied], k.alarms.Columns[copied+1], k.alarms.Columns[copied+2]
	for row := range values.Rows {
		rule.Strings, severity.Strings = append(rule.Strings, k.name), append(severity.Strings, k.severity)
		k.text = operator.AppendShown(k.text[:0], k.labels, values.Columns[copied:], row)
		why.Strings = append(why.Strings, string(k.text))
	}
	return out.Emit(operator.Main, k.alarms)
}

// firings returns the check's values for the subjects that fire, or nil if none does.
func (k *checker) firings(subjects *batch.Batch) (_ *batch.Batch, err error) {
	if k.rows, err = k.condition.Select(k.rows, subjects); err != nil || len(k.rows) == 0 {
		return nil, err
	}
	k.fired.Reset()
	k.fired.AppendRows(subjects, k.rows)
	return k.project.Eval(k.fired)
}
