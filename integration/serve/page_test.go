//go:build integration

package serve_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// markup would run, or at least make an element, if it were ever taken for markup.
const markup = `<img src=x onerror=alert(1)></script><b>`

func (b *browser) hasNoMarkup() {
	b.Helper()
	if n := eval[int](b, `document.querySelectorAll("b, img:not(.brand img)").length`); n > 0 {
		b.Errorf("a user's text made %d elements", n)
	}
}

func TestEditPlanRunWatch(t *testing.T) {
	s := newService(t).start()
	b := s.browse(s.url)
	b.see("button", "zigzag")
	b.picture("welcome")
	b.click("a", "Jobs")
	b.see("h2", "Nothing has run yet")
	b.click("a", "Edit")
	b.click("button", "harbour-watch")
	b.see(".chip", "Proven best")

	// A filter goes between the source and its reader, first with a mistake.
	b.click("a", "Edit")
	b.click(`[data-id="0"]`, "ais")
	b.click("#add:enabled", "")
	b.see(".item.faulty", "filter")
	b.fill("#field-name", "big")
	b.see(".item", "big")
	b.fill("#field-where", "draught > 1")
	b.see(".field .worse", `no column "draught"`)
	b.picture("edit")
	b.fill("#field-where", "mmsi > 0")
	b.see(".item", "mmsi > 0")
	b.drag(`[data-id="5"] .port`, `[data-id="1"]`)
	b.see(".problems", "No mistakes in 6 operators")
	b.click(`[data-id="2"]`, "speeds")
	b.see("#field-name", "speeds")
	b.fill("#field-name", "ais")
	b.see(".field .worse", "Another operator is called ais")
	b.fill("#field-name", markup)
	b.see(".item", markup)
	b.see(".problems", "No mistakes")
	b.hasNoMarkup()

	b.click("button", "YAML")
	b.see(".line", "# Replays one harbour")
	b.see(".line", "input: big")
	eval[bool](b, `const e = find(".yaml textarea"), at = e.value.indexOf("sog > 2"); e.focus(); e.setSelectionRange(at, at); true`)
	b.press("x")
	b.see(".line.faulty .message", `no column "xsog"`)
	b.picture("yaml")
	b.press(kb.Backspace)
	b.see(".problems", "No mistakes")

	b.do(chromedp.Reload())
	b.click("a", "Plan it")
	b.see(".card .item", markup)
	b.hasNoMarkup()
	b.click("#adapt", "")
	b.click("#run", "Run")
	b.see("header.job .chip", "running")
	b.see(".item", "predicted 100/s")
	b.see(".meter", "held back")
	b.see(".timeline .decision", "")
	b.see("td", markup)
	b.see("#output", "2026-")
	b.hasNoMarkup()
	b.picture("watch")
	b.click("#end", "Stop")
	b.see("header.job .chip", "stopped")

	s.check(s.end(syscall.SIGTERM))
	b.see("[role=alert]", "does not answer")
}

func TestAPlanIsSteeredByKeyboard(t *testing.T) {
	s := newService(t)
	s.start("--token-file", s.write("token", token))
	b := s.browse(s.url)
	b.see("#token", "")
	b.press("wrong", kb.Enter)
	b.see("dialog", "That was not the token")
	b.press(token, kb.Enter)
	b.tabTo("button", "zigzag")
	b.press(kb.Enter)
	b.see(".frame", "cloudflink")
	b.see(".front .point", "")
	widths := eval[[]float64](b, `[...document.querySelectorAll(".edges .crossing")].map((e) => Number(e.getAttribute("stroke-width")))`)
	if len(widths) != 3 || widths[0] < 2*widths[2] {
		t.Errorf("the links from the harbours should be far wider than the one to the cloud: %v", widths)
	}
	b.picture("plan")

	b.tabTo(".item", "")
	b.press(kb.ArrowDown, kb.ArrowDown, kb.ArrowDown, kb.ArrowUp)
	if at := eval[string](b, "document.activeElement.dataset.id"); at != "turning.partial@north" {
		t.Errorf("the arrows led to %s", at)
	}
	b.press(kb.ArrowRight, kb.Enter)
	b.see(".panel h2", "turning")
	b.see(".panel .chip", "sampled")
	b.tabTo(`button:enabled[aria-label="Pin cloud on flink"]`, "")
	b.press(kb.Enter)
	b.see(".item.pinned.changed", "turning")
	b.see(".tile .worse", "+")
	b.see(`button:enabled[aria-label="Pin as 2 tasks"]`, "")
	b.picture("pinned")
	b.tabTo(".item[tabindex='0']", "")
	b.press(kb.Escape)
	b.see(".panel li", "region → cloud")

	b.tabTo("#reset", "")
	b.press(kb.Enter)
	b.see(".stage[aria-busy=false]:not(:has(.changed))", "")
	b.tabTo("#weight-money", "")
	b.press(kb.Home)
	b.see(".notice", "no weight is above 0")
	b.press(kb.Tab, kb.End)
	b.see(".tile:has(.better)", "Latency")
	b.see(".panel li", "Batches")
	b.tabTo(".point", "")
	b.press(kb.Enter)
	b.see(".pins", "A plan from the front")

	b.tabTo("a", "API")
	b.press(kb.Enter)
	b.tabTo(".route summary", "/workflow")
	b.press(kb.Enter)
	b.see(".keys", "time_limit")
	b.picture("reference")
}

func TestAWorkflowIsBuiltFromNothing(t *testing.T) {
	s := newService(t).start()
	s.write("rows.csv", "k,v\na,1\nb,2\n")
	b := s.browse(s.url)
	b.click("button", "Start from nothing")
	b.click("button", "Add a source")
	b.fill("#field-from", "../rows.csv")
	b.see(".field .worse", "--allow-read")
	b.fill("#field-from", "rows.csv")
	b.see(".item", "rows.csv")
	b.tabTo(".toolbar select", "")
	b.press("sink", kb.Tab, kb.Enter)
	b.fill("#field-to", "-")
	b.see(".problems", "No mistakes in 2")
	b.click(`[data-id="1"]`, "")
	b.press(kb.Delete)
	b.see(".problems li", "")
	b.click("a", "Plan it")
	b.see("h2", "There is no plan")
	b.picture("no-plan")
	b.click("a", "Edit the workflow")
	b.click("button", "Undo")
	b.see(".problems", "No mistakes in 2")
	b.click("a", "Plan it")
	b.click("#run", "")
	b.see("header.job .chip", "complete")
	b.see("#output", "b,2")

	b.click("#open", "")
	b.see("dialog", "This replaces your changes")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("dialog input"), []string{s.write("mine.txt", "\xff\xfen\x00a\x00m\x00e\x00:\x00 \x00[\x00")}))
	b.see("h2", "This cannot be drawn")
}

func TestTheEditorSuggestsTheNextOperator(t *testing.T) {
	s := newService(t).start()
	s.write("rows.csv", "k,v\na,1\nb,2\n")
	b := s.browse(s.url)
	b.click("button", "Start from nothing")
	b.click("button", "Add a source")
	b.fill("#field-from", "rows.csv")
	b.see(".item", "rows.csv")

	// With no run yet, the examples suggest.
	b.see(".suggestions button", "%")
	b.picture("suggest")
	b.click(".suggestions button", "filter")
	b.fill("#field-where", "v > 1")
	b.see(".item", "v > 1")
	share := `parseInt([...document.querySelectorAll(".suggestions button")].find((e) => e.textContent.startsWith("sink"))?.textContent.slice(4) ?? "0")`
	before := eval[int](b, share)
	b.tabTo(".toolbar select", "")
	b.press("sink", kb.Tab, kb.Enter)
	b.fill("#field-to", "-")
	b.see(".problems", "No mistakes in 3")
	if !eval[bool](b, `document.querySelector(".suggestions").hidden`) {
		t.Error("something is suggested after a sink")
	}

	// A run teaches it that a sink may follow the filter.
	b.click("a", "Plan it")
	b.click("#run", "")
	b.see("header.job .chip", "complete")
	b.click("a", "Edit")
	b.click(`[data-id="1"]`, "")
	b.fill("#field-where", "v > 0")
	b.see(".item", "v > 0")
	if after := eval[int](b, share); after <= before {
		t.Errorf("a sink was %d%% likely before the run, and is %d%% after it", before, after)
	}
}

func TestTwoHundredOperatorsStayUsable(t *testing.T) {
	s := newService(t).start("--allow-write", ".")
	text := fmt.Sprintf("name: many\nnetwork: %q\ngoal: {minimize: money}\noperators:\n- {name: ais, type: source, site: north, from: %q, time: time, lateness: 3m, rate: 2000/s}\n",
		s.example("network.yaml"), s.example("data/north.csv.gz"))
	for i := range 40 {
		text += strings.ReplaceAll(`- {name: fast#, type: filter, input: ais, where: sog * 4 > #}
- {name: scaled#, type: map, input: fast#, select: [mmsi, time, sog + # AS v]}
- {name: most#, type: aggregate, input: scaled#, by: [mmsi], window: {size: 1#m}, select: [max(v) AS v]}
- {name: high#, type: filter, input: most#, where: v > 9}
- {name: out#, type: sink, input: high#, to: out#.csv, site: cloud}
`, "#", fmt.Sprint(i))
	}
	s.write("many.yaml", text)
	b := s.browse(s.url)
	b.click("button", "many.yaml")
	b.see(".frame", "north")
	for _, view := range []string{"Plan", "Edit"} {
		b.click("a", view)
		b.see("[aria-current=page]", view)
		b.see(".item", "out39")
		overlaps := eval[int](b, `const all = [...document.querySelectorAll(".card")].map((e) => e.getBoundingClientRect());
			all.flatMap((a, i) => all.slice(i + 1).filter((b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)).length`)
		if items := eval[int](b, `document.querySelectorAll(".item").length`); items < 200 || overlaps > 0 {
			t.Errorf("%s has %d operators, and %d cards overlap", view, items, overlaps)
		}
		b.fill(".zoom input", "high31")
		b.see(".panel h2", "high31")
		if !eval[bool](b, `const r = find(".item[aria-pressed=true]").getBoundingClientRect(); r.top > 0 && r.bottom < innerHeight && r.height > 25`) {
			t.Errorf("%s does not show what was found at a size to read", view)
		}
		b.picture("many-" + view)
	}
}

func TestADrawingIsOneFile(t *testing.T) {
	s := newService(t)
	examples, err := filepath.Abs("../../examples")
	s.check(err)
	s.write("rows.csv", "k\n1\n")
	s.write("flow.yaml", fmt.Sprintf("name: %q\noperators: [{name: %[1]q, type: source, from: rows.csv}, {name: out, type: sink, input: %[1]q, to: '-'}]", markup))
	for name, c := range map[string]struct {
		args        []string
		item, panel string
	}{
		"markup": {[]string{"plan", "flow.yaml"}, markup, "Cores"},
		"ships":  {[]string{"plan", filepath.Join(examples, "ships/workflow.yaml")}, "zigzag", "The best other site"},
		"tune":   {[]string{"tune", filepath.Join(examples, "tune/orders.json"), "--price", "0.04"}, "the bottleneck", "Busiest task"},
	} {
		file := filepath.Join(s.folder, name+".html")
		if out, err := s.weir(append(c.args, "--html", file)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		b := s.browse("file://" + file)
		b.see(".item", c.item)
		b.picture("drawing-" + name)
		b.click(".item", c.item)
		b.see(".panel", c.panel)
		b.hasNoMarkup()
	}
}
