package health

import "math"

// A Source is the state of one column of one key.
type Source struct {
	Readings int64 `json:"readings"`
	// Last and Before are the latest two readings.
	Last   Reading `json:"last"`
	Before Reading `json:"before"`
	// Step is the smallest change so far, which is a quantised source's resolution.
	Step    float64 `json:"step"`
	Gaps    Spells  `json:"gaps"`
	Repeats Spells  `json:"repeats"`
	// Run counts the equal readings up to the last, and RunSince is the first one's moment.
	Run      int64 `json:"run"`
	RunSince int64 `json:"run_since"`
	Block    Block `json:"block"`
	Level    Level `json:"level"`
	Noise    Noise `json:"noise"`

	ended []Fault // for the monitor to collect
}

// A Reading is a value at a moment.
type Reading struct {
	At    int64   `json:"at"`
	Value float64 `json:"value"`
}

// Spells describe the lengths of a source's gaps, or of its runs of equal readings.
type Spells struct {
	// Count, Total and Longest are of the healthy ones.
	Count   int64   `json:"count"`
	Total   float64 `json:"total"`
	Longest float64 `json:"longest"`
	// Faults counts the others that have ended, and Habit is the longest of the first few.
	Faults int     `json:"faults,omitempty"`
	Habit  float64 `json:"habit,omitempty"`
	Fault  *Fault  `json:"fault,omitempty"`
}

const (
	// leastSpells are seen before any is judged. So a source that hardly ever changes is never stuck.
	leastSpells = 50
	// What has happened so often is a habit, such as resting by night, and only a spell twice as long is then a fault.
	habitual = 3
)

func (s *Spells) mean() float64 { return s.Total / float64(s.Count) }

// tooLong reports whether a spell is so many times the mean and the longest.
func (s *Spells) tooLong(length, means, longests float64) bool {
	return s.Count >= leastSpells && length > longests*s.Longest && length > means*s.mean() && (s.Faults < habitual || length > 2*s.Habit)
}

// endSpell learns from a spell that is over, or ends its fault.
func (s *Source) endSpell(spells *Spells, length float64, at int64) {
	switch {
	case spells.Fault != nil:
		if spells.Faults++; spells.Faults <= habitual {
			spells.Habit = max(spells.Habit, length)
		}
		s.end(&spells.Fault, at)
	case spells.Faults < habitual || length <= 4*spells.Longest: // a habit's spells would blur what is usual
		spells.Count, spells.Total, spells.Longest = spells.Count+1, spells.Total+length, max(spells.Longest, length)
	}
}

func (s *Source) end(fault **Fault, at int64) {
	f := **fault
	f.Until, f.Ended = at, true
	*fault, s.ended = nil, append(s.ended, f)
}

// add takes in a reading. The first so many blocks are the baseline.
func (s *Source) add(at int64, x float64, baseline int) {
	if s.Readings > 0 && at > s.Last.At {
		s.Gaps.Fault = s.silence(at)
		s.endSpell(&s.Gaps, float64(at-s.Last.At), at)
	}
	s.repeat(at, x)
	if s.Repeats.Fault != nil { // it says nothing of level or noise
		s.Block.reset()
	} else if s.Readings >= 2 {
		s.gather(Reading{at, x}, baseline)
	}
	s.Readings, s.Before, s.Last = s.Readings+1, s.Last, Reading{at, x}
}

// silence returns the fault that the gap from the last reading until now is, or nil.
func (s *Source) silence(now int64) *Fault {
	gap := float64(now - s.Last.At)
	if !s.Gaps.tooLong(gap, 10, 4) {
		return nil
	}
	return &Fault{Kind: Silent, Since: s.Last.At, Noticed: now, Seen: gap, Usual: s.Gaps.mean()}
}

// repeat judges the run of equal readings that x begins or continues.
func (s *Source) repeat(at int64, x float64) {
	if s.Run == 0 || x != s.Last.Value {
		if s.Run > 0 {
			s.endSpell(&s.Repeats, float64(s.Run), at)
			if step := math.Abs(x - s.Last.Value); s.Step == 0 || step < s.Step {
				s.Step = step
			}
		}
		s.Run, s.RunSince = 1, at
		return
	}
	s.Run++
	// The more a source repeats itself, the longer it may dwell, as a coarse one does at the top of a slow wave.
	if run := float64(s.Run); s.Repeats.Fault != nil {
		s.Repeats.Fault.Seen = run
	} else if s.Repeats.tooLong(run, 15, 10-7/s.Repeats.mean()) {
		s.Repeats.Fault = &Fault{Kind: Stuck, Since: s.RunSince, Noticed: at, Seen: run, Usual: s.Repeats.Longest, Value: x}
	}
}
