package load

import (
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/infore"
	"github.com/weir/weir/internal/workflow"
)

// readINFORE reads the files that go with an INFORE workflow. earlier is the parser's mistakes in that.
func readINFORE(root *document.Node, earlier error, options workflow.Options) (*workflow.Workflow, error) {
	whole := diag.Pos{File: root.Pos.File}
	switch {
	case !options.PlanOnly:
		return nil, diag.Errorf(whole, "an INFORE workflow can be planned but not run, since Weir knows its operators only by their costs; use weir plan")
	case len(options.From) > 0:
		return nil, diag.Errorf(whole, "an INFORE workflow reads no rows, so --from has no meaning for it")
	case options.Dictionary == "" || options.Network == "":
		return nil, diag.Errorf(whole, "an INFORE workflow needs INFORE's dictionary and network; name them with --dictionary and --network")
	}
	var errs diag.List
	errs.Add(earlier)
	read := func(path string) *document.Node {
		if path == "" {
			return nil
		}
		n, err := document.Read(path, diag.Pos{})
		errs.Add(err)
		return n
	}
	documents := infore.Documents{Workflow: root, Dictionary: read(options.Dictionary), Network: read(options.Network), Configuration: read(options.Goal)}
	if errs.Len() > 0 {
		return nil, errs.Err()
	}
	return infore.Load(documents)
}
