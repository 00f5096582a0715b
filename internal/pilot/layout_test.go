package pilot

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/workflow"
)

const sites = `network:
  sites:
    - {name: edge, broker: "kafka://edge", platforms: [{type: embedded, cores: 4}]}
    - {name: office, platforms: [{type: spark, cores: 4}]}
    - {name: cloud, broker: "kafka://cloud", platforms: [{type: flink, cores: 8}]}
  defaults: {latency: 1ms, bandwidth: 1Gbit/s}
  links: [{between: [edge, cloud]}, {between: [cloud, office]}]
`

// farms has two sites with no broker of their own.
const farms = `network:
  sites:
    - {name: edge, broker: "kafka://edge"}
    - {name: cloud, broker: "kafka://cloud"}
    - {name: mill, platforms: [{type: embedded, cores: 1}]}
    - {name: barn, platforms: [{type: embedded, cores: 1}]}
  links: [{between: [mill, barn], latency: 1ms, bandwidth: 1Gbit/s}]
`

func TestPlansAreCutIntoPartsAndLinks(t *testing.T) {
	const there = `
- {name: rows, type: source, from: rows.csv, site: edge}
- {name: wide, type: map, input: rows, select: [n + 1 AS n], site: cloud, parallelism: 3}
- {name: back, type: map, input: wide, select: [n + 2 AS n], site: edge}
- {name: again, type: map, input: back, select: [n + 3 AS n], site: cloud, parallelism: 2}
- {name: out, type: sink, input: again, to: "-", site: cloud}`
	for _, c := range []struct{ name, text, want string }{
		{"a path that leaves and comes back", "operators:" + there, `edge/embedded: rows; writes rows to cloud ×3
cloud/flink: wide; writes wide to edge ×1
edge/embedded: back; writes back to cloud ×2
cloud/flink: again; writes again to cloud ×1
this process: out
`},
		{"exactly-once lets Flink write in parallel", "delivery: exactly-once\noperators:" + there, `edge/embedded: rows; writes rows to cloud ×3
cloud/flink: wide; writes wide to edge ×3
edge/embedded: back; writes back to cloud ×2
cloud/flink: again; writes again to cloud ×2
this process: out
`},
		{"one copy for each target, and files for Spark", `operators:
- {name: rows, type: source, from: rows.csv, site: office}
- {name: a, type: map, input: rows, select: [n + 1 AS n], site: cloud, parallelism: 1}
- {name: b, type: map, input: rows, select: [n + 2 AS n], site: cloud, parallelism: 4}
- {name: c, type: union, input: [a, b], site: office, parallelism: 2}
- {name: out, type: sink, input: c, to: out.csv, site: edge}`, `this process: rows; writes rows to cloud ×4
cloud/flink: a; writes a to cloud ×1 as JSON
cloud/flink: b; writes b to cloud ×1 as JSON
office/spark: c; writes c to edge ×1 as JSON
edge/embedded: out
`},
		{"rows that must stay take a broker within their sites", `operators:
- {name: rows, type: source, from: rows.csv, site: mill, stay: [mill, barn, cloud]}
- {name: out, type: sink, input: rows, to: out.csv, site: barn}`, `mill/embedded: rows; writes rows to cloud ×1
barn/embedded: out
`},
		{"and no other", `operators:
- {name: rows, type: source, from: rows.csv, site: mill, stay: [mill, barn]}
- {name: out, type: sink, input: rows, to: out.csv, site: barn}`,
			`streams between jobs pass through Kafka, and the rows of "rows" must stay within mill and barn, where there is no broker; give "barn" one, as in broker: kafka://HOST:9092`},
		{"their summary takes any", `operators:
- {name: rows, type: source, from: rows.csv, site: mill, stay: [mill]}
- {name: total, type: aggregate, input: rows, select: [sum(n) AS n], site: barn}
- {name: out, type: sink, input: total, to: out.csv, site: barn}`, `mill/embedded: rows total.partial; writes total.partial to edge ×1
barn/embedded: total out
`},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "rows.csv"), []byte("n\n1\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		net := sites
		if strings.Contains(c.text, "mill") {
			net = farms
		}
		w, err := workflow.Parse(t.Context(), filepath.Join(dir, "w.yaml"), []byte(net+c.text), workflow.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer w.Close()
		p, err := optimizer.Optimize(t.Context(), w, optimizer.Config{})
		if err != nil {
			t.Fatal(err)
		}
		layout, err := Lay(p, "w", func(network.Target) bool { return true })
		if err != nil {
			if !strings.HasSuffix(err.Error(), c.want) {
				t.Errorf("%s: %v", c.name, err)
			}
		} else if got := describe(layout); got != c.want {
			t.Errorf("%s:\n%s", c.name, got)
		}
	}
}

func describe(l *Layout) (text string) {
	for _, part := range l.Parts {
		text += Where(part.Target) + ":"
		for _, op := range part.Operators() {
			text += " " + op.Name
		}
		for _, link := range part.Out {
			text += fmt.Sprintf("; writes %s to %s ×%d", link.From.Name(), strings.TrimSuffix(link.Address.Brokers[0], ":9092"), link.Partitions)
			if link.JSON {
				text += " as JSON"
			}
		}
		text += "\n"
	}
	return text
}
