package document_test

import (
	"fmt"
	"testing"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/syntax"
)

func TestAnExpressionOnSeveralLines(t *testing.T) {
	for text, want := range map[string]string{
		"where: >\n  a > 2\n  AND cog\n":                 "a > 2 AND cog at f:3:7",
		"where: |\n  a > 2\n\n    AND cog\n":             "a > 2 AND cog at f:4:9",
		"where: a > 2\n  AND cog # why\n":                "a > 2 AND cog at f:2:7",
		"where: \"a > 2\n  AND cog\"\n":                  "a > 2 AND cog at f:2:7",
		"where: >-\n  a > 2 -- it's moving\n  AND cog\n": "a > 2 AND cog at f:3:7",
		"where: >\n  a = 'x  y' AND\n  cog\n":            "a = 'x  y' AND cog at f:3:3",
		"where: >\n  cog AND a = 'x\n  y'\n":             "cog AND a = 'x y' at f:2:3",
		"where: 'cog AND\n  a = ''x'''\n":                "cog AND a = 'x' at f:1:9",
	} {
		var file struct {
			Where *syntax.Expr `json:"where"`
		}
		root, err := document.Parse("f", []byte(text))
		if err == nil {
			_, err = document.Decode(root, &file)
		}
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		got := file.Where.String()
		for _, c := range syntax.Conjuncts(file.Where) {
			if c.Op == syntax.Column {
				got += fmt.Sprint(" at ", c.Pos)
			}
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
