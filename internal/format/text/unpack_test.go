package text

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/weir/weir/internal/diag"
)

func TestUnpackRefusesABombEarly(t *testing.T) {
	var member bytes.Buffer
	packer := gzip.NewWriter(&member)
	if _, err := packer.Write(bytes.Repeat([]byte("<trace/>"), 1<<17)); err != nil || packer.Close() != nil {
		t.Fatal(err)
	}
	unpack := func(mebibytes int) (int64, error) {
		in := Unpack(t.Context(), "bomb.gz", bytes.NewReader(bytes.Repeat(member.Bytes(), mebibytes)), "")
		defer in.Close()
		return io.Copy(io.Discard, in)
	}
	if n, err := unpack(2); n != 2<<20 || err != nil {
		t.Errorf("a small file gave %d bytes, and %v", n, err)
	}
	if n, err := unpack(1000); n > freelyUnpacked+1<<20 || !diag.IsBadInput(err) || !strings.Contains(err.Error(), "200 times its size") {
		t.Errorf("a bomb gave %d bytes, and %v", n, err)
	}
}
