// Package diag reports mistakes in what a user gave us: where each one is, what
// is wrong, and what to try. Any other error is a failure of the machine or a
// bug of ours, and commands tell the two apart with [IsBadInput].
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Pos is a place in a file or query. Lines and columns count from 1, columns
// in characters; zero means unknown.
type Pos struct {
	File         string
	Line, Column int
}

// String gives "file:line:column", leaving out what is unknown.
func (p Pos) String() string {
	var parts []string
	if p.File != "" {
		parts = append(parts, p.File)
	}
	if p.Line > 0 {
		parts = append(parts, strconv.Itoa(p.Line))
		if p.Column > 0 {
			parts = append(parts, strconv.Itoa(p.Column))
		}
	}
	return strings.Join(parts, ":")
}

// An Error is one mistake.
type Error struct {
	Pos     Pos
	Message string
}

// Errorf describes a mistake at pos.
func Errorf(pos Pos, format string, args ...any) error {
	return &Error{Pos: pos, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if where := e.Pos.String(); where != "" {
		return where + ": " + e.Message
	}
	return e.Message
}

// IsBadInput reports whether err is, or wraps, a user's mistake.
func IsBadInput(err error) bool {
	return errors.As(err, new(*Error))
}

// Within adds to each mistake in err what only the caller knows: a prefix, and
// a position for those that have none.
func Within(err error, pos Pos, prefix string) error {
	var out List
	for _, one := range Split(err) {
		var e *Error
		if !errors.As(one, &e) {
			out.Add(fmt.Errorf("%s%w", prefix, one))
			continue
		}
		out.Add(&Error{Pos: cmp.Or(e.Pos, pos), Message: prefix + e.Message})
	}
	return out.Err()
}

// A List gathers mistakes so that all can be reported at once. The zero value is empty.
type List struct{ errs []error }

// Add records err, unless it is nil, and reports whether it did.
func (l *List) Add(err error) bool {
	l.errs = append(l.errs, Split(err)...)
	return err != nil
}

// Addf records a mistake at pos.
func (l *List) Addf(pos Pos, format string, args ...any) { l.Add(Errorf(pos, format, args...)) }

// Len counts the mistakes so far.
func (l *List) Len() int { return len(l.errs) }

// Err returns nil, or one error that lists each mistake once, in reading order.
func (l *List) Err() error {
	errs := slices.Clone(l.errs)
	slices.SortStableFunc(errs, func(a, b error) int {
		p, q := position(a), position(b)
		return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column))
	})
	seen := map[string]bool{}
	errs = slices.DeleteFunc(errs, func(err error) bool {
		repeated := seen[err.Error()]
		seen[err.Error()] = true
		return repeated
	})
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}

func position(err error) Pos {
	var e *Error
	if errors.As(err, &e) {
		return e.Pos
	}
	return Pos{}
}

// Split lists the errors that err joins.
func Split(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var all []error
	for _, one := range joined.Unwrap() {
		all = append(all, Split(one)...)
	}
	return all
}

// Placed puts a mistake in a file as a whole, such as its absence, at the place that names the file.
func Placed(err error, named Pos) error {
	var errs List
	for _, one := range Split(err) {
		var mistake *Error
		if errors.As(one, &mistake) && mistake.Pos.Line == 0 {
			one = &Error{Pos: named, Message: mistake.Error()}
		}
		errs.Add(one)
	}
	return errs.Err()
}
