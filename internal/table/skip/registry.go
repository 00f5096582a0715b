package skip

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
)

// A Kind is a type of index. Tables keep what it writes, so it must go on reading that.
type Kind struct {
	Name string
	// Takes names its expressions, for messages.
	Takes []string
	// Check says why it cannot summarise an expression of some type.
	Check func(batch.Type) error
	// Both are given the types of the expressions, and their results serve one goroutine.
	NewSummarizer func([]batch.Type) Summarizer
	NewReader     func([]batch.Type) Reader
}

// A Summarizer condenses one file's values.
type Summarizer interface {
	// Add takes a column for each expression, and reports false to give up on the file.
	// The caller refills values afterwards: copy what you keep.
	Add(values *batch.Batch) bool
	// Finish returns the summary, or nil if it can say nothing.
	Finish() []byte
}

// A Reader holds one summary at a time. To be of use it is also a [Coverer], a [Lister] or a [Prober].
type Reader interface {
	// Read replaces the summary, and reports whether it makes sense. It may be any bytes, and is read-only.
	Read(summary []byte) bool
}

// A Coverer knows where a file's rows lie.
type Coverer interface {
	// Cells returns cells end to end, each a range for every expression. Every row is within some cell.
	Cells() []Range
}

// A Lister knows all of a file's values.
type Lister interface {
	// Values has a column for each expression, and every row of the file equals one of its rows.
	Values() *batch.Batch
}

// A Prober of one expression can tell that a file has no value of some sort.
type Prober interface {
	// Answers reports whether to ask about a function, "like", or "=", which also stands for IN.
	Answers(function string) bool
	// Lacks is true only if function(value, args...) is true for none of the file's values and none of the
	// rows of args. It may ignore NULL. For "=", the one argument has the type of the values.
	Lacks(function string, args *batch.Batch) bool
}

// A Rule bounds a function's result by its arguments. It applies only where a NULL argument makes the result NULL.
type Rule struct {
	Function string
	// Result returns a range that holds the result of every call with arguments in these ranges, and
	// of these types. It may ignore NULL. Several goroutines may be in it at once.
	Result func(args []Range, types []batch.Type) Range
	// Index, if set, is a kind that suits the arguments that are not constant.
	Index string
}

var (
	kinds registry[Kind]
	rules registry[Rule]
)

func init() {
	err := errors.Join(
		RegisterKind(minmax), RegisterKind(valueList), RegisterKind(bloom), RegisterKind(box),
		RegisterRule(distanceRule), RegisterRule(likeRule), RegisterRule(startsWithRule))
	if err != nil {
		panic(err)
	}
}

// RegisterKind adds a kind of index under a new name.
func RegisterKind(k Kind) error {
	k.Name = strings.ToLower(k.Name)
	if s, err := Parse(k.Name+"(x)", diag.Pos{}); err != nil || s.Kind != k.Name {
		return fmt.Errorf("register index %q: a name is letters, digits and underscores, starts with no digit, and is not a word of SQL", k.Name)
	}
	if !kinds.add(k.Name, k) {
		return fmt.Errorf("register index %q: the name is taken", k.Name)
	}
	return nil
}

// RegisterRule adds the rule of a function that has none.
func RegisterRule(r Rule) error {
	r.Function = strings.ToLower(r.Function)
	if !expr.IsFunction(r.Function) || expr.IsAggregate(r.Function) {
		return fmt.Errorf("register skip rule %q: there is no such function of one row; register the function first", r.Function)
	}
	if !rules.add(r.Function, r) {
		return fmt.Errorf("register skip rule %q: it has one already", r.Function)
	}
	return nil
}

type registry[T any] struct {
	mu     sync.RWMutex
	byName map[string]T
}

func (r *registry[T]) add(name string, entry T) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, taken := r.byName[name]; taken {
		return false
	}
	if r.byName == nil {
		r.byName = map[string]T{}
	}
	r.byName[name] = entry
	return true
}

func (r *registry[T]) find(name string) (T, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	entry, ok := r.byName[name]
	return entry, ok
}

func (r *registry[T]) names() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Sorted(maps.Keys(r.byName))
}

// singleValues is the check of a kind that takes any type but lists and structs.
func singleValues(t batch.Type) error {
	if !expr.HasKey(t) {
		return errors.New("it takes single values; index an element or a field")
	}
	return nil
}
