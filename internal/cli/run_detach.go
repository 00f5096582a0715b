package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/store"
)

// detach runs the command again in a process of its own, and returns once that has deployed, or has failed to.
func (c *console) detach(ctx context.Context, path string) error {
	home, err := store.Home()
	if err != nil {
		return err
	}
	title := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if root, _ := document.Read(path, diag.Pos{}); root.Get("name") != nil { // the new process will tell what is wrong with the file
		title = root.Get("name").Text
	}
	var stdin io.Reader
	if f, ok := c.stdin.(*os.File); ok && !isTerminal(f) {
		stdin = f
	}
	name := pilot.NewName(title)
	if code, err := pilot.Detach(ctx, home, name, c.args, stdin, c.stderr); err != nil {
		return err
	} else if code != 0 {
		return exit(code)
	}
	fmt.Fprintf(c.stderr, "Detached. See weir status %s, and end it with weir stop %[1]s. Its log and standard output are in %s.\n", name, pilot.Folder(home, name))
	return c.print(name + "\n")
}
