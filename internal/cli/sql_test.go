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
	const query = "-- the answer\nSELECT 42 AS n"
	var out, errs strings.Builder
	if code := cli.Run(t.Context(), []string{"sql", query}, nil, &out, &errs); code != 2 || !strings.Contains(errs.String(), "then --, then the query") {
		t.Errorf("exit %d: %s", code, &errs)
	}
	if code := cli.Run(t.Context(), []string{"sql", "--no-store", "--", query}, nil, &out, &errs); code != 0 || out.String() != "n\n42\n" {
		t.Errorf("exit %d: %s%s", code, &out, &errs)
	}
}
