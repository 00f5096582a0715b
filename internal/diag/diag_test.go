package diag

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestListGivesEachMistakeOnceInReadingOrder(t *testing.T) {
	var l List
	if l.Add(nil) || l.Err() != nil {
		t.Fatal("an empty list has an error")
	}
	l.Addf(Pos{"a.yaml", 10, 1}, "last")
	for _, message := range []string{"one", "two", "one"} {
		l.Addf(Pos{"a.yaml", 9, 3}, "%s", message)
	}
	l.Addf(Pos{File: "a.yaml"}, "first")
	if got, want := l.Err().Error(), "a.yaml: first\na.yaml:9:3: one\na.yaml:9:3: two\na.yaml:10:1: last"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestWithinKeepsPositionsAndCauses(t *testing.T) {
	err := Within(errors.Join(Errorf(Pos{"f", 5, 2}, "placed"), Errorf(Pos{}, "lost"), io.EOF), Pos{File: "f", Line: 4}, "in x: ")
	if got, want := err.Error(), "in x: EOF\nf:4: in x: lost\nf:5:2: in x: placed"; got != want || !errors.Is(err, io.EOF) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if !IsBadInput(err) || IsBadInput(Within(io.EOF, Pos{}, "")) || Within(nil, Pos{}, "x") != nil {
		t.Error("mistakes and failures are confused")
	}
}

func TestSuggest(t *testing.T) {
	for _, c := range []struct{ word, known, want string }{
		{"sped", "time speed", `; did you mean "speed"?`},
		{"TMIE", "time speed", `; did you mean "time"?`},
		{"x", "y z", "; choose from y, z"},
		{"course", "a b c d e f g h i j k l m n", "; choose from a, b, c, d, e, f, g, h, i, j, k, l and 2 more"},
		{"course", "", ""},
	} {
		if got := Suggest(c.word, strings.Fields(c.known)); got != c.want {
			t.Errorf("%q gives %q, want %q", c.word, got, c.want)
		}
	}
}
