package workflow_test

import (
	"os"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/workflow"
)

const ais = "mmsi,time,sog,cog\n1,2026-01-01 00:00:00,2.5,10.5\n"

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// load returns the workflow's operators, or its mistakes. Standard input is a live copy of ais.csv.
func load(t *testing.T, text string) string {
	t.Helper()
	w, err := workflow.Parse(t.Context(), "flow.yaml", []byte(text), workflow.Options{Streams: endpoint.Streams{Stdin: strings.NewReader(ais)}})
	if err != nil {
		return err.Error()
	}
	defer w.Close()
	return w.String()
}

// TestLoad runs the cases in testdata. "file name=F" writes a file, and "load" reads a workflow beside it and ais.csv.
func TestLoad(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		dir := t.TempDir()
		write(t, dir+"/ais.csv", ais)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) (output string) {
			t.Run("", func(t *testing.T) {
				t.Chdir(dir)
				if d.Cmd == "file" {
					write(t, d.CmdArgs[0].Vals[0], d.Input+"\n")
				} else {
					output = load(t, d.Input)
				}
			})
			return output
		})
	})
}
