package cli_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weir/weir/internal/cli"
	"github.com/weir/weir/internal/search"
)

// An interrupted context is cancelled once it has been asked often enough.
type interrupted struct {
	context.Context
	asked atomic.Int64
}

func (c *interrupted) Err() error {
	if c.asked.Add(1) > 1000 {
		return context.Canceled
	}
	return nil
}

func TestCtrlCPrintsTheBestPlanSoFar(t *testing.T) {
	p := &search.Problem{Targets: []search.Target{{Name: "t", CPU: 1}}, Weights: map[search.Objective]float64{search.Money: 1}}
	for i := range 60 {
		name := fmt.Sprint("op", i)
		p.Operators = append(p.Operators, search.Operator{Name: name})
		p.Options = append(p.Options, search.Option{Covers: []string{name}, Target: "t", Money: 2}, search.Option{Covers: []string{name}, Target: "t", Money: 1})
	}
	var text, stdout, stderr strings.Builder
	path := filepath.Join(t.TempDir(), "problem.json")
	if err := p.Write(&text); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	code := cli.Run(&interrupted{Context: t.Context()}, []string{"solve", path, "--json", "--algorithm", "exhaustive", "--time-limit", "1h"}, nil, &stdout, &stderr)
	var r search.Result
	if err := json.Unmarshal([]byte(stdout.String()), &r); err != nil || code != 130 || r.Status != search.Feasible || len(r.Options) != 60 {
		t.Errorf("got exit %d, %q and %q", code, &stdout, &stderr)
	}
}

func TestSolveReadsAProblemHoweverItWasSaved(t *testing.T) {
	var plain, packed bytes.Buffer
	p := &search.Problem{
		Targets: []search.Target{{Name: "t", CPU: 1}}, Weights: map[search.Objective]float64{search.Money: 1},
		Operators: []search.Operator{{Name: "op"}}, Options: []search.Option{{Covers: []string{"op"}, Target: "t", Money: 1}},
	}
	packer := gzip.NewWriter(&packed)
	if err := errors.Join(p.Write(io.MultiWriter(&plain, packer)), packer.Close()); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		text, want string
		code       int
	}{
		"gzip":      {packed.String(), `"optimal"`, 0},
		"a mark":    {"\ufeff\n" + plain.String(), `"optimal"`, 0},
		"cut short": {packed.String()[:packed.Len()/2], "the gzip data is truncated", 2},
	} {
		path := filepath.Join(t.TempDir(), "problem")
		if err := os.WriteFile(path, []byte(c.text), 0o666); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if code := cli.Run(t.Context(), []string{"solve", path, "--json"}, nil, &out, &out); code != c.code || !strings.Contains(out.String(), c.want) {
			t.Errorf("%s: got exit %d and %q", name, code, &out)
		}
	}
}
