package spark

import (
	"bytes"
	"testing"
)

// FuzzAnswer checks that what is found in an answer is part of it, and that a damaged end hides nothing before it.
func FuzzAnswer(f *testing.F) {
	f.Add([]byte(message{}.flag(1).with(2, message{}.text(3, "a").text(3, "b")).pairs(2, map[string]string{"k": "v"})))
	f.Fuzz(func(t *testing.T, answer []byte) {
		for _, found := range message(answer).all(2, 3) {
			if !bytes.Contains(answer, found) {
				t.Fatalf("%q is not in the answer", found)
			}
		}
		whole := append(message{}.with(2, message{}.with(3, answer)), answer...)
		if got := whole.first(2, 3); !bytes.Equal(got, answer) {
			t.Fatalf("the first field is read as %q", got)
		}
	})
}
