package xes

import (
	"reflect"
	"strings"
	"testing"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
)

// sample is spelled as the writer spells, and has every kind of attribute.
const sample = `<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1849-2016" xes.features="nested-attributes" xmlns="http://www.xes-standard.org/">
	<extension name="Concept" prefix="concept" uri="a"/>
	<extension name="Time" prefix="time" uri="b"/>
	<extension name="Lifecycle" prefix="lifecycle" uri="c"/>
	<extension name="Organizational" prefix="org" uri="d"/>
	<global scope="event">
		<string key="org:resource" value="nobody"/>
	</global>
	<classifier name="Who" keys="org:resource"/>
	<string key="concept:name" value="Orders"/>
	<trace>
		<boolean key="rush" value="true"/>
		<string key="concept:name" value="007"/>
		<event>
			<string key="org:resource" value="Zoë"/>
			<string key="concept:name" value="&lt;b&gt; &amp; &quot;c&quot;&#10;"/>
			<date key="time:timestamp" value="2024-03-01T09:00:00.123456789+05:30"/>
			<float key="cost" value="1.50">
				<string key="currency" value=""/>
			</float>
			<list key="items">
				<values>
					<int key="item" value="1"/>
					<id key="item" value="2"/>
				</values>
			</list>
			<container key="box"/>
		</event>
	</trace>
</log>
`

func written(t *testing.T, log *process.Log) string {
	t.Helper()
	var out strings.Builder
	if err := Write(t.Context(), &out, log); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func rewritten(t *testing.T, text string, how process.Reading) string {
	t.Helper()
	how.Whole = true
	log, err := read(text, how)
	if err != nil {
		t.Fatal(err)
	}
	return written(t, log)
}

func TestWritingLosesNothing(t *testing.T) {
	if got := rewritten(t, sample, process.Reading{}); got != sample {
		t.Errorf("got\n%s", got)
	}
}

func TestAnAttributeThatLosesItsPlaceIsKept(t *testing.T) {
	got := rewritten(t, sample, process.Reading{Activity: "org:resource", Case: "rush"})
	for _, want := range []string{`"concept:name" value="Zoë"`, `"original:concept:name" value="&lt;b`, `"concept:name" value="true"`, `"original:concept:name" value="007"`} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
}

func TestAttributesMoveWithTheirEvents(t *testing.T) {
	got := rewritten(t, oneTrace(event("b", "10:00:00Z", "late"), event("a", "09:00:00Z", "early")), process.Reading{})
	if log, err := read(got, process.Reading{Lifecycle: "distinct"}); err != nil || spell(log) != "1: a+early b+late" || log.Warnings != nil {
		t.Errorf("got %v from\n%s", err, got)
	}
}

func TestALogWithNoAttributesIsWritten(t *testing.T) {
	log := process.Of([]string{"a\tb", "c"}, nil)
	log.Cases[0].Times[1] = 1_700_000_000_000_001
	got, err := read(written(t, log), process.Reading{})
	if err != nil || spell(got) != spell(log) || !reflect.DeepEqual(got.Cases[0].Times, log.Cases[0].Times) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWhatXMLCannotHoldIsRefused(t *testing.T) {
	for _, name := range []string{"a\x1b", "a\xff"} {
		if err := Write(t.Context(), new(strings.Builder), process.Of([]string{name})); !diag.IsBadInput(err) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
