package file_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/shared"
)

// ships are the columns mmsi, time, lat and sog of the AIS file.
var ships = []int{0, 1, 2, 4}

func aisText(b *testing.B) string {
	compressed := must(os.ReadFile(shared.Path(b, "data/ais/santa_barbara_2018_0601-0604.csv.gz")))
	return string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(compressed))))))
}

func BenchmarkRead(b *testing.B) {
	text := aisText(b)
	plain := write(b, "ais.csv", text)
	converted := func(name string) func() string {
		return func() string {
			path := filepath.Join(b.TempDir(), name)
			schema, rows := load(b, file.Input{Path: plain})
			save(b, file.Output{Path: path, Schema: schema}, rows)
			return path
		}
	}
	for _, c := range []struct {
		name string
		path func() string
	}{
		{"csv", func() string { return plain }},
		{"quoted", func() string { return write(b, "q.csv", regexp.MustCompile(`[^,\n]+`).ReplaceAllString(text, `"$0"`)) }},
		{"gzip", converted("ais.csv.gz")},
		{"jsonl", converted("ais.jsonl")},
		{"parquet", converted("ais.parquet")},
	} {
		b.Run(c.name, func(b *testing.B) {
			source, rows := open(b, file.Input{Path: c.path()}), 0
			b.ReportAllocs()
			for b.Loop() {
				reader := must(source.Open(connector.Request{Columns: ships}))
				for cursor := reader.NewCursor(); cursor.Claim(b.Context()) == nil; {
					good, _, _ := cursor.Decode()
					rows += good.Rows
				}
				reader.Close()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(rows), "ns/row")
		})
	}
}

func BenchmarkOpenAndSample(b *testing.B) {
	path := write(b, "ais.csv", aisText(b))
	b.ReportAllocs()
	for b.Loop() {
		source := must(file.OpenSource(b.Context(), file.Input{Path: path}))
		must(source.Sample(ships, 16384))
		source.Close()
	}
}

func BenchmarkWrite(b *testing.B) {
	schema, rows := load(b, file.Input{Path: write(b, "ais.csv", aisText(b))})
	for _, name := range []string{"csv", "jsonl", "parquet", "table"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				save(b, file.Output{Path: "-", Stdout: io.Discard, Schema: schema, Options: format.WriteOptions{Format: name}}, rows)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows.Rows), "ns/row")
		})
	}
}
