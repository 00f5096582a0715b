package oddity

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/matrix"
)

// The network has one hidden layer of rectified units. Each value that is present adds a vector to their inputs, so
// taking one vector away again hides that column, and one sum serves the predictions of all columns. Each column
// has a head of its own: the mean and log deviation of a number, or the logit of each category.

// A shape says where the weights lie. The units' biases come first.
type shape struct {
	columns []Column
	units   int
	// in is where a column's vectors start: presence and slope, or one for each category.
	// out is where its head starts: for each output, a weight for each unit and then a bias.
	in, out []int
	size    int
}

func newShape(columns []Column, units int) *shape {
	s := &shape{columns: columns, units: units, size: units}
	for j := range columns {
		s.in, s.out = append(s.in, s.size), append(s.out, s.size+s.width(j)*units)
		s.size += s.width(j) * (2*units + 1)
	}
	return s
}

// width counts both a column's vectors and its outputs.
func (s *shape) width(j int) int { return max(2, len(s.columns[j].Categories)+1) }

// add adds so many times the vector of column j's value to sums.
func (s *shape) add(sums, weights []float64, j int, x, times float64) {
	c, vectors := &s.columns[j], weights[s.in[j]:]
	if !c.numeric() {
		matrix.AddScaled(sums, times, vectors[int(x)*s.units:])
		return
	}
	presence, slope, by := vectors[:len(sums)], vectors[s.units:][:len(sums)], times*min(max(x, c.Low), c.High)
	for i := range sums {
		sums[i] += times*presence[i] + by*slope[i]
	}
}

// A pass takes rows through the network, one at a time.
type pass struct {
	*shape
	weights      []float64
	sums, active []float64
	outputs      []float64
	// offsets is nil but for the losses of a series. See [pass.take].
	offsets []float64
}

func newPass(s *shape, weights []float64) *pass {
	return &pass{s, weights, make([]float64, s.units), make([]float64, s.units), make([]float64, mostCategories+1), nil}
}

// show sums a row's vectors.
func (p *pass) show(row []float64) {
	copy(p.sums, p.weights)
	for j, x := range row {
		if !math.IsNaN(x) {
			p.add(p.sums, p.weights, j, x, 1)
		}
	}
}

// predict returns the outputs for column j, whose value in the row that was shown is x, from the other columns.
func (p *pass) predict(j int, x float64) []float64 {
	copy(p.active, p.sums)
	p.add(p.active, p.weights, j, x, -1)
	for i, a := range p.active {
		p.active[i] = (a + math.Abs(a)) / 2
	}
	outputs := p.outputs[:p.width(j)]
	for k := range outputs {
		head := p.weights[p.out[j]+k*(p.units+1):]
		outputs[k] = matrix.Dot(p.active, head) + head[p.units]
	}
	return outputs
}

// leastDeviation, in scaled units, keeps a column that the others fix exactly from alarming at the network's own error.
const leastDeviation = 0.01

func deviation(output float64) float64 { return leastDeviation + math.Exp(min(output, 5)) }

// A guess is what the network makes of one value.
type guess struct {
	// expected is the likeliest value. surprise is how many deviations the real one is above it. For a category, that
	// is the distance at which a normal density falls by as much as the probability does. It is NaN for a NULL.
	expected, surprise float64
	// miss is the surprise of a category, and how far a number is above the expected one.
	miss float64
}

// guess fills in a guess for each value of a row.
func (p *pass) guess(guesses []guess, row []float64) {
	p.show(row)
	for j, x := range row {
		if math.IsNaN(x) {
			guesses[j] = guess{x, x, x}
			continue
		}
		outputs := p.predict(j, x)
		if c := &p.columns[j]; c.numeric() {
			guesses[j] = guess{outputs[0], (x - outputs[0]) / deviation(outputs[1]) / c.Spread, x - outputs[0]}
		} else {
			best := slices.Max(outputs)
			miss := math.Sqrt(2 * (best - outputs[int(x)]))
			guesses[j] = guess{float64(slices.Index(outputs, best)), miss / c.Spread, miss}
		}
	}
}

// freedom is that of the Student's t by which numbers are fitted, so that a few bad examples pull little.
const freedom = 6

// loss returns the negative log likelihood of x, less a constant, and replaces the outputs by its gradient.
func (p *pass) loss(j int, x float64, outputs []float64) float64 {
	if p.columns[j].numeric() {
		sd := deviation(outputs[1])
		if p.offsets != nil { // by least squares, which alone agree with offsets that are means
			z := (x - outputs[0] - p.offsets[j]) / sd
			outputs[0], outputs[1] = -z/sd, (1-z*z)*(sd-leastDeviation)/sd
			return math.Log(sd) + z*z/2
		}
		z := (x - outputs[0]) / sd
		pull := (freedom + 1) * z / (freedom + z*z)
		outputs[0], outputs[1] = -pull/sd, (1-pull*z)*(sd-leastDeviation)/sd
		tail := 1 + z*z/freedom
		return math.Log(sd * tail * tail * tail * math.Sqrt(tail))
	}
	best, total := slices.Max(outputs), 0.0
	behind := best - outputs[int(x)]
	for k, logit := range outputs {
		outputs[k] = math.Exp(logit - best)
		total += outputs[k]
	}
	for k := range outputs {
		outputs[k] /= total
	}
	outputs[int(x)]--
	return behind + math.Log(total)
}

// rowLoss sums the losses of a row's values.
func (p *pass) rowLoss(row []float64) (sum float64) {
	p.show(row)
	for j, x := range row {
		if !math.IsNaN(x) {
			sum += p.loss(j, x, p.predict(j, x))
		}
	}
	return sum
}

// take readies the pass for the losses of some rows, and returns them. Several are a stretch of a series, and the
// offsets become most of each number's mean error in it. Any two columns that happen
// to trend seem related. With the offsets, the network learns mainly from how they move within stretches.
func (p *pass) take(stretch [][]float64) [][]float64 {
	const excused = 0.9
	if len(stretch) == 1 {
		return stretch
	}
	counts := make([]float64, len(p.columns))
	p.offsets = make([]float64, len(p.columns))
	for _, row := range stretch {
		p.show(row)
		for j, x := range row {
			if !math.IsNaN(x) && p.columns[j].numeric() {
				counts[j]++
				p.offsets[j] += (excused*(x-p.predict(j, x)[0]) - p.offsets[j]) / counts[j]
			}
		}
	}
	return stretch
}
