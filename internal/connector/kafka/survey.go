package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/retry"
)

const (
	surveyEvery = time.Second
	// A refusal may be a broker's that is starting, so it ends the run only if it comes this many times in a row.
	mostRefusals = 3
	// mostProbes bounds the partitions, taken at random, that one survey looks for gaps in. They may only be waiting their turn.
	mostProbes = 4
	// finitePatience is how long a finite input waits for a broker. An endless one waits for ever.
	finitePatience = 2 * time.Minute
)

// A survey is what the brokers said of every partition. Only it can tell a partition that is silent from one that is out of reach.
type survey struct {
	began time.Time
	// ends counts the records of open transactions too.
	ends Offsets
	gaps map[int32]gap
	err  error // which ends the run
}

// A gap is a range of offsets with nothing to read.
type gap struct{ from, to int64 }

// watch surveys the topic until ctx ends or a survey has an error. It does not wait for the cursor, so that the lag stays fresh.
func (r *reader) watch(ctx context.Context) {
	every := min(surveyEvery, max(r.source.input.Idle/4, 10*time.Millisecond))
	before, answered, refusals := r.start, time.Now(), 0
	for retry.Sleep(ctx, every) == nil {
		now := r.place()
		s, err := r.survey(ctx, before, now)
		switch before = now.Next; {
		case err == nil:
			refusals = 0
			r.lag.Store(now.behind(s.ends))
		case errors.Is(err, connector.ErrUnreachable):
			if refusals = 0; now.Stop == nil || time.Since(answered) < finitePatience {
				continue
			}
		case refusals+1 < mostRefusals:
			refusals++
			_ = retry.Sleep(ctx, surveyEvery-every) // the loop looks at ctx
			continue
		}
		select {
		case <-r.surveys: // the cursor has been too busy for that one
		default:
		}
		s.err, answered = err, time.Now()
		if r.surveys <- s; err != nil {
			return
		}
	}
}

// survey also looks for a gap in each partition that has got no further than before, though it has further to go.
func (r *reader) survey(ctx context.Context, before Offsets, now mark) (survey, error) {
	t, s := r.source.topic, survey{began: time.Now(), gaps: map[int32]gap{}}
	detail, err := t.describe(ctx)
	if err != nil {
		return s, err
	}
	if detail.ID != r.source.id {
		return s, t.mistake("the topic was deleted and made anew while it was being read")
	}
	if s.ends, err = t.list(ctx, t.admin.ListEndOffsets); err != nil {
		return s, err
	}
	probes := 0
	for partition, end := range s.ends {
		if now.Stop != nil {
			end = now.Stop[partition]
		}
		if next := now.Next[partition]; next < end && next == before[partition] && probes < mostProbes {
			probes++
			// A fault is the consumer's to report.
			if to, _ := t.skip(ctx, detail, partition, next, end); to > next {
				s.gaps[partition] = gap{next, to}
			}
		}
	}
	return s, nil
}
