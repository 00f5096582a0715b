package checkpoint

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/weir/weir/internal/acceptance/fuzztest"
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/disk"
)

// FuzzDecode reads a checkpoint whose checksums are right, whatever they cover, and which may then be cut short and have any end.
// What it accepts must be written and read again unchanged. A spool's files have the same records and batches.
func FuzzDecode(f *testing.F) {
	fields := batch.Schema{{Name: "a", Type: batch.String.Type()}, {Name: "b", Type: batch.DecimalOf(2)}}
	rows := batch.New([]batch.Type{batch.Time.Type(), batch.ListOf(batch.StructOf(fields)), batch.Bool.Type()})
	rows.AppendValues(7, []any{[]any{"x", batch.Int128Of(-5)}, nil}, true)
	f.Add(`{"name":"n","operators":[{"name":"a","rows_out":[1],"tasks":[{"watermark":5,"tables":1}],"source":{"mark":{"at":1},"partitions":{"0":4}}}]}`,
		rows.AppendTyped(nil), rows.Pick([]int{0}).AppendTyped(nil), uint8(0), []byte{})
	f.Fuzz(func(t *testing.T, outline string, rows, keys []byte, cut uint8, end []byte) {
		file := bytes.NewBuffer(fmt.Appendf(nil, header, version))
		for _, record := range [][]byte{[]byte(outline), rows, keys} {
			fuzztest.Must(t, disk.WriteRecord(file, record))
		}
		file.Truncate(max(0, file.Len()-int(cut)))
		c, err := Decode(append(file.Bytes(), end...))
		if err != nil {
			return
		}
		written, err := c.Encode()
		fuzztest.Must(t, err)
		again, err := Decode(written)
		fuzztest.Must(t, err)
		if rewritten, err := again.Encode(); err != nil || !bytes.Equal(rewritten, written) {
			t.Fatalf("%q is written again as %q, %v", written, rewritten, err)
		}
	})
}
