package acceptance

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/shared"
)

// A lake is a home of its own, and a file of awkward rows: NULLs, NaN, long strings with one start, times within a millisecond, poles and the date line.
type lake struct {
	*testing.T
	dir, rows string
}

const longStart = "a string that is longer than any log would keep the whole of, and then "

func newLake(t *testing.T, rows int) *lake {
	l, r := &lake{T: t, dir: t.TempDir()}, rand.New(rand.NewPCG(1, 1))
	t.Setenv("WEIR_HOME", filepath.Join(l.dir, "home"))
	text := "id,k,x,s,t,day,price,lat,lon,ok\n"
	for id := range rows {
		at := time.Date(2024, 1, 1+id*3/rows, 0, 0, 0, id*7_000, time.UTC)
		fields := []any{
			id, id * 5 / rows, pick(r, fmt.Sprint(float64(id)/4), fmt.Sprint(float64(id)/4), fmt.Sprint(-float64(id)/4)), pick(r, longStart, "é", "") + fmt.Sprint(id/40),
			at.Format(time.RFC3339Nano), at.Format(time.DateOnly), fmt.Sprintf("123456789012345%03d.25", id%1000),
			pick(r, 89.99, -89.99, 0, 34) + r.Float64()/100, pick(r, 179.99, -180, 10) + r.Float64()/100, id%3 == 0,
		}
		if r.IntN(8) == 0 {
			fields[1+r.IntN(len(fields)-1)] = ""
		} else if r.IntN(70) == 0 {
			fields[2] = pick(r, "NaN", "Infinity")
		}
		text += fmt.Sprintf("%v,%v,%v,%q,%v,%v,%v,%v,%v,%v\n", fields...)
	}
	l.rows = filepath.Join(l.dir, "rows.parquet")
	must(t, os.WriteFile(filepath.Join(l.dir, "rows.csv"), []byte(text), 0o600))
	l.weir("sql", "SELECT * FROM "+quoted(filepath.Join(l.dir, "rows.csv")), "--columns", "price=decimal(38,2)", "--output", l.rows)
	return l
}

func (l *lake) weir(args ...string) (stdout, stderr string) {
	l.Helper()
	stdout, stderr, code := weir(l.T, "", args...)
	if code != 0 {
		l.Fatalf("weir %q: exit %d: %s", args, code, stderr)
	}
	return stdout, stderr
}

// query returns the sorted lines, and how much was read.
func (l *lake) query(text string) (lines []string, usage connector.Usage) {
	l.Helper()
	stdout, stderr := l.weir("sql", "--no-store", "--stats=json", "--format", "jsonl", text)
	must(l.T, json.Unmarshal([]byte(stderr), &usage))
	return slices.Sorted(strings.Lines(stdout)), usage
}

const lakeColumns = "id, k, x, s, t, day, price, lat, lon, ok"

func (l *lake) same(table, where string) connector.Usage {
	l.Helper()
	want, _ := l.query("SELECT " + lakeColumns + " FROM " + quoted(l.rows) + " WHERE " + where)
	got, usage := l.query("SELECT " + lakeColumns + " FROM " + table + " WHERE " + where)
	if !slices.Equal(got, want) {
		l.Fatalf("%s WHERE %s: %s", table, where, difference(got, want))
	}
	return usage
}

func randomPredicate(r *rand.Rand, rows, depth int) string {
	if choice := r.IntN(6); depth > 0 && choice < 3 {
		return "(" + randomPredicate(r, rows, depth-1) + pick(r, " AND ", " AND ", " OR ") + randomPredicate(r, rows, depth-1) + ")"
	} else if depth > 0 && choice == 3 {
		return "NOT " + randomPredicate(r, rows, depth-1)
	}
	id, op := r.IntN(rows), pick(r, "=", "=", "<", "<=", ">", ">=", "<>")
	return "(" + pick(r,
		fmt.Sprint("id ", op, " ", id), fmt.Sprint("k ", op, " ", r.IntN(6)), fmt.Sprintf("k IN (%d, NULL)", r.IntN(6)), fmt.Sprint("x ", op, " ", float64(id)/4), "x "+op+" 'NaN'::float",
		fmt.Sprintf("s %s '%s%d'", op, longStart, id/40), fmt.Sprintf("s LIKE 'é%d%%'", id/40), fmt.Sprintf("day %s DATE '2024-01-0%d'", op, 1+r.IntN(3)),
		fmt.Sprintf("t %s TIMESTAMP '2024-01-0%d 00:00:00.%06d'", op, 1+id*3/rows, id*7), fmt.Sprintf("price %s 123456789012345%03d.25", op, id%1000),
		fmt.Sprintf("st_distance(lat, lon, %s) < %d", pick(r, "90, 0", "-89.995, 180", "0, 180", "34, -179.999", "34.005, 10.005"), 100+r.IntN(2000)),
		pick(r, "k", "x", "s", "day", "lat")+" IS NULL", "ok",
	) + ")"
}

// skipsSoundly asks some random conditions of a table, and returns the share of its files that they read.
func (l *lake) skipsSoundly(table string, rows, conditions int) (share float64) {
	l.Helper()
	r := rand.New(rand.NewPCG(uint64(len(table)), 2))
	for range conditions {
		usage := l.same(table, randomPredicate(r, rows, r.IntN(3)))
		share += float64(usage.FilesRead) / float64(usage.FilesTotal) / float64(conditions)
	}
	return share
}

func TestSkippingLosesNoRow(t *testing.T) {
	const rows = 600
	l := newLake(t, rows)
	for name, flags := range map[string][]string{
		"plain":    nil,
		"laid_out": {"--layout", "lat,lon,s,x:0.5"},
		"indexed":  {"--layout", "id % 7", "--index", "values(k), bloom(s), bloom(id), box(lat, lon), minmax(x), values(day)"},
	} {
		l.weir(append([]string{"table", "create", name, "--from", l.rows, "--file-rows", "30"}, flags...)...)
		if share := l.skipsSoundly(name, rows, 60); share > 0.9 {
			t.Errorf("the conditions read %.2f of %s", share, name)
		}
	}

	if usage := l.same("indexed", "id = 77"); usage.FilesRead > 2 {
		t.Errorf("with a Bloom filter: %+v", usage)
	}
	segments, _ := filepath.Glob(filepath.Join(l.dir, "home/tables/indexed/indexes/*/*"))
	for _, path := range segments {
		data := []byte(readFile(t, path))
		data[len(data)/3] ^= 4
		must(t, os.WriteFile(path, data, 0o600))
	}
	l.skipsSoundly("indexed", rows, 20)
	if _, said := l.weir("table", "index", "indexed"); len(segments) != 6 || strings.HasPrefix(said, "Indexed 0 ") || l.same("indexed", "id = 77").FilesRead > 2 {
		t.Errorf("mending %d segments: %s", len(segments), said)
	}
}

func (l *lake) deltalake(args ...string) string {
	l.Helper()
	command := exec.CommandContext(l.Context(), shared.Python(l.T), append([]string{"-B", filepath.Join(packageDir, "testdata", "lake.py")}, args...)...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	must(l.T, err)
	return string(output)
}

func TestDeltalakeReadsOurTables(t *testing.T) {
	const rows = 230
	l := newLake(t, rows)
	at, part, read := filepath.Join(l.dir, "our table"), filepath.Join(l.dir, "part.parquet"), filepath.Join(l.dir, "read.parquet")
	nested := filepath.Join(l.dir, "nested.jsonl")
	must(t, os.WriteFile(nested, []byte(`{"a b":[1,null],"p":{"q":"r","l":[{"z":1.5}]}}`+"\n"+`{"a b":[]}`+"\n"), 0o600))
	for from := 0; from < rows; from += 10 { // enough commits for a checkpoint
		l.weir("sql", fmt.Sprintf("SELECT * FROM %s WHERE id >= %d AND id < %[2]d + 10", quoted(l.rows), from), "--output", part)
		if from == 0 {
			l.weir("table", "create", "ours", "--from", part, "--at", at, "--layout", "x", "--file-rows", "7")
		} else if l.weir("table", "load", "ours", "--from", part, "--again"); from == 100 {
			l.weir("table", "layout", "ours", "--where", "id < 50")
		}
	}
	early, _ := filepath.Glob(filepath.Join(at, "_delta_log", "0000000000000000000?.json"))
	for _, path := range early { // so that only the checkpoint has them
		must(t, os.Remove(path))
	}
	l.deltalake("read", at, read)
	if l.same(quoted(read), "true"); l.deltalake("prune", at, "id", "123") != "1\n" || len(early) != 10 {
		t.Errorf("deltalake does not find the row by our statistics")
	}

	l.weir("table", "create", "nested", "--from", nested, "--at", at+"2")
	l.deltalake("read", at+"2", read)
	got, _ := l.query("SELECT * FROM " + quoted(read))
	if want, _ := l.query("SELECT * FROM " + quoted(nested)); !slices.Equal(got, want) {
		t.Error(difference(got, want))
	}
}

func TestWeReadWhatDeltalakeAndArrowWrite(t *testing.T) {
	const rows = 400
	l := newLake(t, rows)
	l.deltalake("write", l.dir, l.rows)
	for _, name := range []string{"plain", "narrow", "partitioned", "hive"} {
		l.weir("table", "create", name, "--at", filepath.Join(l.dir, name))
		l.skipsSoundly(name, rows, 40)
		if usage := l.same(name, "k = 1 AND day = DATE '2024-01-02'"); usage.FilesRead > usage.FilesTotal/3 {
			t.Errorf("%s: %+v", name, usage)
		}
	}
	l.weir("table", "create", "evolved", "--at", filepath.Join(l.dir, "evolved"))
	if got, _ := l.query("SELECT count(*) AS n FROM evolved WHERE k IS NULL AND id < 10"); got[0] != `{"n":10}`+"\n" {
		t.Errorf("the rows from before a column was added: %s", got)
	}

	read := filepath.Join(l.dir, "read.parquet")
	l.weir("table", "layout", "plain", "--layout", "lat,lon", "--file-rows", "100")
	l.deltalake("read", filepath.Join(l.dir, "plain"), read)
	l.same(quoted(read), "true")
}

// Each command is run again and again, and killed a little later each time, until it gets to its end.
func TestKillsLoseAndRepeatNoRowOfATable(t *testing.T) {
	if args := os.Getenv(victimVariable); args != "" {
		if _, said, code := weir(t, "", strings.Split(args, "\n")...); code != 0 {
			t.Fatal(said)
		}
		return
	}
	l := newLake(t, 400)
	more := filepath.Join(l.dir, "more.csv")
	l.weir("sql", "SELECT * FROM "+quoted(l.rows), "--output", more, "--formulas", "keep")
	sum := func() string {
		stdout, _, _ := weir(t, "", "sql", "--no-store", "SELECT count(*), sum(id) FROM kept WHERE id >= 0")
		return strings.TrimPrefix(stdout, "count,sum\n")
	}
	kills := 0
	for _, step := range []struct{ args, allowed []string }{
		{[]string{"create", "kept", "--from", l.rows, "--file-rows", "20", "--index", "bloom(id)"}, []string{"", "0,\n", "400,79800\n"}},
		{[]string{"load", "kept", "--from", more}, []string{"400,79800\n", "800,159600\n"}},
		{[]string{"layout", "kept", "--layout", "lat,lon"}, []string{"800,159600\n"}},
	} {
		for patience, ended := 5*time.Millisecond, false; !ended; patience = patience * 6 / 5 {
			var said strings.Builder
			victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKillsLoseAndRepeatNoRowOfATable$")
			victim.Env, victim.Stdout = append(os.Environ(), victimVariable+"=table\n"+strings.Join(step.args, "\n"), homeVariable+"="+os.Getenv("WEIR_HOME")), &said
			must(t, victim.Start())
			timer := time.AfterFunc(patience, func() { _ = victim.Process.Kill() })
			if ended = victim.Wait() == nil; timer.Stop() && !ended {
				t.Fatalf("%q: %s", step.args, &said)
			}
			if got := sum(); !slices.Contains(step.allowed, got) || ended && got != step.allowed[len(step.allowed)-1] {
				t.Fatalf("%q leaves %q", step.args, got)
			}
			kills++
		}
	}
	if kills < 9 {
		t.Errorf("only %d runs", kills)
	}
}

func TestAStreamFromATableToATableIsExactAcrossKills(t *testing.T) {
	l := newLake(t, 3000)
	l.weir("table", "create", "first", "--from", l.rows, "--file-rows", "40")
	path := inFolder(t, l.dir, `delivery: exactly-once
checkpoint_interval: 5ms
operators:
- {name: rows, type: source, from: "table:first", replay: true, rate: 5000/s}
- {name: copy, type: sink, input: rows, to: "table:second"}
`)
	for lives, ended := 0, false; !ended; lives++ {
		victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKillsLoseAndRepeatNoRowOfATable$")
		victim.Env = append(os.Environ(), victimVariable+"=run\n-q\n--checkpoint\n"+filepath.Join(l.dir, "state")+"\n"+path, homeVariable+"="+os.Getenv("WEIR_HOME"))
		var said strings.Builder
		victim.Stdout = &said
		must(t, victim.Start())
		timer := time.AfterFunc(time.Duration(150+40*lives)*time.Millisecond, func() { _ = victim.Process.Kill() })
		err := victim.Wait()
		if ended = err == nil; timer.Stop() && !ended || ended && lives == 0 {
			t.Fatalf("%v in life %d: %s", err, lives, &said)
		}
		if lives == 5 { // the job goes on in the version that it began with
			l.weir("table", "layout", "first", "--layout", "lat")
		}
	}
	l.same("second", "true")
}
