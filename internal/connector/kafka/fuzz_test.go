package kafka

import (
	"bytes"
	"testing"

	"github.com/valyala/fastjson"

	"github.com/weir/weir/internal/batch"
)

// FuzzLinkRow checks that a row which another engine sent is passed on as it was read.
func FuzzLinkRow(f *testing.F) {
	types := []batch.Type{batch.String.Type(), batch.Bool.Type(), batch.Float.Type(), batch.DecimalOf(2), batch.Time.Type()}
	f.Add([]byte(`["\u00e9\n","true","-1.5E-7","12.30","1706713440000000"]`))
	f.Add([]byte(`[null,null,"NaN",null,"-1"]`))
	f.Fuzz(func(t *testing.T, record []byte) {
		var parser fastjson.Parser
		b := batch.New(types)
		if readStrings(b, &parser, record) != nil {
			return
		}
		sent := appendStrings(nil, b, 0)
		if err := readStrings(b, &parser, sent); err != nil || !bytes.Equal(appendStrings(record[:0:0], b, 1), sent) {
			t.Fatalf("%s does not read back: %v", sent, err)
		}
	})
}
