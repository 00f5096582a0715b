package stored

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/workflow"
)

// writeCheckpoint makes a new fixture of workflow.yaml: its plan as an agent keeps it, the outputs
// of a run that nothing stops, and the checkpoint folder of one that is stopped halfway.
func writeCheckpoint(t *testing.T, config optimizer.Config) (roots []string) {
	config.Allow = statefully
	p := planOf(t, config)
	packed, err := plan.Pack(p)
	must(t, err)
	text, err := json.Marshal(packed)
	must(t, err)
	must(t, os.WriteFile("plan.json", text, 0o600))

	job, err := engine.Start(t.Context(), p, engine.Config{})
	must(t, err)
	must(t, job.Wait())
	must(t, os.Mkdir("want", 0o700))
	outputs, _ := filepath.Glob("out-*")
	for _, name := range outputs {
		must(t, os.Rename(name, filepath.Join("want", name)))
	}

	var halted sync.WaitGroup
	for _, n := range p.Workflow.Nodes() {
		if source, ok := n.Spec.(*endpoint.Source); ok && source.Time != nil {
			halted.Add(1)
			source.Input.Rows = halting{source.Input.Rows, sync.OnceFunc(halted.Done)}
		}
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	job, err = engine.Start(ctx, p, engine.Config{Checkpoints: "state", Name: "fixture"})
	must(t, err)
	halted.Wait()
	stop()
	must(t, job.Wait())
	return []string{"plan.json", "want", "state"}
}

func planOf(t *testing.T, config optimizer.Config) *plan.Plan {
	t.Helper()
	w, err := workflow.Parse(t.Context(), "workflow.yaml", []byte(read(t, "workflow.yaml")), workflow.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	p, err := optimizer.Optimize(t.Context(), w, config)
	must(t, err)
	return p
}

// statefully has partial aggregates combine unless they are named whole, and sketches used by just the operators named rough.
func statefully(c *plan.Chain) bool {
	return !slices.ContainsFunc(c.Operators, func(op *plan.Operator) bool {
		m := op.Implementation
		if op.Type() == "partial" && m.Idle != strings.HasPrefix(op.Name, "whole") {
			return true
		}
		offered := slices.ContainsFunc(op.Step.Implementations, func(m operator.Implementation) bool { return operator.IsSketch(m.Name) })
		return offered && operator.IsSketch(m.Name) != strings.HasPrefix(op.Name, "rough")
	})
}

// A halting source gives its first piece, which is its first file, and then waits to be stopped.
type halting struct {
	connector.Source
	halt func()
}

func (h halting) Open(request connector.Request) (connector.Reader, error) {
	r, err := h.Source.Open(request)
	if err != nil {
		return nil, err
	}
	return &haltingReader{Reader: r, Resumable: r.(connector.Resumable), halt: h.halt}, nil
}

type haltingReader struct {
	connector.Reader
	connector.Resumable
	halt    func()
	claimed atomic.Bool
}

func (r *haltingReader) NewCursor() connector.Cursor { return haltingCursor{r.Reader.NewCursor(), r} }

type haltingCursor struct {
	connector.Cursor
	reader *haltingReader
}

func (c haltingCursor) Claim(ctx context.Context) error {
	if !c.reader.claimed.Swap(true) {
		return c.Cursor.Claim(ctx)
	}
	c.reader.halt()
	<-ctx.Done()
	return ctx.Err()
}
