package pilot

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/disk"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/promise"
	"github.com/weir/weir/internal/workflow"
)

var _ = flag.Bool("rewrite", false, "write the fixtures that are absent")

// The fixture is of a pilot that was killed between two plans, with words in place of the rig's addresses and folder.
func TestAStoredJournalIsRecalled(t *testing.T) {
	beDoomed(t)
	r := newRig(t, workflow.ExactlyOnce, "")
	d, sites := r.deployer(), r.workflow.Network.Sites
	own := [][2]string{
		{"$NORTH", sites[0].Platforms[0].Endpoint.Text}, {"$SOUTH", sites[1].Platforms[0].Endpoint.Text},
		{"$BROKER", strings.TrimPrefix(sites[0].Broker.Text, "kafka://")}, {"$FOLDER", filepath.ToSlash(r.dir)},
	}
	text := string(promise.Fixture(t, "testdata/journal.v1.json", func() []byte {
		change, kill := r.doomed()
		r.once("PUT south deposits", kill)
		change()
		record, _ := d.unattended("counting")
		var written json.RawMessage
		r.must(disk.Load(filepath.Join(Folder(d.Home, record.Name), changesFolder, journalFile), &written))
		text := string(written)
		for _, pair := range own {
			text = strings.ReplaceAll(text, pair[1], pair[0])
		}
		return []byte(text + "\n")
	}))
	promise.JSON[journal](t, "testdata/journal.v1.json")
	for _, pair := range own {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	left := &orphan{folder: &folder{path: t.TempDir()}}
	r.must(disk.Save(filepath.Join(left.path, changesFolder, journalFile), json.RawMessage(text)))

	p := r.plan(onNorth)
	heir := d.newDeployment(p)
	heir.equip(d, p.Workflow, true)
	r.must(heir.recall(p, left))
	var got, want [][]plan.Placement
	for _, s := range heir.stages() {
		got = append(got, plan.Placements(s.plan.Chains))
		if slices.ContainsFunc(s.jobs, func(j *job) bool { return !strings.Contains(text, `"name":"`+j.Name+`"`) }) {
			t.Error("a job has another name than it had")
		}
	}
	for _, chains := range []string{spread, fromSouth} {
		want = append(want, plan.Placements(r.plan(chains).Chains))
	}
	if heir.Phase != starting || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("it is %q, between %v", heir.Phase, got)
	}
}

func TestNoKeyOfAJournalIsLost(t *testing.T) {
	promise.JSON[journal](t, "testdata/keys.v1.json")
}
