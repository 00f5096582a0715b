package syntax

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
)

const (
	// respellReach is how far before a failure its cause may lie: in "FORM t", FORM
	// passes for an alias, and in "WHER (a > 1)" the bracket passes for its columns.
	respellReach = 3
	// respellBudget bounds the tokens read in all attempts together.
	respellBudget = 1 << 20
)

// respell parses, and tests whether each failure comes from a misspelt keyword by
// correcting the word and parsing again. A correction that takes the parser further
// is reported and kept, so what follows is read as it was meant. It returns the
// parser that holds the failures that remain.
func respell(attempt func() *parser, errs *diag.List) *parser {
	r := respeller{attempt: attempt, best: attempt(), budget: respellBudget, errs: errs}
	for i := 0; i < len(r.best.failures) && errs.Len() < MaxErrors; {
		if !r.best.failures[i].puzzled || !r.mend(i) {
			i++
		}
	}
	return r.best
}

type respeller struct {
	attempt func() *parser // reads best.tokens afresh
	best    *parser
	budget  int
	errs    *diag.List
}

// mend reports whether it found a correction that removes the failure with this index.
func (r *respeller) mend(index int) bool {
	reached := r.best.failures[index].reached
	for i := reached; i >= max(0, reached-respellReach); i-- {
		word := &r.best.tokens[i]
		written := *word
		for _, keyword := range lookalikes(written, keywords) {
			if r.budget -= len(r.best.tokens); r.budget < 0 {
				break
			}
			word.key = keyword
			if p := r.attempt(); p.getsPast(reached, index) {
				r.errs.Addf(p.posOf(written), "%s is not a keyword; did you mean %s?", written, strings.ToUpper(keyword))
				r.best = p
				return true
			}
		}
		*word = written
	}
	return false
}

// getsPast reports whether the failure with this index is gone, or lies clearly beyond
// a token. Gaining one token could be chance, unless another misspelling is in the way.
func (p *parser) getsPast(reached, index int) bool {
	if index >= len(p.failures) {
		return true
	}
	now := p.failures[index].reached
	return now > reached+1 || now == reached+1 && len(lookalikes(p.tokens[now], keywords)) > 0
}

// lookalikes lists the known words that t may be a misspelling of, the closest first.
func lookalikes(t token, known []string) []string {
	if t.kind != wordToken || len(t.key) < 2 || slices.Contains(keywords, t.key) {
		return nil
	}
	known = slices.DeleteFunc(slices.Clone(known), func(word string) bool {
		return strangeLetters(t.key, word) > 1 || strangeLetters(word, t.key) > 1
	})
	var found []string
	for {
		closest, ok := diag.Closest(t.key, known)
		if !ok {
			return found
		}
		found = append(found, closest)
		known = slices.DeleteFunc(known, func(word string) bool { return word == closest })
	}
}

// strangeLetters counts the letters of word that other lacks.
func strangeLetters(word, other string) int {
	count := 0
	for _, r := range word {
		if !strings.ContainsRune(other, r) {
			count++
		}
	}
	return count
}
