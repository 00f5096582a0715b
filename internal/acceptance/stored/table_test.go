package stored

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/optimizer"
)

const (
	commits = 21 // the log has a checkpoint after 20

	overTable = `operators:
  - {name: places, type: source, from: "table:places", time: at}
  - {name: totals, type: aggregate, input: places, by: [open], select: ["sum(price) AS total", "count(*) AS n"]}
  - {name: out, type: sink, input: totals, to: out-totals.csv}
`
	placesHeader = "id,name,open,price,day,at,lat,lon\n"
)

// places returns a commit's two rows. They lie far apart, so that the bounds of a file rule nothing out, and only its indexes do.
func places(commit int) string {
	return fmt.Sprintf("%d,a%d,true,%d.25,2024-01-%02d,2024-01-01T00:00:%02dZ,-%d.5,-100\n%d,z%d,false,,2024-02-01,2024-02-01T00:00:00.5Z,%d.5,100\n",
		commit, commit, commit, commit, commit, commit, 100-commit, commit, commit)
}

// unpackTable enters a home with a table that has every kind of index, and a job that was stopped amid its files.
func unpackTable(t *testing.T) {
	unpack(t, "table.zip", func() []string {
		create := []string{"table", "create", "places", "--layout", "id"}
		for _, column := range strings.Fields("id=integer name=string open=boolean price=decimal(10,2) day=date at=time lat=float lon=float") {
			create = append(create, "--columns", column)
		}
		weir(t, create...)
		for commit := 1; commit <= commits; commit++ {
			must(t, os.WriteFile("more.csv", []byte(placesHeader+places(commit)), 0o600))
			weir(t, "table", "load", "places", "--from", "more.csv")
		}
		weir(t, "table", "index", "places", "bloom(id)", "values(name)", "minmax(abs(lat))", "box(lat, lon)")
		must(t, os.WriteFile("workflow.yaml", []byte(overTable), 0o600))
		return append(writeCheckpoint(t, optimizer.Config{}), "home/tables", "workflow.yaml")
	})
}

func TestAStoredTableHasItsRows(t *testing.T) {
	unpackTable(t)
	want := placesHeader
	for commit := 1; commit <= commits; commit++ {
		want += places(commit)
	}
	sameLines(t, "the table", weir(t, "sql", "SELECT * FROM places"), want)
	for commit := range commits - 1 {
		must(t, os.Remove(filepath.Join("home/tables/places/data/_delta_log", fmt.Sprintf("%020d.json", commit))))
	}
	sameLines(t, "the table, from its log's checkpoint,", weir(t, "sql", "SELECT * FROM places"), want)
}

func TestEachStoredIndexSkipsFiles(t *testing.T) {
	unpackTable(t)
	for where, want := range map[string]string{
		"id = 93":                                "id\n93\n",
		"name LIKE '%z7'":                        "id\n93\n",
		"abs(lat) = 7.5":                         "id\n7\n93\n",
		"st_distance(lat, lon, 7.5, 100) < 1000": "id\n93\n",
	} {
		got, stats, _ := try(t, "sql", "SELECT id FROM places WHERE "+where+" ORDER BY id", "--stats=json")
		var read struct {
			Files int `json:"files_read"`
		}
		if err := json.Unmarshal([]byte(stats), &read); err != nil || got != want || read.Files != 1 {
			t.Errorf("%s gives %q, and %s", where, got, stats)
		}
	}
}

func TestAJobGoesOnInAStoredTable(t *testing.T) {
	unpackTable(t)
	weir(t, "run", "workflow.yaml", "--checkpoint", "state", "--no-store")
	wantOutputs(t)
}
