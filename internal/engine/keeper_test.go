package engine

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/engine/checkpoint"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/plan"
)

var newFixture = flag.String("fixture", "", "write a checkpoint of this version to the given folder")

const (
	exactly = "delivery: exactly-once\ncheckpoint_interval: 10ms\n"
	rarely  = "delivery: exactly-once\ncheckpoint_interval: 1h\n"

	windows = `operators:
  - {name: in, type: source, from: "-", time: t, lateness: 0s}
  - {name: tens, type: aggregate, input: in, window: {size: 10s}, select: ["count(*) AS n", "median(epoch(t)) AS middle"]}
  - {name: out, type: sink, input: tens, to: out.csv}
`
)

func (s *script) safe() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.acknowledged
}

func contents(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(path)
			files[path] = string(data)
		}
		return err
	}))
	return files
}

// runUntilRead stops a job once it has read all of an open script.
func runUntilRead(t *testing.T, p *plan.Plan, config Config, rows int64) plan.Observation {
	t.Helper()
	job, stop := start(t, p, config)
	eventually(t, "all was read", func() bool { return job.Observe().SourceRows() == rows })
	stop()
	return finish(t, job, plan.Stopped)
}

func TestStoppedJobGoesOnWithItsOpenWindows(t *testing.T) {
	dir := t.TempDir()
	config, out, in := Config{Checkpoints: filepath.Join(dir, "new", "folder")}, filepath.Join(dir, "out.csv"), &script{pieces: counting(15), open: true}
	want := "window_start,window_end,n,middle\n1970-01-01T00:00:00Z,1970-01-01T00:00:10Z,9,5.0\n"
	if o := runUntilRead(t, planOf(t, dir, rarely+windows, in, nil), config, 15); contents(t, dir)[out] != want || o.Resumed || o.Checkpoints != 2 || in.safe() != 15 {
		t.Fatalf("wrote %q, with %+v", contents(t, dir)[out], o)
	}
	want += "1970-01-01T00:00:10Z,1970-01-01T00:00:20Z,8,13.5\n"
	for warnings, rows := range []int64{17, 99} { // once it has finished, it reads no more
		job, _ := start(t, planOf(t, dir, rarely+windows, &script{pieces: counting(rows)}, nil), config)
		if o := finish(t, job, plan.Complete); contents(t, dir)[out] != want || !o.Resumed || !o.Whole || o.SourceRows() != 17 || len(o.Warnings) != warnings {
			t.Fatalf("wrote %q, with %+v", contents(t, dir)[out], o)
		}
	}
}

func TestGuaranteeDecidesWhenRowsLeave(t *testing.T) {
	for guarantee, want := range map[string]string{"exactly-once": "", "at-least-once": "1 w-1 2 w0"} {
		dir, in, out := t.TempDir(), &script{pieces: counting(2), open: true}, &recorder{}
		job, _ := start(t, planOf(t, dir, "checkpoint_interval: 1h\ndelivery: "+guarantee+"\n"+copying, in, out), Config{Checkpoints: dir})
		eventually(t, "both rows were spooled", func() bool { return job.shipments[0].spool.Status().Count == 4 })
		_, err := job.shipments[0].spool.Drain(t.Context())
		if must(t, err); out.String() != want || in.safe() != 0 {
			t.Errorf("%s delivered %q and acknowledged %d before a checkpoint", guarantee, out, in.safe())
		}
	}
}

func TestIdleJobTakesNoCheckpoints(t *testing.T) {
	dir, in, out := t.TempDir(), &script{pieces: counting(2), open: true}, &recorder{}
	job, _ := start(t, planOf(t, dir, exactly+copying, in, out), Config{Checkpoints: dir})
	eventually(t, "the rows were safe", func() bool { return in.safe() == 2 && len(out.rows()) == 2 })
	taken := job.Observe().Checkpoints
	if time.Sleep(100 * time.Millisecond); job.Observe().Checkpoints > taken+1 {
		t.Errorf("it took %d more", job.Observe().Checkpoints-taken)
	}
}

func TestFullSpoolBringsACheckpointForward(t *testing.T) {
	dir, in, out := t.TempDir(), &script{pieces: counting(400), open: true}, &recorder{fault: errDown}
	p := planOf(t, dir, rarely+copying, in, out)
	job, stop := start(t, p, Config{Checkpoints: dir, SpoolBytes: 1000})
	eventually(t, "a checkpoint was taken", func() bool { return in.safe() > 0 })
	out.fail(nil)
	eventually(t, "all was read", func() bool { return job.Observe().SourceRows() == 400 })
	stop()
	if finish(t, job, plan.Stopped); len(out.rows()) != 400 {
		t.Errorf("delivered %d rows", len(out.rows()))
	}
}

func TestPartitionsResumeWithTheirTimes(t *testing.T) {
	dir, out, both := t.TempDir(), &recorder{}, []int{0, 1}
	pieces := []piece{{seconds: []int64{50}, awaited: both}, {partition: 1, seconds: []int64{10}, awaited: both}, {seconds: []int64{40}, awaited: both}, {partition: 1, seconds: []int64{12}, awaited: both}}
	for _, n := range []int64{2, 4} {
		in := &script{pieces: pieces[:n], open: true, as: func(s *script) connector.Cursor { return partitioned{s} }}
		runUntilRead(t, planOf(t, dir, rarely+copying, in, out), Config{Checkpoints: dir, Name: fmt.Sprint("run", n)}, n)
	}
	if out.String() != "50 10 w8 12 w10" || out.name != "run2-out" {
		t.Errorf("%q got %q", out.name, out)
	}
}

// The fixture is a job that was stopped with an open window, and two results in its spool. It must resume under every later Weir.
func TestVersion1Resumes(t *testing.T) {
	if *newFixture != "" {
		runUntilRead(t, planOf(t, t.TempDir(), rarely+windows, &script{pieces: counting(25), open: true}, &recorder{fault: errDown}), Config{Checkpoints: *newFixture, Name: "fixture"}, 25)
	}
	dir, out := t.TempDir(), &recorder{}
	must(t, os.CopyFS(dir, os.DirFS("testdata/version1")))
	p := planOf(t, dir, rarely+windows, &script{pieces: slices.Concat(counting(25), []piece{{seconds: []int64{31}}})}, out)
	placements, err := checkpoint.Placements(dir)
	if must(t, err); !slices.Equal(placements, plan.Placements(p.Chains)) {
		t.Errorf("the placements are %v", placements)
	}
	job, _ := start(t, p, Config{Checkpoints: dir})
	if finish(t, job, plan.Complete); out.String() != "w0 0 w10 10 w20 20 w30 30 end" || out.name != "fixture-out" {
		t.Errorf("%q got %q", out.name, out)
	}
}

func TestRefusedFolderStaysAsItWas(t *testing.T) {
	edit := func(change func([]byte) []byte) func(*plan.Plan, string) {
		return func(_ *plan.Plan, file string) {
			must(t, os.WriteFile(file, change([]byte(contents(t, file)[file])), 0o600))
		}
	}
	for _, c := range []struct {
		want, text string
		change     func(p *plan.Plan, file string)
	}{
		{want: `operator "tens" was aggregate(in)`, text: rarely + strings.Replace(windows, "10s", "20s", 1)},
		{want: `operator "other" is new`, text: rarely + windows + "  - {name: other, type: sink, input: in, to: other.csv}"},
		{want: "its delivery was exactly-once", text: windows},
		{want: "the checkpoint is damaged", change: edit(func(data []byte) []byte { data[len(data)-20]++; return data })},
		{want: "the checkpoint is damaged", change: edit(func(data []byte) []byte { return data[:len(data)-14] })},
		{want: "the checkpoint is damaged", change: edit(func([]byte) []byte { return nil })},
		{want: "version 2 of the format", change: edit(func(data []byte) []byte { return bytes.Replace(data, []byte(" 1\n"), []byte(" 2\n"), 1) })},
		{want: `but not the file "checkpoint"`, change: func(_ *plan.Plan, file string) { must(t, os.Remove(file)) }},
		{want: "another job is running", change: func(p *plan.Plan, file string) {
			folder, _, err := checkpoint.Open(filepath.Dir(file), p)
			must(t, err)
			t.Cleanup(func() { must(t, folder.Close()) })
		}},
	} {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS("testdata/version1")))
		if c.text == "" {
			c.text = rarely + windows
		}
		p := planOf(t, dir, c.text, &script{}, &recorder{})
		if c.change != nil {
			c.change(p, filepath.Join(dir, "checkpoint"))
		}
		before := contents(t, dir)
		if _, err := Start(t.Context(), p, Config{Checkpoints: dir}); err == nil || !strings.Contains(err.Error(), c.want) || !maps.Equal(contents(t, dir), before) {
			t.Errorf("the error is %v, without %q, or the folder has changed", err, c.want)
		}
	}
}

func TestStandardStreamsAreOnlyAtLeastOnce(t *testing.T) {
	printing := strings.Replace(copying, "out.csv", `"-"`, 1)
	for want, in := range map[string]*script{"standard input can be read only once": nil, "rows sent to standard output cannot be taken back": {}} {
		dir := t.TempDir()
		if _, err := Start(t.Context(), planOf(t, dir, exactly+printing, in, nil), Config{Checkpoints: dir}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, without %q", err, want)
		}
	}
	dir, stdout := t.TempDir(), new(strings.Builder)
	job, _ := start(t, planOf(t, dir, printing, nil, nil), Config{Checkpoints: dir, Streams: endpoint.Streams{Stdout: stdout}})
	if finish(t, job, plan.Complete); stdout.String() != "t\n1970-01-01T00:00:01Z\n" {
		t.Errorf("printed %q", stdout)
	}
}

func TestFullDiskIsNamed(t *testing.T) {
	if _, err := os.Stat("/dev/full"); errors.Is(err, fs.ErrNotExist) {
		t.Skip("there is no /dev/full")
	}
	dir := t.TempDir()
	must(t, os.Symlink("/dev/full", filepath.Join(dir, "checkpoint.new")))
	if _, err := Start(t.Context(), planOf(t, dir, copying, &script{}, nil), Config{Checkpoints: dir}); err == nil || !strings.Contains(err.Error(), "the disk is full") {
		t.Errorf("the error is %v", err)
	}
}
