package engine

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
)

// A source is one input, shared by the tasks that read it. They claim its pieces
// one at a time, and decode them side by side.
type source struct {
	reading *endpoint.Reading
	reader  connector.Reader
	endless bool
	after   []chan struct{} // what must end before reading begins

	claiming sync.Mutex
	tickets  int64
	stopped  error // what ended the claiming: io.EOF, if all went well

	// Pieces take turns, once decoded, to learn what came before them.
	decoded *turns
	latest  int64 // event time
	broken  bool  // an earlier piece had a fault
}

func (j *Job) openSource(spec *endpoint.Source, rejects bool) (*source, error) {
	if spec.Input.Rows == nil {
		return nil, diag.Errorf(spec.From.Pos, "%s is out of reach, so it can be planned for but not read", spec.From)
	}
	request := spec.Reading().Request
	request.Rejects = rejects
	reader, err := spec.Input.Rows.Open(request)
	if err != nil {
		return nil, err
	}
	s := &source{reading: spec.Reading(), reader: reader, endless: spec.Input.Endless, decoded: newTurns(), latest: operator.Dawn}
	j.sources = append(j.sources, s)
	return s, nil
}

// read drives a task until the input ends or the job stops reading.
func (s *source) read(t *task) {
	ctx, pacer := t.job.reading, &t.job.pacer
	for _, ended := range s.after {
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
	var own *pace
	if s.reading.Watermarked && !s.endless {
		own = pacer.join(s)
		defer pacer.leave(own)
	}
	cursor, stamper := s.reader.NewCursor(), s.reading.NewStamper()
	for !t.over {
		pacer.await(ctx, own)
		ticket, err := s.claim(t, cursor)
		switch {
		case errors.Is(err, io.EOF):
			t.handle(noTicket, func() error { return s.end(t, ticket) })
		case err != nil && ctx.Err() != nil:
			t.handle(ticket, func() error { return s.stop(ticket, errAbandoned) })
		default:
			t.handle(ticket, func() error { return s.emit(t, cursor, stamper, err, own) })
		}
	}
}

func (s *source) claim(t *task, cursor connector.Cursor) (ticket int64, err error) {
	s.claiming.Lock()
	defer s.claiming.Unlock()
	if s.stopped == nil {
		s.stopped = t.job.reading.Err()
	}
	if s.stopped == nil {
		if !s.endless { // on a live stream, claiming is mostly waiting
			t.clock(t.steps[0].meter)
		}
		s.stopped = cursor.Claim(t.job.reading)
		t.clock(nil)
	}
	if errors.Is(s.stopped, io.EOF) {
		return s.tickets, io.EOF
	}
	s.tickets++
	return s.tickets - 1, s.stopped
}

// end ends the task's input, once all the pieces have proved sound.
func (s *source) end(t *task, pieces int64) error {
	if s.decoded.await(pieces); s.broken {
		return errAbandoned
	}
	return t.advance(t.steps, operator.End)
}

// stop returns err if its piece is the first to have a fault.
func (s *source) stop(ticket int64, err error) error {
	s.decoded.await(ticket)
	defer s.decoded.done(ticket)
	if s.broken {
		return errAbandoned
	}
	s.broken = true
	return err
}

// emit decodes the claimed piece, unless claiming it failed, and pushes it through the task.
func (s *source) emit(t *task, cursor connector.Cursor, stamper *endpoint.Stamper, err error, own *pace) error {
	head := t.steps[0]
	t.clock(head.meter)
	var rows, rejected *batch.Batch
	var latest int64
	if err == nil {
		rows, rejected, err = cursor.Decode()
	}
	if err == nil {
		if _, latest, err = stamper.Stamp(rows); err != nil {
			err = blame(head.meter.node, err)
		}
	}
	if t.clock(nil); err != nil {
		return s.stop(t.ticket, err)
	}
	before, sound := s.follow(t, latest)
	if !sound {
		return errAbandoned
	}
	t.clock(head.meter)
	timely, late := stamper.Split(before)
	outputs := []*batch.Batch{operator.Main: timely, endpoint.Late: late, endpoint.Rejected: rejected}
	for output, b := range slices.Backward(outputs) {
		if b != nil && err == nil {
			err = head.Emit(output, b)
		}
	}
	if t.clock(nil); err != nil {
		return err
	}
	w := s.reading.Watermark(max(before, latest))
	t.job.pacer.report(own, w)
	return t.advance(t.steps, w)
}

// follow returns the latest event time before the task's piece, and whether all before it was sound.
// Where neither matters before the input's end, it does not wait to find out.
func (s *source) follow(t *task, latest int64) (before int64, sound bool) {
	defer s.decoded.done(t.ticket)
	if !s.reading.Watermarked && t.stage.turns == nil {
		return operator.Dawn, true
	}
	s.decoded.await(t.ticket)
	before, s.latest = s.latest, max(s.latest, latest)
	return before, !s.broken
}
