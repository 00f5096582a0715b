package tiertest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type modelRow struct {
	day, n int
	cold   bool
}

type model map[int]modelRow

func day(n int) time.Time { return time.Date(2001, 1, 1+n, 0, 0, 0, 0, time.UTC) }

func (m model) String() string {
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(m)) {
		lines = append(lines, fmt.Sprintf("%d,%d", id, m[id].n))
	}
	return strings.Join(lines, "\n")
}

// add returns the model with more rows, or nil if a key is taken.
func (m model) add(ids []int, rows []modelRow) model {
	next := maps.Clone(m)
	for i, id := range ids {
		if _, taken := next[id]; taken {
			return nil
		}
		next[id] = rows[i]
	}
	return next
}

// without returns the model less the rows that match, and those. It is nil if any is cold.
func (m model) without(matches func(int, modelRow) bool) (next model, ids []int, rows []modelRow) {
	next = maps.Clone(m)
	for id, row := range m {
		if matches(id, row) && row.cold {
			return nil, nil, nil
		} else if matches(id, row) {
			ids, rows = append(ids, id), append(rows, row)
			delete(next, id)
		}
	}
	return next, ids, rows
}

// Model holds seeded statements, loads and moves to a map, in what they do and in what they refuse.
func (s Suite) Model(t *testing.T) {
	const steps, keys = 120, 150
	name, r, m, today := s.create(t, "id", "n=integer"), rand.New(rand.NewPCG(1, 1)), model{}, 0
	outcomes := map[string]bool{}
	for step := range steps {
		from, since := r.IntN(keys), today-r.IntN(3)+1
		where := fmt.Sprintf("id BETWEEN %d AND %d AND time >= '%s' AND n %% 3 <> 1", from, from+60, day(since).Format(time.DateOnly))
		next, ids, rows := m.without(func(id int, row modelRow) bool {
			return id >= from && id <= from+60 && row.day >= since && row.n%3 != 1
		})
		var got, verb string
		var err error
		switch kind := r.IntN(12); {
		case kind < 6:
			ids, rows = nil, nil
			var listed, lines []string
			for range 1 + r.IntN(3) {
				id, row := r.IntN(keys), modelRow{today + r.IntN(3) - 1, r.IntN(100), kind == 0}
				ids, rows = append(ids, id), append(rows, row)
				listed = append(listed, fmt.Sprintf("(%d, %d, '%s')", row.n, id, day(row.day).Format(time.DateOnly)))
				lines = append(lines, fmt.Sprintf("%d,%s,%d\n", id, day(row.day).Format(time.RFC3339), row.n))
			}
			if next, verb = m.add(ids, rows), "INSERT"; kind > 0 {
				got, err = ask("INSERT INTO %s (n, id, time) VALUES %s", name, strings.Join(listed, ", "))
				break
			}
			path := filepath.Join(t.TempDir(), "rows.csv")
			check(t, os.WriteFile(path, []byte("id,time,n\n"+strings.Join(lines, "")), 0o600))
			_, err = weir("table", "load", name, "--from", path, "--again")
			verb, got = "load", fmt.Sprint("load ", len(ids))
		case kind < 9:
			shift := r.IntN(3)
			if s.Cuts != nil { // no row may change its node
				shift = 0
			}
			for i := range ids {
				ids[i], rows[i].n = ids[i]+shift, rows[i].n+ids[i]
			}
			if verb = "UPDATE"; next != nil {
				next = next.add(ids, rows)
			}
			got, err = ask("UPDATE %s SET %sn = n + id WHERE %s", name, []string{"", "id = id + 1, ", "id = id + 2, "}[shift], where)
		case kind < 11:
			verb = "DELETE"
			got, err = ask("DELETE FROM %s WHERE %s", name, where)
		default:
			today++
			check(t, s.move(name, day(today), nil))
			for id, row := range m {
				m[id] = modelRow{row.day, row.n, row.cold || row.day < today}
			}
			continue
		}
		if outcomes[fmt.Sprint(verb, next == nil)] = true; next == nil && (err == nil || !strings.Contains(err.Error(), "the key") && !strings.Contains(err.Error(), "cold rows")) {
			t.Fatalf("step %d: got %q, %v; want %s refused", step, got, err, verb)
		} else if next != nil && (err != nil || got != fmt.Sprint(verb, " ", len(ids))) {
			t.Fatalf("step %d: got %q, %v; want %s %d", step, got, err, verb, len(ids))
		} else if next != nil {
			m = next
		}
		expect(t, m.String(), "SELECT id, n FROM %s ORDER BY id", name)
	}
	if len(outcomes) < 8 {
		t.Errorf("not every kind of change was both made and refused: %v", outcomes)
	}
}

// awkward has, for each column, its type and the values on which databases differ.
var awkward = [][]string{
	{"i=integer", "0", "-1", "9223372036854775807", "-9223372036854775807", "9007199254740993"},
	{"f=float", "CAST('NaN' AS float)", "CAST('Infinity' AS float)", "CAST('-Infinity' AS float)", "CAST('-0' AS float)", "0", "1.5", "9007199254740992e0"},
	{"d=decimal(38,2)", "0", "-0.01", "10.5", "9.99", "-123456789012345678901234567890.12"},
	{"s=string", "''", "'a'", "'A'", "'a '", "'é'", "'Z'", "'1'", "'NaN'", "'it''s?'"},
	{"y=bytes", `CAST('\x' AS bytes)`, `CAST('\x00' AS bytes)`, `CAST('\x0001' AS bytes)`, `CAST('\xff' AS bytes)`},
	{"b=boolean", "true", "false"},
	{"e=date", "DATE '1969-12-31'", "DATE '2020-02-29'"},
	{"l=list(float)", "point(1, 2)", "point(2)"},
	{"r=struct(mean float, cos1 float, sin1 float)", "fourier(point(1, 2, 4, 0), 1)"},
}

func pick(r *rand.Rand, among []string) string {
	if r.IntN(8) == 0 {
		return "NULL"
	}
	return among[r.IntN(len(among))]
}

func condition(r *rand.Rand, depth int) string {
	column := awkward[r.IntN(len(awkward))]
	name, constants := column[0][:1], column[1:]
	if strings.Contains("ifd", name) && r.IntN(4) == 0 {
		constants = awkward[r.IntN(3)][1:]
	}
	comparison := []string{"=", "<>", "<", "<=", ">", ">="}[r.IntN(6)]
	switch kind := r.IntN(5 + 4*depth); {
	case kind == 0:
		return name + " IS NULL"
	case kind == 1:
		return fmt.Sprintf("%s IN (%s, %s)", name, pick(r, constants), pick(r, constants))
	case kind == 2:
		return fmt.Sprint(pick(r, constants), " ", comparison, " ", name)
	case kind == 3:
		return fmt.Sprint(name, " ", comparison, " ", pick(r, constants))
	case kind == 4:
		return []string{"b", "id % 2 = 0", "e < TIMESTAMP '2020-02-29 00:00:01'"}[r.IntN(3)]
	case kind%3 == 0:
		return "NOT (" + condition(r, depth-1) + ")"
	}
	return "(" + condition(r, depth-1) + []string{" AND ", " OR "}[r.IntN(2)] + condition(r, depth-1) + ")"
}

// Values holds awkward values, and conditions on them, to the same rows with no database under them.
func (s Suite) Values(t *testing.T) {
	var columns, rows, selects []string
	for _, c := range awkward {
		columns = append(columns, c[0])
	}
	name, r := s.create(t, "id", columns...), rand.New(rand.NewPCG(2, 2))
	for id := range 40 {
		row, items := fmt.Sprintf("%d, '%s'", id, old), fmt.Sprintf("SELECT %d AS id, TIMESTAMP '%s' AS time", id, old)
		for _, c := range awkward {
			value := pick(r, c[1:])
			row, items = row+", "+value, items+fmt.Sprintf(", CAST(%s AS %s) AS %s", value, c[0][2:], c[0][:1])
		}
		rows, selects = append(rows, "("+row+")"), append(selects, items)
	}
	twin := filepath.Join(t.TempDir(), "twin.parquet")
	must(t, "sql", strings.Join(selects, " UNION ALL "), "--output", twin)
	expect(t, "INSERT 40", "INSERT INTO %s VALUES %s", name, strings.Join(rows, ", "))
	same := func(items, where string) {
		want, err := ask("SELECT %s FROM '%s' WHERE %s ORDER BY id", items, twin, where)
		check(t, err)
		expect(t, want, "SELECT %s FROM %s WHERE %s ORDER BY id", items, name, where)
	}
	same("*", "true")
	for range 100 {
		same("id", condition(r, r.IntN(3)))
	}
	same("id", "id IN ("+strings.Repeat("3, ", 5000)+"4)")
	check(t, s.move(name, time.Now(), nil))
	same("*", "true")

	for _, c := range awkward[2:7] { // each as a key, which is looked for in both tiers
		name := s.create(t, c[0][:1]+",id", c[0])
		insert := func(value string) (string, error) {
			return ask("INSERT INTO %s VALUES (1, '%s', %s)", name, old, value)
		}
		for _, tier := range []string{"", "a hot row", "a cold row"} {
			for _, value := range c[1:] {
				if _, err := insert(value); (err == nil) != (tier == "") || err != nil && !strings.Contains(err.Error(), tier) {
					t.Fatalf("%s as a key: got %v, want %q", value, err, tier)
				}
			}
			if tier == "a hot row" {
				check(t, s.move(name, time.Now(), nil))
			}
		}
	}
}

// Aggregates holds those that the database computes to the same rows in a file, and checks which those are.
func (s Suite) Aggregates(t *testing.T) {
	name, path := s.create(t, "id", "g=string", "n=integer", "f=float"), filepath.Join(t.TempDir(), "rows.csv")
	text := []byte("id,time,g,n,f\n")
	for id := range 7000 { // each tier's sum overflows, and the whole does not
		at, n := fresh, -1<<62+id
		if id < 1000 {
			at = old
		}
		if id < 1000 || id >= 4500 {
			n = 1 << 62
		}
		text = fmt.Appendf(text, "%d,%sT00:00:00Z,%s,%d,%s\n", id, at, []string{"a", "A", "", "b"}[id%4], n, []string{"1.5", "-2", "", "NaN", "7"}[id%4+id%8/7])
	}
	check(t, os.WriteFile(path, text, 0o600))
	expect(t, "INSERT 7000", "INSERT INTO %s SELECT * FROM '%s'", name, path)
	check(t, s.move(name, time.Now(), nil))
	for query, pushed := range map[string]bool{
		"SELECT count(*), count(f), sum(n), min(f), max(f), max(time) FROM %s":                     true,
		"SELECT g, count(*) + 1, sum(n), min(f), max(f), min(id) FROM %s GROUP BY g ORDER BY g":    true,
		"SELECT time, g, sum(id) FROM %s WHERE id > 500 AND id <> 2000 GROUP BY ALL ORDER BY 1, 2": true,
		"SELECT g AS count1, count(*) FROM %s GROUP BY g HAVING max(id) > 6997 ORDER BY 1":         true,
		"SELECT count(*), sum(id) FROM %s WHERE id > 2000":                                         true,
		"SELECT count(*), sum(id) FROM %s WHERE id < 0":                                            false,
		"SELECT count(*) FROM %s WHERE id %% 7 > 0":                                                false,
		"SELECT avg(id), count(*) FROM %s":                                                         false,
		"SELECT sum(f), max(g) FROM %s":                                                            false,
		"SELECT count(DISTINCT g) FROM %s":                                                         false,
		"SELECT id, count(*) FROM %s GROUP BY id ORDER BY id DESC LIMIT 2":                         false,
		"SELECT count(*) FROM %[1]s AS a JOIN %[1]s AS b ON a.id = b.id + 1 WHERE a.id + 0 > 100":  false,
	} {
		want, err := ask(query, "'"+path+"'")
		check(t, err)
		expect(t, want, query, name)
		if plan := must(t, "sql", "--explain", fmt.Sprintf(query, name)); strings.Contains(plan, "hot tier, which computes") != pushed {
			t.Errorf("%s: want pushed = %t in\n%s", query, pushed, plan)
		}
	}
}
