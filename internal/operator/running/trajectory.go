package running

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/unit"
)

// Trajectory keeps the positions that could not have been deduced.
type Trajectory struct {
	By     []*syntax.Expr `json:"by,omitempty" doc:"What identifies a track. By default there is one."`
	Lat    *syntax.Expr   `json:"lat" doc:"The latitude, in degrees."`
	Lon    *syntax.Expr   `json:"lon" doc:"The longitude, in degrees."`
	Error  unit.Distance  `json:"error" above:"0" doc:"How far a row that is dropped may lie from where it was expected."`
	Forget unit.Duration  `json:"forget,omitempty" above:"0" doc:"After how long without a row, in event time, a track begins afresh. By default, never."`
	At     document.Where
}

// Kind describes the operator.
func (*Trajectory) Kind() operator.Kind {
	return operator.Kind{
		Name: "trajectory", LeastInputs: 1, MostInputs: 1, SameColumns: true, Example: `{name: route, type: trajectory, input: ais, by: [mmsi], lat: lat, lon: lon, error: 100m}`,
		Summary: "Drops each position that lies where the last two that were kept would lead, at an even pace in latitude and longitude. A row with no valid position is kept, and not counted.",
	}
}

func (t *Trajectory) String() string {
	return fmt.Sprintf("%s, %s%s within %v%s", t.Lat, t.Lon, operator.Clause("by", t.By), t.Error, forgetting(t.Forget))
}

// Reads lists all that it computes from its input, but for the event time.
func (t *Trajectory) Reads() []*syntax.Expr { return append([]*syntax.Expr{t.Lat, t.Lon}, t.By...) }

// Bind finds the position and the time.
func (t *Trajectory) Bind(inputs []operator.Input) (*operator.Step, error) {
	var errs diag.List
	var err error
	w := walk[*course]{in: inputs[0].Stream, fresh: func() *course { return new(course) }, until: idle(t.Forget.Micros()), reads: make([]*expr.Expr, 2)}
	for i, coordinate := range t.Reads()[:2] {
		w.reads[i], err = operator.BindAs(coordinate, w.in.Schema, batch.Float.Type())
		errs.Add(err)
	}
	w.keys, err = operator.BindAll(t.By, w.in.Schema)
	errs.Add(err)
	errs.Add(w.bindTime(true, t.At.Pos))
	w.visit = func(s *stride[*course], from, to int) {
		lats, lons := s.values[0], s.values[1]
		for row := from; row < to; row++ {
			lat, lon := lats.Floats[row], lons.Floats[row]
			if valid := !lats.IsNull(row) && !lons.IsNull(row) && math.Abs(lat) <= 90 && math.Abs(lon) <= 180; !valid || s.memories[row].strays(s.times[row], lat, lon, float64(t.Error)) {
				s.kept = append(s.kept, int32(row))
			}
		}
	}
	step := operator.NewStep(w.in, w.implementation(""))
	step.Growth = operator.Growth{Span: t.Forget.Micros()}
	return step, errs.Err()
}

// A course is the last position that was kept, and the degrees a microsecond that led to it.
type course struct {
	Begun                 bool
	At                    int64
	Lat, Lon, North, East float64
}

// strays reports whether a position is to be kept, and if so takes the new course.
func (c *course) strays(at int64, lat, lon, metres float64) bool {
	passed := float64(at - c.At)
	if c.Begun && expr.Distance(c.Lat+c.North*passed, c.Lon+c.East*passed, lat, lon) <= metres {
		return false
	}
	next := course{Begun: true, At: at, Lat: lat, Lon: lon}
	if c.Begun && passed > 0 {
		next.North, next.East = (lat-c.Lat)/passed, math.Remainder(lon-c.Lon, 360)/passed
	}
	*c = next
	return true
}

func (c *course) append(dst []byte) []byte {
	dst, _ = binary.Append(dst, binary.LittleEndian, c) // its size is fixed
	return dst
}

func (c *course) read(saved string) error {
	_, err := binary.Decode([]byte(saved), binary.LittleEndian, c)
	return err
}

func (*course) bytes() int { return 48 }
