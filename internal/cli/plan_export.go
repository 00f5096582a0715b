package cli

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/search"
)

// export writes the SQL of a plan's nests into a folder, and says what it wrote.
func (c *console) export(p *plan.Plan, folder string) error {
	files, layout, err := pilot.Export(p)
	if err == nil {
		err = os.MkdirAll(folder, 0o777)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name), files[name], 0o666)
		}
	}
	if err != nil {
		return err
	}
	fmt.Fprint(c.stderr, draw.Exported(layout, folder))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for line := range strings.Lines(string(files[name])) {
			if warning, ok := strings.CutPrefix(line, platform.ExportWarning); ok {
				c.warn(name + ": " + strings.TrimSpace(warning))
			}
		}
	}
	return nil
}

func (s saved) writeProblem(p *search.Problem) error {
	var text bytes.Buffer
	if err := p.Write(&text); err != nil {
		return err
	}
	return s.write(text.Bytes())
}
