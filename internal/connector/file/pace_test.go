package file_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
)

// A live stream that may wait an hour sends a piece after a pause, when it is full, and at the end; but not otherwise.
func TestAPaceGathersRowsAndLosesNone(t *testing.T) {
	in, out := io.Pipe()
	send := func(rows int) { _, _ = io.WriteString(out, strings.Repeat("7\n", rows)) }
	go func() { _, _ = io.WriteString(out, "n\n7\n") }()
	source, err := file.OpenSource(t.Context(), file.Input{Path: "-", Stdin: in})
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	reader, _ := source.Open(connector.Request{Columns: []int{0}, Pace: batch.Pace{Wait: time.Hour, MostRows: 100}})
	cursor := reader.NewCursor()
	claim := func() int {
		if err := cursor.Claim(context.Background()); errors.Is(err, io.EOF) {
			return 0
		}
		rows, _, _ := cursor.Decode()
		return rows.Rows
	}
	if rows := claim(); rows != 1 {
		t.Fatalf("the first piece has %d rows", rows)
	}
	before := time.Now()
	go func() {
		for range 400 {
			send(1)
		}
		out.Close()
	}()
	var sizes []int
	for rows := claim(); rows > 0; rows = claim() {
		if sizes = append(sizes, rows); cursor.Arrived().Before(before) {
			t.Errorf("piece %d arrived before it was sent", len(sizes))
		}
	}
	if !slices.Equal(sizes, []int{100, 100, 100, 100}) {
		t.Errorf("got pieces of %v rows", sizes)
	}
}
