package kafka

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/promise"
)

var _ = flag.Bool("rewrite", false, "write the fixtures that are absent")

func TestAStoredMarkResumes(t *testing.T) {
	_, a := fake(t, 2)
	client := producer(t, a)
	put(t, client, 0, 1, 2, 3)
	put(t, client, 1, 4, 5, 6)
	s := source(t, Input{Address: a, Finite: true})
	begin(t, s, connector.Request{From: fmt.Appendf(nil, `{"topic":%q,"next":{"0":1,"1":2},"stop":{"0":2,"1":3}}`, s.id)}).expect(2, 6)
}

// Each fixture has the records of a link: a row, a watermark, a row of NULLs and the end.
func TestAStoredLinkIsRead(t *testing.T) {
	types := []batch.Type{batch.Time.Type(), batch.Int.Type(), batch.Float.Type(), batch.DecimalOf(2), batch.String.Type(), batch.Bool.Type()}
	full, blank := batch.New(types), batch.New(types)
	full.AppendValues(-1, 300, 0.1, batch.Int128Of(-250), "\"é\n", true)
	blank.AppendValues(9, nil, nil, nil, nil, nil)
	type record struct{ Key, Value []byte }
	for name, asJSON := range map[string]bool{"batches": false, "strings": true} {
		link := Link{Partitions: 1, JSON: asJSON, Types: types, Span: 1}
		var records []record
		must(t, json.Unmarshal(promise.Fixture(t, "testdata/link-"+name+".v1.json", func() []byte {
			_, link.Address = fake(t, 1)
			to := link.Destination()
			defer to.Close()
			_, err := to.Open(t.Context(), "writer")
			must(t, err)
			must(t, to.Deliver(t.Context(), []connector.Entry{{Rows: full}, {Watermark: 5}}, 2))
			must(t, to.Deliver(t.Context(), []connector.Entry{{Rows: blank}, {Watermark: endOfInput}}, 4))
			var written []record
			for client := producer(t, link.Address, kgo.ConsumeTopics("t")); len(written) < 4; {
				client.PollFetches(t.Context()).EachRecord(func(r *kgo.Record) { written = append(written, record{r.Key, r.Value}) })
			}
			text, err := json.Marshal(written)
			must(t, err)
			return append(text, '\n')
		}), &records))
		_, link.Address = fake(t, 1)
		client := producer(t, link.Address)
		for _, r := range records {
			must(t, client.ProduceSync(t.Context(), &kgo.Record{Key: r.Key, Value: r.Value}).FirstErr())
		}
		want := []string{`["-1","300","0.1","-2.50","\"é\n","true"]`, "watermark 5", `["9",null,null,null,null,null]`}
		if got := readLink(t, link, `[{"offset":0,"watermark":-9}]`); !slices.Equal(got, want) {
			t.Errorf("%s: got %s", name, strings.Join(got, " "))
		}
		if got := readLink(t, link, `[{"offset":2,"watermark":5}]`); !slices.Equal(got, want[2:]) {
			t.Errorf("%s, from a stored mark: got %s", name, strings.Join(got, " "))
		}
	}
}

func readLink(t *testing.T, link Link, mark string) (seen []string) {
	reader, err := link.Source("reader", nil).Open(connector.Request{From: []byte(mark)})
	must(t, err)
	defer reader.Close()
	for cursor := reader.NewCursor(); ; {
		before := cursor.(connector.Watermarked).Watermark()
		err := cursor.Claim(t.Context())
		if errors.Is(err, io.EOF) {
			return seen
		}
		must(t, err)
		rows, _, err := cursor.Decode()
		must(t, err)
		for row := range rows.Rows {
			seen = append(seen, string(appendStrings(nil, rows, row)))
		}
		if w := cursor.(connector.Watermarked).Watermark(); w > before && w < endOfInput-1 {
			seen = append(seen, fmt.Sprint("watermark ", w))
		}
	}
}
