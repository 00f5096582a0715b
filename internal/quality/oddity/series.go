package oddity

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/matrix"
)

// In a series, a small surprise that lasts says more than a large one that passes, so each column's surprises are
// averaged. And some columns wander in health, as a machine warms. Such a column's level is followed slowly, and only
// a departure from that level counts. While the column is odd its level stands still, and the tolerance widens
// as a random walk would, so that a false alarm does not last for ever.
const (
	seriesRun = 1024 // the consecutive rows that are sampled together

	// These are in rows: what the averages span, what a level spans, and what doubles the tolerance's square.
	span, levelSpan, wideningSpan = 12, 64, 400
	// A column wanders if averaging leaves more than this share of its surprises. Of white noise it leaves 0.21.
	wandering = 0.4
	// With these, a lasting surprise has to be about two deviations, however steady the examples were.
	leastScale, leastSeriesThreshold = 0.6, 3
	// usualSize is the mean size of a standard normal value.
	usualSize = 0.8
)

// Series is the part of a model that judges rows in order.
type Series struct {
	Threshold float64 `json:"threshold"`
	// Scales has the usual size of each column's averaged surprise.
	Scales  []float64 `json:"scales"`
	Wanders []bool    `json:"wanders"`
}

func (s *Series) sound(columns int) bool {
	return len(s.Scales) == columns && len(s.Wanders) == columns && positive(s.Threshold) && positive(s.Scales...)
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

// follow takes in column j's next surprise, and returns its score. A lone surprise is odd from spike on.
func (s *Series) follow(t *Track, j int, surprise, spike float64) (score float64) {
	if math.IsNaN(surprise) {
		return 0
	}
	widened, bound := 1+t.Held/wideningSpan, 3*s.Threshold*s.Scales[j]
	off := (surprise - t.Level) / math.Sqrt(widened)
	bounded := min(max(off, -bound), bound) // or the averages would take long to come back
	t.Shift += (bounded - t.Shift) / span
	t.Scatter += (math.Abs(bounded) - usualSize - t.Scatter) / span
	score = max(math.Abs(t.Shift), 1.3*(t.Scatter+usualSize/2)) / s.Scales[j]
	if size := math.Abs(off); size > spike {
		score = max(score, s.Threshold*size/spike)
	}
	switch {
	case !s.Wanders[j]:
	case score > s.Threshold:
		t.Held++
	default:
		t.Level += min(widened/levelSpan, 1.0/span) * (surprise - t.Level)
		t.Held -= t.Held / span
	}
	return score
}

// calibrateSeries learns from the guesses for held-out rows, which are in order.
func (m *Model) calibrateSeries(heldOut [][]guess) {
	s := &Series{Threshold: matrix.Largest}
	for j, c := range m.Columns {
		var average, averaged, plain, n float64
		for _, row := range heldOut {
			if z := row[j].surprise; !math.IsNaN(z) {
				average += (z - average) / span
				averaged, plain, n = averaged+average*average, plain+z*z, n+1
			}
		}
		s.Scales = append(s.Scales, max(math.Sqrt(averaged/max(n, 1)), leastScale))
		s.Wanders = append(s.Wanders, c.numeric() && averaged > wandering*wandering*plain)
	}
	trail, scores := make(Trail, len(m.Columns)), make([]float64, len(heldOut))
	for i, row := range heldOut {
		for j, g := range row {
			scores[i] = max(scores[i], s.follow(&trail[j], j, g.surprise, math.Inf(1)))
		}
	}
	s.Threshold, m.Series = max(threshold(scores, m.FalseAlarms), leastSeriesThreshold), s
}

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
			scores[j] = series.follow(&tracks[j], j, g.surprise, gross*s.model.Threshold)
		}
		score := slices.Max(scores)
		if s.verdicts[i] = (Verdict{Score: score, Column: -1}); score > series.Threshold {
			j := s.suspect(slices.Index(scores, score), func(j int) bool { return scores[j] > series.Threshold })
			s.verdicts[i] = s.blame(score, j, s.guesses[j].expected+tracks[j].Level*s.guesses[j].deviation)
		}
	}
	return s.verdicts
}
