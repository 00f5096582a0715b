package draw

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/unit"
)

// Status tells how deployments are doing, and what pilots have decided.
func Status(records []pilot.Record, histories []steer.History, home string) string {
	if len(records)+len(histories) == 0 {
		return "There are no deployments.\n"
	}
	var sections []string
	for _, r := range records {
		text := fmt.Sprintf("%s is %s: %s, %s%s.\n", r.Name, r.State, prose.Printable(r.Workflow), r.Delivery, unless(r.Started.IsZero(), ", started "+r.Started.UTC().Format(time.RFC3339)))
		for line := range strings.Lines(r.Trouble) {
			text += prose.Printable(strings.TrimSpace(line)) + "\n"
		}
		if r.State == pilot.Unattended {
			text += "No process watches it, so the counts are old. weir stop " + r.Name + " removes what is left.\n"
		}
		if log := filepath.Join(pilot.Folder(home, r.Name), pilot.LogFile); exists(log) {
			text += "Its log and standard output are in " + prose.Printable(filepath.Dir(log)) + ".\n"
		}
		var lines [][]string
		for _, j := range r.Jobs {
			where := "this machine" // in the process that watches, which is not the one that asks
			if j.Platform != "" {
				where = j.Target().Name()
			}
			lines = append(lines, []string{
				j.Name, where, string(j.State), unit.Count(j.Rows), size(float64(j.SpooledBytes)), strings.Join(j.Operators, ", "), j.Trouble,
			})
		}
		sections = append(sections, text+"\n"+grid([]string{"job", "where", "state", ">rows out", ">spooled", "operators", "trouble"}, lines))
	}
	for _, h := range histories {
		sections = append(sections, history(h))
	}
	return strings.Join(sections, "\n")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

type statusJSON struct {
	Version     int             `json:"version"`
	Deployments []pilot.Summary `json:"deployments"`
	Pilots      []steer.History `json:"pilots"`
}

// StatusJSON is [Status] for programs.
func StatusJSON(records []pilot.Record, histories []steer.History) ([]byte, error) {
	return indented(statusJSON{1, pilot.Summaries(records), append([]steer.History{}, histories...)})
}

// Exported tells which files hold which nest, and which topics join them to the rest of their plan.
func Exported(l *pilot.Layout, folder string) string {
	var text string
	for _, part := range l.Parts {
		if platform.Of(part.Target.Type).Dialect == nil {
			continue
		}
		text += fmt.Sprintf("Wrote %s for %s.\n", prose.Printable(filepath.Join(folder, part.Name+".sql")), prose.Printable(part.Target.Name()))
		for i, links := range [][]*platform.Link{part.In, part.Out} {
			for _, link := range links {
				text += fmt.Sprintf("  It %s %s, a topic of %s, for the stream %s.\n", []string{"reads", "writes"}[i], link.Address, unit.Plural(int64(link.Partitions), "partition"), prose.Printable(link.From.Name()))
			}
		}
	}
	return text + "\n"
}
