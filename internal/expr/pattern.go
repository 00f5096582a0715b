package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

// A patternSource compiles a call's second argument, together with an option that
// is a later argument: LIKE's escape, or a regular expression's flags.
type patternSource[P any] struct {
	compile   func(pattern, option string) (P, error)
	optionArg int
	option    string // where the call has no such argument
}

// fixed compiles the pattern now if it is constant, so that a bad one is a mistake at once.
func (s patternSource[P]) fixed(args []*Expr) (compiled P, ok bool, err error) {
	pattern, ok := constantOf[string](args[1])
	if ok && s.optionArg < len(args) {
		s.option, ok = constantOf[string](args[s.optionArg])
	}
	if !ok {
		return compiled, false, nil
	}
	if compiled, err = s.compile(pattern, s.option); err != nil {
		err = diag.Errorf(args[1].pos, "cannot use the pattern %s: %v", quote(args[1].value, 0), err)
	}
	return compiled, true, err
}

// mostCached is how many patterns an evaluator keeps compiled.
const mostCached = 64

// cached returns a function that gives each row's pattern, for one evaluator.
func (s patternSource[P]) cached() func(args []*batch.Vector, row int32) (P, error) {
	known := map[[2]string]P{}
	return func(args []*batch.Vector, row int32) (compiled P, err error) {
		pattern, option := args[1].Strings[row], s.option
		if s.optionArg < len(args) {
			option = args[s.optionArg].Strings[row]
		}
		if compiled, ok := known[[2]string{pattern, option}]; ok {
			return compiled, nil
		}
		if len(known) == mostCached {
			clear(known)
		}
		pattern, option = strings.Clone(pattern), strings.Clone(option)
		if compiled, err = s.compile(pattern, option); err == nil {
			known[[2]string{pattern, option}] = compiled
		}
		return compiled, err
	}
}

// matchPattern binds a test of the first argument against a pattern.
func matchPattern(at site, args []*Expr, source patternSource[func(string) bool]) (*Expr, error) {
	matches, fixed, err := source.fixed(args)
	if err != nil {
		return nil, err
	}
	if fixed {
		return at.call(booleans.Type, cannotFail, each1(texts, booleans, matches), args[0]), nil
	}
	return at.callWithState(booleans.Type, mayFail, func() kernel {
		patternAt := source.cached()
		return tryEachRow(booleans, func(args []*batch.Vector, row int32) (bool, error) {
			matches, err := patternAt(args, row)
			return err == nil && matches(args[0].Strings[row]), err
		})
	}, args...), nil
}

// compileRegexp compiles a pattern in which, as in PostgreSQL, a dot matches a newline.
func compileRegexp(pattern, flags, allowed string) (*regexp.Regexp, error) {
	if strings.Trim(flags, allowed) != "" {
		return nil, fmt.Errorf("its flags are %q, and each must be one of %q", flags, allowed)
	}
	modes := "(?s)"
	if strings.LastIndexByte(flags, 'i') > strings.LastIndexByte(flags, 'c') {
		modes = "(?is)"
	}
	re, err := regexp.Compile(modes + pattern)
	if err != nil {
		return nil, errors.New(strings.NewReplacer("error parsing regexp: ", "", modes, "").Replace(err.Error()))
	}
	return re, nil
}

func regexpLike(at site, args []*Expr) (*Expr, error) {
	return matchPattern(at, args, patternSource[func(string) bool]{optionArg: 2, compile: func(pattern, flags string) (func(string) bool, error) {
		re, err := compileRegexp(pattern, flags, "ci")
		if err != nil {
			return nil, err
		}
		return re.MatchString, nil
	}})
}

// A replacer is a pattern, and the most matches of it to replace, or -1 for all.
type replacer struct {
	*regexp.Regexp
	most int
}

func regexpReplace(at site, args []*Expr) (*Expr, error) {
	source := patternSource[replacer]{optionArg: 3, compile: func(pattern, flags string) (replacer, error) {
		re, err := compileRegexp(pattern, flags, "cig")
		if strings.Contains(flags, "g") {
			return replacer{re, -1}, err
		}
		return replacer{re, 1}, err
	}}
	if _, _, err := source.fixed(args); err != nil {
		return nil, err
	}
	return at.callWithState(texts.Type, mayFail, func() kernel {
		patternAt := source.cached()
		return writeEach(func(dst []byte, args []*batch.Vector, row int32) ([]byte, error) {
			r, err := patternAt(args, row)
			if err != nil {
				return dst, err
			}
			return r.appendReplaced(dst, args[0].Strings[row], args[2].Strings[row])
		})()
	}, args...), nil
}

func (r replacer) appendReplaced(dst []byte, s, template string) ([]byte, error) {
	done, limit := 0, len(dst)+longestString
	for _, match := range r.FindAllStringSubmatchIndex(s, r.most) {
		dst, done = append(dst, s[done:match[0]]...), match[1]
		for rest := template; rest != ""; {
			var part string
			part, rest = expandNext(rest, s, match)
			if dst = append(dst, part...); len(dst) > limit {
				return dst, errLongString
			}
		}
	}
	return append(dst, s[done:]...), nil
}

// expandNext returns what the start of a template stands for, given a match in s.
func expandNext(template, s string, match []int) (part, rest string) {
	if template[0] != '\\' || len(template) == 1 {
		return template[:1], template[1:]
	}
	switch c, rest := template[1], template[2:]; {
	case c == '\\':
		return `\`, rest
	case c == '&':
		return s[match[0]:match[1]], rest
	case '1' <= c && c <= '9':
		if at := 2 * int(c-'0'); at < len(match) && match[at] >= 0 {
			return s[match[at]:match[at+1]], rest
		}
		return "", rest
	default:
		return template[:2], rest
	}
}
