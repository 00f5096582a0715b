package oddity

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/matrix"
)

// In a series, a small surprise that lasts says more than a large one that passes, so each column's surprises are
// averaged. They are measured by one deviation for each column, since the network's own would grow with the very fault.
// And some columns wander in health, as a machine warms. Such a column's level is followed slowly, and only
// a departure from that level counts. While the column is odd its level stands still, and the tolerance widens
// as a random walk would, so that a false alarm does not last for ever.
const (
	// So many consecutive rows are sampled together, and learned from together.
	seriesRun, seriesPiece = 1024, 16

	// These are in rows: what the averages span, what a level spans, and what doubles the tolerance's square.
	span, levelSpan, wideningSpan = 12, 256, 400
	// A column wanders if averaging leaves more than this share of its surprises. Of white noise it leaves 0.21.
	wandering = 0.4
	// With these, a lasting surprise has to be more than a deviation, however steady the examples were.
	leastScale, leastSeriesThreshold = 0.4, 3
	// usualSize is the mean size of a standard normal value.
	usualSize = 0.8
)

// Series is the part of a model that judges rows in order.
type Series struct {
	// Threshold is for a row's score, which is the norm of its columns'. Gate is for one column's, and stops its level.
	Threshold float64 `json:"threshold"`
	Gate      float64 `json:"gate"`
	// Deviations has the usual size of each column's miss, which is the unit of its surprises, and Scales that of their average.
	Deviations []float64 `json:"deviations"`
	Scales     []float64 `json:"scales"`
	Wanders    []bool    `json:"wanders"`
}

func (s *Series) sound(columns int) bool {
	return len(s.Deviations) == columns && len(s.Scales) == columns && len(s.Wanders) == columns &&
		positive(s.Threshold, s.Gate) && positive(s.Deviations...) && positive(s.Scales...)
}

// A Trail is what is remembered of a series' earlier rows. Nil is that of no rows. Its JSON saves it.
type Trail []Track

// A Track is one column's part of a [Trail].
type Track struct {
	Level float64 `json:"level"`
	// Shift averages the surprises about the level, and Scatter their sizes less the usual one.
	Shift   float64 `json:"shift"`
	Scatter float64 `json:"scatter"`
	// Held is about how many rows the level has stood still for.
	Held float64 `json:"held"`
}

// follow takes in column j's next guess, and returns its score. A lone surprise is odd from spike on.
func (s *Series) follow(t *Track, j int, g guess, spike float64) (score float64) {
	surprise := g.miss / s.Deviations[j]
	if math.IsNaN(surprise) {
		return 0
	}
	widened, bound := 1+t.Held/wideningSpan, 3*s.Gate*s.Scales[j]
	off := (surprise - t.Level) / math.Sqrt(widened)
	bounded := min(max(off, -bound), bound) // or the averages would take long to come back
	t.Shift += (bounded - t.Shift) / span
	t.Scatter += (math.Abs(bounded) - usualSize - t.Scatter) / span
	score = max(math.Abs(t.Shift), 1.3*(t.Scatter+usualSize/2)) / s.Scales[j]
	if size := min(math.Abs(off), math.Abs(g.surprise)); size > spike {
		score = max(score, s.Threshold*size/spike)
	}
	switch {
	case !s.Wanders[j]:
	case score > s.Gate:
		t.Held++
	default:
		t.Level += min(widened/levelSpan, 1.0/span) * (surprise - t.Level)
		t.Held -= t.Held / span
	}
	return score
}

// calibrateSeries learns from the guesses for held-out rows, which are in order.
func (m *Model) calibrateSeries(heldOut [][]guess) {
	s := &Series{Gate: matrix.Largest}
	for j, c := range m.Columns {
		var average, averaged, plain, n float64
		for _, row := range heldOut {
			if z := row[j].miss; !math.IsNaN(z) {
				average += (z - average) / span
				averaged, plain, n = averaged+average*average, plain+z*z, n+1
			}
		}
		deviation := max(math.Sqrt(plain/max(n, 1)), leastDeviation)
		if !c.numeric() {
			deviation = max(deviation, 1)
		}
		s.Deviations, s.Scales = append(s.Deviations, deviation), append(s.Scales, max(math.Sqrt(averaged/max(n, 1))/deviation, leastScale))
		s.Wanders = append(s.Wanders, c.numeric() && averaged > wandering*wandering*plain)
	}
	trail, scores := make(Trail, len(m.Columns)), make([]float64, len(m.Columns))
	var highest, norms []float64
	for _, row := range heldOut {
		for j, g := range row {
			scores[j] = s.follow(&trail[j], j, g, math.Inf(1))
		}
		highest, norms = append(highest, slices.Max(scores)), append(norms, norm(scores))
	}
	s.Gate = max(threshold(highest, m.FalseAlarms), leastSeriesThreshold)
	s.Threshold, m.Series = max(threshold(norms, m.FalseAlarms), leastSeriesThreshold), s
}

func norm(values []float64) float64 { return math.Sqrt(matrix.Dot(values, values)) }

// Follow is [Scorer.Score] for the next rows of a series, and brings its trail up to date. Scores are then held to
// [Series.Threshold]. With a model that has no [Series], it is Score.
func (s *Scorer) Follow(b *batch.Batch, trail *Trail) []Verdict {
	series := s.model.Series
	if series == nil {
		return s.Score(b)
	}
	if len(*trail) != len(s.places) {
		*trail = make(Trail, len(s.places))
	}
	s.encode(b)
	tracks, scores := *trail, make([]float64, len(s.places))
	for i := range s.verdicts {
		s.guess(i)
		for j, g := range s.guesses {
			scores[j] = series.follow(&tracks[j], j, g, gross*s.model.Threshold)
		}
		score := norm(scores)
		if s.verdicts[i] = (Verdict{Score: score, Column: -1}); score > series.Threshold {
			j := s.suspect(slices.Index(scores, slices.Max(scores)), func(j int) bool { return scores[j] > series.Gate })
			s.verdicts[i] = s.blame(score, j, s.guesses[j].expected+tracks[j].Level*series.Deviations[j])
		}
	}
	return s.verdicts
}
