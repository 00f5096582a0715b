package operator

import (
	"fmt"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/unit"
)

// The columns that a window adds.
const (
	WindowStart = "window_start"
	WindowEnd   = "window_end"
)

// MostOverlap is how many sliding windows a row may fall in.
const MostOverlap = 100_000

// A TimeWindow cuts event time into windows of one size, aligned to the Unix epoch.
// Each includes its start and not its end.
type TimeWindow struct {
	Size  unit.Duration `json:"size,omitempty" above:"0" doc:"The length of each window."`
	Slide unit.Duration `json:"slide,omitempty" above:"0" doc:"How often a window starts. By default, when the last one ends."`
	Time  *syntax.Expr  `json:"time,omitempty" doc:"The time column. By default, the event time."`
	At    document.Where
}

// Bind checks the window, and returns it with its time column named.
func (w TimeWindow) Bind(in Stream) (explicit TimeWindow, column int, err error) {
	var errs diag.List
	switch micro := unit.Duration(time.Microsecond); {
	case w.Size <= 0:
		errs.Addf(w.At.Of("size"), "a window needs a size above zero, as in {size: 1m}")
	case w.Size%micro != 0 || w.Slide%micro != 0:
		errs.Addf(w.At.Of("size"), "a window's size and slide must be whole microseconds")
	case w.Slide > w.Size:
		errs.Addf(w.At.Of("slide"), "a slide of %s with a size of %s would leave rows in no window; are the two swapped?", w.Slide, w.Size)
	case w.Slide > 0 && w.Size/w.Slide > MostOverlap:
		errs.Addf(w.At.Of("slide"), "each row would fall in %d windows, and the limit is %d; use a longer slide", w.Size/w.Slide, MostOverlap)
	}
	column, err = in.BindTime(w.Time, w.At.Pos)
	if errs.Add(err); errs.Len() > 0 {
		return w, 0, errs.Err()
	}
	w.Time = syntax.Ref(in.Schema[column].Name)
	return w, column, nil
}

// Grid returns the window's arithmetic.
func (w TimeWindow) Grid() Grid {
	if w.Slide == 0 {
		return Grid{Size: w.Size.Micros(), Slide: w.Size.Micros()}
	}
	return Grid{Size: w.Size.Micros(), Slide: w.Slide.Micros()}
}

func (w TimeWindow) String() string {
	text := w.Size.String()
	if w.Slide != 0 && w.Slide != w.Size {
		text += " every " + w.Slide.String()
	}
	if w.Time != nil {
		text += " of " + w.Time.String()
	}
	return text
}

// A Grid is the windows [k·Slide, k·Slide+Size) for every whole k, in microseconds.
type Grid struct{ Size, Slide int64 }

// Floor rounds t down to a multiple of step.
func Floor(t, step int64) int64 {
	rest := t % step
	if rest < 0 {
		rest += step
	}
	return t - rest
}

// First returns the start of the earliest window that holds t. For a watermark,
// that is the earliest window still open.
func (g Grid) First(t int64) int64 {
	if t = Shift(t, -g.Size); t == End || t < Dawn+g.Slide {
		return t
	}
	return Floor(t, g.Slide) + g.Slide
}

// Pane returns the longest span that no window's edge falls inside.
func (g Grid) Pane() int64 {
	a, b := g.Size, g.Slide
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// TimesOf returns a time column's values. A row with no time has no place among the others, so that is an error.
func TimesOf(v *batch.Vector, name string) ([]int64, error) {
	for _, null := range v.Nulls {
		if null {
			hint := fmt.Sprintf("%s IS NOT NULL", syntax.QuoteName(name))
			return nil, diag.Errorf(diag.Pos{}, "a row has no %s, so it fits in no window; keep only the rows where %s", name, hint)
		}
	}
	return v.Ints, nil
}
