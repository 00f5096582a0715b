package weir_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weir/weir/internal/promise"
)

var _ = flag.Bool("rewrite", false, "add new names to testdata/promised")

func TestPromisedNames(t *testing.T) {
	var facts []string
	paths, _ := filepath.Glob("*.go")
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.FileExports(file)
		own := exported(file)
		for _, imported := range file.Imports {
			from := strings.Trim(imported.Path.Value, `"`)
			if name := filepath.Base(from); strings.Contains(from, "/internal/") && regexp.MustCompile(`\b`+name+`\.[A-Z]`).MatchString(strings.Join(own, "\n")) {
				t.Errorf("%s exports a type of %s, which users cannot import", path, from)
			}
		}
		facts = append(facts, own...)
	}
	promise.Keep(t, "testdata/promised/go.txt", facts)
}

// exported lists a file's declarations, once its unexported ones are gone. The names of parameters are no promise.
func exported(file *ast.File) (facts []string) {
	ast.Inspect(file, func(n ast.Node) bool {
		if f, ok := n.(*ast.FuncType); ok {
			unname(f.Params)
			unname(f.Results)
		}
		return true
	})
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			name := n.Name.Name
			if n.Recv != nil {
				receiver := types.ExprString(n.Recv.List[0].Type)
				if name = "(" + receiver + ") " + name; !ast.IsExported(strings.TrimPrefix(receiver, "*")) {
					return false
				}
			}
			if n.Type.TypeParams != nil {
				name += "[" + strings.Join(fields(n.Type.TypeParams), ", ") + "]"
			}
			facts = append(facts, "func "+name+strings.TrimPrefix(types.ExprString(n.Type), "func"))
			return false
		case *ast.TypeSpec:
			s, ok := n.Type.(*ast.StructType)
			if !ok {
				facts = append(facts, "type "+n.Name.Name+" "+types.ExprString(n.Type))
				break
			}
			facts = append(facts, "type "+n.Name.Name+" struct")
			for _, field := range fields(s.Fields) {
				facts = append(facts, "type "+n.Name.Name+" has "+field)
			}
		case *ast.ValueSpec:
			for _, name := range n.Names {
				facts = append(facts, "value "+name.Name)
			}
		}
		return true
	})
	return facts
}

func fields(list *ast.FieldList) (all []string) {
	for _, f := range list.List {
		for _, name := range f.Names {
			all = append(all, name.Name+" "+types.ExprString(f.Type))
		}
	}
	return all
}

func unname(list *ast.FieldList) {
	if list == nil {
		return
	}
	var bare []*ast.Field
	for _, f := range list.List {
		for range max(1, len(f.Names)) {
			bare = append(bare, &ast.Field{Type: f.Type})
		}
	}
	list.List = bare
}

// Each variable that the product reads is in the manual.
func TestPromisedVariables(t *testing.T) {
	manual, err := os.ReadFile("docs/files.md")
	if err != nil {
		t.Fatal(err)
	}
	var facts []string
	variable := regexp.MustCompile(`"(WEIR_[A-Z_]+)"`)
	err = filepath.WalkDir("internal", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		if strings.Contains(string(text), `"testing"`) { // a helper of tests
			return err
		}
		for _, match := range variable.FindAllSubmatch(text, -1) {
			name := string(match[1])
			if strings.HasPrefix(name, "WEIR_INTERNAL_") {
				continue
			}
			if facts = append(facts, name); !strings.Contains(string(manual), "| `"+name+"`") {
				t.Errorf("docs/files.md does not tell of %s", name)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	promise.Keep(t, "testdata/promised/variables.txt", facts)
}
