package acceptance

import (
	"strings"
	"testing"

	"github.com/weir/weir/internal/cli"
)

// weir runs the command in this process. Its standard input is a pipe.
func weir(t *testing.T, stdin string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errs strings.Builder
	code = cli.Run(t.Context(), args, strings.NewReader(stdin), &out, &errs)
	return out.String(), errs.String(), code
}
