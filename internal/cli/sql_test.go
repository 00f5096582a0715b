package cli_test

import (
	"context"
	"strings"
	"testing"

	"github.com/weir/weir/internal/cli"
)

func TestCtrlCDuringALoadSaysSo(t *testing.T) {
	t.Setenv("WEIR_HOME", t.TempDir())
	weir(t, "table", "create", "t", "--columns", "n=integer")
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	var errs strings.Builder
	if code := cli.Run(ctx, []string{"table", "load", "t", "--from", "-"}, strings.NewReader("n\n1\n"), &errs, &errs); code != 130 || !strings.HasPrefix(errs.String(), "weir: interrupted") {
		t.Errorf("exit %d: %s", code, &errs)
	}
}

func TestAQueryThatBeginsWithAComment(t *testing.T) {
	for _, comment := range []string{"-- the answer\n", "--answer\r\n", "-----\n", "--=====\n", "-- n=42\n", "\ufeff-- saved by Notepad\r\n"} {
		query := comment + "SELECT 42 AS n;"
		for _, args := range [][]string{{"sql", query, "--no-store"}, {"sql", "--no-store", "--", query}} {
			var out strings.Builder
			if code := cli.Run(t.Context(), args, nil, &out, &out); code != 0 || out.String() != "n\n42\n" {
				t.Errorf("%q: exit %d: %s", args, code, &out)
			}
		}
	}
}
