package diag

import (
	"fmt"
	"strings"
)

const (
	mostListed      = 12
	longestCompared = 100
)

// Suggest ends a message about an unknown word: `; did you mean "speed"?` when a
// known word is close, and otherwise the first few choices.
func Suggest(word string, known []string) string {
	if best, ok := Closest(word, known); ok {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	switch {
	case len(known) == 0:
		return ""
	case len(known) > mostListed:
		return fmt.Sprintf("; choose from %s and %d more", strings.Join(known[:mostListed], ", "), len(known)-mostListed)
	}
	return "; choose from " + strings.Join(known, ", ")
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
