package diag

import (
	"fmt"
	"strings"

	"github.com/weir/weir/internal/prose"
)

const (
	mostListed      = 12
	longestCompared = 100
)

// Suggest ends a message about an unknown word: with a [Hint] if there is one, and otherwise with the first few choices.
func Suggest(word string, known []string) string {
	if hint := Hint(word, known); hint != "" || len(known) == 0 {
		return hint
	}
	return "; choose from " + prose.Few(known, mostListed)
}

// Hint is `; did you mean "speed"?` when a known word is close, and otherwise empty.
func Hint(word string, known []string) string {
	if best, ok := Closest(word, known); ok {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return ""
}

// Closest finds the known word that word is most likely a misspelling of.
func Closest(word string, known []string) (string, bool) {
	typed := []rune(strings.ToLower(word))
	if len(typed) > longestCompared {
		return "", false
	}
	best, least := "", min(len(typed)/3+2, len(typed), 4)
	for _, candidate := range known {
		if d := distance(typed, []rune(strings.ToLower(candidate))); d < least {
			best, least = candidate, d
		}
	}
	return best, best != ""
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			change := 1
			if a[i] == b[j] {
				change = 0
			}
			row[j+1] = min(old[j+1]+1, row[j]+1, old[j]+change)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
