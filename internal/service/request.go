package service

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/infore"
	"github.com/weir/weir/internal/unit"
	"github.com/weir/weir/internal/workflow"
)

// A Submission is a request as it was sent. It is a stored format.
type Submission struct {
	Body  []byte     `json:"body"`
	Query url.Values `json:"query,omitempty"`
	// Documents has those that it names, by kind, as they were then.
	Documents map[string][]byte `json:"documents,omitempty"`
}

// A Request names a workflow, and what to plan it under. The body may also be the workflow itself.
type Request struct {
	Workflow   *document.Node    `json:"workflow,omitempty" doc:"A workflow of Weir's or INFORE's, or its text."`
	File       string            `json:"file,omitempty" doc:"A workflow file on the service's machine. With workflow, it is not read, and only says where paths start."`
	Network    *document.Node    `json:"network,omitempty" doc:"The name of a stored network, or a whole one, to use instead of the workflow's."`
	Dictionary *document.Node    `json:"dictionary,omitempty" doc:"The same for a dictionary."`
	Optcfg     *document.Node    `json:"optcfg,omitempty" doc:"The same for a configuration: a goal, an algorithm and a time limit."`
	Weights    *workflow.Weights `json:"weights,omitempty" doc:"Replace what the goal asks for, and keep its limits."`
	Pins       []Pin             `json:"pins,omitempty" doc:"Choices to take away from the optimizer. The operators of a plan on a Pareto front pin that plan."`
	Algorithm  string            `json:"algorithm,omitempty" doc:"The search. By default exact."`
	TimeLimit  unit.Duration     `json:"time_limit,omitempty" above:"0" doc:"How long to search before taking the best plan so far. By default 6s."`
	At         document.Where
}

// Optimizing has the further keys of a request for an optimization.
type Optimizing struct {
	Pareto []string `json:"pareto,omitempty" doc:"Objectives, such as money and latency, over which to list the Pareto front."`
	Start  *bool    `json:"start,omitempty" doc:"With false, it is held until /start."`
	Wait   *bool    `json:"wait,omitempty" doc:"With false, the answer comes at once, with the id to ask after. Otherwise a client that leaves kills it."`
}

// Deploying has the further keys of a request for a deployment.
type Deploying struct {
	Adapt  bool          `json:"adapt,omitempty" doc:"Has an autopilot change the plan as the load and the costs change."`
	Window unit.Duration `json:"window,omitempty" above:"0" doc:"With adapt, the time over which rates are measured."`
}

// A Mistake is one fault in a request.
type Mistake struct {
	Message string `json:"message"`
	// Field is where it is in the request, as in workflow.operators[1].where.
	Field string `json:"field,omitempty"`
	// File is set if it is in a file that was named. Line and Column count in that, in a document that was sent as text, or in the body.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// Mistakes are an error.
type Mistakes []Mistake

func (m Mistakes) Error() string {
	lines := make([]string, len(m))
	for i, one := range m {
		lines[i] = strings.TrimPrefix(cmp.Or(one.Field, one.File)+": "+one.Message, ": ")
	}
	return strings.Join(lines, "\n")
}

// Unwrap makes them bad input.
func (m Mistakes) Unwrap() error { return &diag.Error{Message: m.Error()} }

// A reading is a submission on its way to being a workflow.
type reading struct {
	Request
	reach Reach
	// sources are the texts that have been parsed, by the name of their file, and read the paths and globs that were let through.
	sources map[string]source
	read    []string
	// root is the workflow, and text what it was parsed from, if it had a text of its own.
	root *document.Node
	text []byte
	// unsound is the parser's mistakes in root.
	unsound error
}

type source struct {
	root  *document.Node
	field string
	// named is set for a file that the request did not carry.
	named string
}

const mostMistakes = 200

// queryMark begins the file of a key that came in the query. It lies where paths start.
func (r *reading) queryMark() string { return filepath.Join(r.reach.base(), "?") }

func newReading(reach Reach) *reading { return &reading{reach: reach, sources: map[string]source{}} }

func (r *reading) guard() document.Guard {
	return r.reach.guard(func(path string) { r.read = append(r.read, path) })
}

// parse reads a text as if it were a file of that name where paths start.
func (r *reading) parse(name, field string, text []byte) (*document.Node, error) {
	name = document.Beside(diag.Pos{File: filepath.Join(r.reach.base(), "x")}, name)
	root, err := document.Parse(name, text)
	r.sources[name] = source{root: root, field: field}
	return root.Confine(r.guard()), err
}

// decode fills in the request and more.
func (r *reading) decode(s Submission, more any) error {
	envelope := &document.Node{Shape: document.Mapping}
	if len(s.Body) > 0 {
		body, err := r.parse("workflow", "", s.Body)
		switch enclosed := body.Get("workflow") != nil && body.Get("optimizationParameters") == nil && body.Get("algorithmUsed") == nil; {
		case body == nil:
			return err
		case !enclosed && (body.Get("operators") != nil || infore.IsWorkflow(body) || body.Get("file") == nil && body.Get("name") != nil):
			envelope.Set("workflow", body)
			r.text, r.unsound = s.Body, err
		case err != nil:
			return err
		default:
			envelope = body
		}
	}
	return r.fill(envelope, s.Query, &r.Request, more)
}

// fill decodes the keys of a body and a query into some structs.
func (r *reading) fill(envelope *document.Node, query url.Values, targets ...any) error {
	for _, key := range slices.Sorted(maps.Keys(query)) {
		at := diag.Pos{File: r.queryMark() + key}
		if envelope.Get(key) != nil || len(query[key]) > 1 {
			return diag.Errorf(at, "%s is given twice; keep one", key)
		}
		value := &document.Node{Shape: document.Scalar, Text: query.Get(key), Pos: at}
		if envelope.Set(key, value.Confine(r.guard())); len(envelope.Keys) > 0 {
			envelope.Keys[len(envelope.Keys)-1].Pos = at
		}
	}
	_, err := document.Decode(envelope, targets...)
	return err
}

// open finds the workflow.
func (r *reading) open() (err error) {
	file := ""
	if r.File != "" {
		file = filepath.Clean(document.Beside(diag.Pos{File: filepath.Join(r.reach.base(), "x")}, r.File))
		if err := r.reach.permitFile(file, r.File, false); err != nil {
			return diag.Errorf(r.At.Of("file"), "file: %v", err)
		}
	}
	switch given := r.Workflow; {
	case given == nil && file == "":
		return Mistakes{{Field: "workflow", Message: "send a workflow, or name its file"}}
	case given == nil:
		text, err := document.ReadText(file, "workflow", document.MaxBytes)
		if err != nil {
			return diag.Within(err, r.At.Of("file"), "")
		}
		r.text = []byte(text)
	case given.Shape == document.Scalar:
		r.text = []byte(given.Text)
	default:
		if r.root = given; file != "" {
			field := "workflow"
			if r.text != nil {
				field = ""
			}
			r.sources[file] = source{root: given, field: field}
			given.Move(file)
		}
		return nil
	}
	return r.reopen(cmp.Or(file, "workflow.yaml"))
}

// reopen parses the workflow's text.
func (r *reading) reopen(file string) error {
	if r.root, r.unsound = r.parse(file, "workflow", r.text); r.Workflow == nil {
		r.sources[file] = source{r.root, "workflow", r.File}
	}
	if r.root == nil {
		return r.unsound
	}
	return nil
}

// explain turns bad input into [Mistakes], and leaves any other error as it is.
func (r *reading) explain(err error) error {
	var all Mistakes
	for _, one := range diag.Split(err) {
		if len(all) > mostMistakes { // which need no field
			all = append(all, Mistake{})
		} else if known, ok := errors.AsType[Mistakes](one); ok {
			all = append(all, known...)
		} else if mistake, ok := errors.AsType[*diag.Error](one); ok {
			all = append(all, r.place(mistake))
		} else {
			return err
		}
	}
	if all == nil {
		return nil
	} else if more := len(all) - mostMistakes; more > 0 {
		all = append(all[:mostMistakes], Mistake{Message: fmt.Sprintf("and %d more", more)})
	}
	return all
}

// unplaced words another process's messages without the made-up names of the texts that the request carried.
func (r *reading) unplaced(messages string) string {
	for name, in := range r.sources {
		if in.named == "" {
			messages = strings.ReplaceAll(messages, name+":", cmp.Or(in.field, "body")+":")
		}
	}
	return messages
}

func (r *reading) place(e *diag.Error) Mistake {
	if key, ok := strings.CutPrefix(e.Pos.File, r.queryMark()); ok {
		return Mistake{Message: e.Message, Field: key}
	}
	m := Mistake{Message: e.Message, File: e.Pos.File, Line: e.Pos.Line, Column: e.Pos.Column}
	if in, ok := r.sources[e.Pos.File]; ok {
		m.File, m.Field = in.named, strings.Trim(in.field+"."+in.root.PathTo(e), ".")
	} else if rest, err := filepath.Rel(r.reach.base(), m.File); err == nil && filepath.IsLocal(rest) {
		m.File = rest
	}
	return m
}
