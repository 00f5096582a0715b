package fuzztest

import (
	"regexp"
	"testing"
)

var (
	innermost = regexp.MustCompile(`\[[^\[\]{}]*\]|\{[^\[\]{}]*\}`)
	atom      = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?|-?\b\d[\d.]*(?:e[-+]?\d+)?|\b(?:true|false|null)\b`)
	edges     = []string{"null", "0", "-1", "2147483647", "9223372036854775807", "1e308", "1e-308", `""`, `" "`, `"Infinity"`, "[]", "[null]", "{}"}
)

// Twist puts an extreme value, or one of the wrong shape, in the place of one in some JSON or YAML.
// Changing bytes at random seldom does. The number picks both, and 0 leaves the text as it is.
func Twist[T string | []byte](t testing.TB, text T, n uint16) T {
	s := string(text)
	places := innermost.FindAllStringIndex(s, -1)
	for _, at := range atom.FindAllStringIndex(s, -1) {
		if s[at[1]-1] != ':' {
			places = append(places, at)
		}
	}
	if n == 0 || places == nil {
		return text
	}
	at := places[int(n)/len(edges)%len(places)]
	s = s[:at[0]] + edges[int(n)%len(edges)] + s[at[1]:]
	t.Log(s)
	return T(s)
}
