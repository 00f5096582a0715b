package pilot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/engine/checkpoint"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/prose"
)

// isEmbedded reports whether a job's target runs Weir's own engine: it is an agent, or this process.
func isEmbedded(t network.Target) bool { return t.Type == "" || t.Type == network.Embedded }

func engineName(t network.Target) string {
	if isEmbedded(t) {
		return "the embedded engine"
	}
	return strings.ToUpper(t.Type[:1]) + t.Type[1:]
}

// strands says why an operator cannot go on from here as op, in a job on some target. It is empty if it can.
func (was place) strands(op *plan.Operator, to network.Target) string {
	from, what := was.job.Target, fmt.Sprintf("the state of %q", op.Name)
	if len(op.Inputs) == 0 {
		what = fmt.Sprintf("the place that %q has reached in its input", op.Name)
	}
	switch moves := Where(from) != Where(to); {
	case moves && platform.IsEnd(op.Node) && location(op).IsLocal():
		return fmt.Sprintf("%q cannot move from %s to %s, which has other files", op.Name, Where(from), Where(to))
	case !was.remembers:
		return ""
	case isEmbedded(from) && isEmbedded(to):
		return checkpoint.Unreadable(was.Implementation.Name, op)
	case engineName(from) != engineName(to):
		return fmt.Sprintf("%s cannot move from %s to %s", what, engineName(from), engineName(to))
	case moves:
		return fmt.Sprintf("%s cannot move from %s to %s, since a savepoint stays with its cluster", what, Where(from), Where(to))
	case was.Implementation.Name != op.Implementation.Name:
		return fmt.Sprintf("%s was kept by %q, and on %s %q cannot take that over", what, was.Implementation.Name, engineName(to), op.Implementation.Name)
	}
	return ""
}

// latest returns where an operator last ran, among some stages in the order that they came.
func latest(earlier []*stage, operator string) place {
	for _, s := range slices.Backward(earlier[1:]) {
		if p := s.places[operator]; p.job.AtRest && !p.job.Saved.Nothing {
			return p
		}
	}
	return earlier[0].places[operator]
}

// inherit gives a legacy to each job that has yet to start, from the jobs of some earlier stages.
func (s *stage) inherit(earlier ...*stage) error {
	for _, j := range s.jobs {
		if j.Runs {
			continue
		}
		j.Legacy = platform.Legacy{From: map[string][]string{}}
		take := func(from *job, name string) {
			j.Legacy.From[from.Name] = append(j.Legacy.From[from.Name], name)
			if j.Legacy.StateBytes += from.report.Operators[name].StateBytes; from.AtRest {
				j.Legacy.Savepoint = from.Saved.Savepoint
			}
		}
		for _, op := range j.Operators() {
			was := latest(earlier, op.Name)
			if why := was.strands(op, j.Target); why != "" {
				return errors.New(why)
			}
			if was.remembers || isEmbedded(j.Target) && isEmbedded(was.job.Target) { // which saves a watermark for every operator
				take(was.job, op.Name)
			}
		}
		for _, link := range j.In {
			if reader := latest(earlier, j.Readers(link.From)[0].Head().Name).job; slices.ContainsFunc(reader.In, sameTopic(link)) {
				take(reader, link.Inlet())
			}
		}
		if !isEmbedded(j.Target) && len(j.Legacy.From) > 1 {
			return fmt.Errorf("the plan would merge the jobs %s on %s, and a job there can go on from only one savepoint",
				prose.And(slices.Sorted(maps.Keys(j.Legacy.From))), Where(j.Target))
		}
	}
	return nil
}

// carry takes to a job's machine the state that it inherits from jobs on others.
func (r *deployment) carry(ctx context.Context, heir *job) error {
	to, carries := heir.host.(platform.Carrier)
	if !carries {
		return nil
	}
	for _, s := range r.stages() {
		for _, j := range s.jobs {
			names := heir.Legacy.From[j.Name]
			if names == nil || j.host == heir.host {
				continue
			}
			state, err := j.host.(platform.Carrier).Fetch(ctx, j.Name, names)
			if err != nil {
				return at(j.Target, err)
			}
			if err := to.Deposit(ctx, heir.Name, j.Name, state); err != nil {
				return at(heir.Target, err)
			}
		}
	}
	return nil
}
