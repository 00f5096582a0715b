package model

// A Part is a model cut down to the options that it allows and the targets that those use.
type Part struct {
	*Model
	whole   []int32 // by option: its number in the whole model
	numbers []int32 // the reverse, or -1
}

// TargetsInUse counts the targets of the options that a plan may use.
func (m *Model) TargetsInUse() (count int) {
	used := make([]bool, len(m.Targets))
	for i := range m.Options {
		if t := m.Options[i].Target; !used[t] && m.Allows(int32(i)) {
			used[t], count = true, count+1
		}
	}
	return count
}

// Shrink returns the part of m that plans may use. Each plan costs the same in both.
func (m *Model) Shrink() Part {
	small := *m
	small.Options, small.Targets, small.Barred = nil, nil, nil
	p := Part{Model: &small, numbers: make([]int32, len(m.Options))}
	var targets []int32
	targetAs := make([]int32, len(m.Targets)) // plus 1
	for i := range int32(len(m.Options)) {
		if p.numbers[i] = -1; !m.Allows(i) {
			continue
		}
		o := m.Options[i]
		if targetAs[o.Target] == 0 {
			targets, small.Targets = append(targets, o.Target), append(small.Targets, m.Targets[o.Target])
			targetAs[o.Target] = int32(len(targets))
		}
		o.Target = targetAs[o.Target] - 1
		p.numbers[i], p.whole, small.Options = int32(len(p.whole)), append(p.whole, i), append(small.Options, o)
	}
	bandwidth := func(channel int32) float64 { return m.Fabric.Links[channel/2].BandwidthMBPerSec }
	small.Fabric = m.Fabric.Among(targets, make([]int32, len(m.Fabric.Steps)), make([]int32, 2*len(m.Fabric.Links)), bandwidth)
	return p
}

// ToWhole renumbers a plan of the part for the whole model. Nil stays nil.
func (p Part) ToWhole(plan Plan) Plan { return renumber(plan, p.whole) }

// FromWhole does the reverse. It returns nil if the part lacks one of the plan's options.
func (p Part) FromWhole(plan Plan) Plan { return renumber(plan, p.numbers) }

func renumber(plan Plan, as []int32) (renumbered Plan) {
	for _, i := range plan {
		if as[i] < 0 {
			return nil
		}
		renumbered = append(renumbered, as[i])
	}
	return renumbered
}
