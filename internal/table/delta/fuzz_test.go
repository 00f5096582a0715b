package delta

import (
	"context"
	"encoding/json"
	"io/fs"
	"slices"
	"testing"

	"github.com/weir/weir/internal/acceptance/fuzztest"
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/object"
)

// oneCommit is a store whose log is one commit, in memory.
type oneCommit struct {
	object.Store
	text []byte
}

func (oneCommit) List(context.Context, string, string) ([]object.Object, error) {
	return []object.Object{{Key: commitKey(0)}}, nil
}

func (s oneCommit) Read(_ context.Context, key string) ([]byte, error) {
	if key != commitKey(0) {
		return nil, fs.ErrNotExist
	}
	return s.text, nil
}

// FuzzLog reads a commit with a schema and one file's statistics. Those two come apart, since the log has them as JSON within strings.
func FuzzLog(f *testing.F) {
	const actions = `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["timestampNtz"],"writerFeatures":[]}}
{"add":{"path":"d=1/a%20b","partitionValues":[{"key":"d","value":"2024-01-31"}],"tags":{"weir.exactBounds":"1"},"stats_parsed":{"numRecords":1}}}
{"remove":{"path":"c","deletionVector":{"offset":1}}}
{"txn":{"appId":"a","version":1}}`
	f.Add(actions, `{"type":"struct","fields":[{"name":"n","type":"float"},{"name":"d","type":"date"},{"name":"t","type":"timestamp"},{"name":"x","type":"decimal(10, 2)"}]}`,
		`{"numRecords":2,"minValues":{"n":-1.5,"t":"2024-01-31T10:00:00.000Z","x":1.25},"maxValues":{"n":"NaN","d":"2024-02-01"},"nullCount":{"n":0}}`)
	f.Add(actions, `{"type":"struct","fields":[{"name":"d","type":"binary","nullable":true,"metadata":{}},
{"name":"n","nullable":true,"type":{"type":"map","keyType":"string","valueType":{"type":"array","elementType":"long","containsNull":true}}}]}`, `{"minValues":{"n":[1]}}`)
	f.Add(actions, `{"type":"struct","fields":[{"name":"n","type":"long"},{"name":"n","type":"string"}]}`, "")
	f.Fuzz(func(t *testing.T, actions, schema, stats string) {
		described := must(json.Marshal(action{Metadata: &metadata{Schema: schema, Partitions: []string{"d"}}}))
		added := must(json.Marshal(action{Add: &File{Path: "first", Stats: stats}}))
		s, err := Open(t.Context(), oneCommit{text: slices.Concat(described, []byte("\n"), added, []byte("\n"+actions))}, Latest)
		if fuzztest.Refused(t, err) {
			return
		}
		fuzztest.Refused(t, s.Writable())
		for i, c := range s.Schema {
			if s.Schema.Index(c.Name) != i {
				t.Fatalf("two columns are called %q", c.Name)
			}
		}
		reader := Stats{Snapshot: s}
		for _, file := range s.Files {
			if reader.Load(file); outside(file.Path) {
				t.Fatalf("%q leads out of the table", file.Path)
			}
			for i, c := range s.Schema {
				bounds := reader.Bounds(i)
				partition, _ := Parse(file.Partition[c.Name], c.Type)
				for _, value := range []any{bounds.Min, bounds.Max, partition} {
					batch.NewVector(c.Type).AppendValue(value) // which panics at one of another type
				}
			}
		}
	})
}
