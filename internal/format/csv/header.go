package csv

import (
	"slices"
	"strconv"

	"github.com/weir/weir/internal/batch"
)

// findHeader returns the first line after any title and comments, and whether it holds
// names rather than data. Most lines have the given width.
func findHeader(lines []line, width int) (at int, named bool) {
	at = skipPreamble(lines, width)
	first, below := lines[at], lines[at+1:]
	if at > 0 && !first.afterBlank {
		// What looked like a title is the header after all, if the rows under it are ragged or it is sparse.
		above := lines[at-1]
		plausible := above.filled > 1 || width <= 2 || len(above.cells) == width
		if plausible && !above.hasValues() && isData(first, below) && (!above.isComment() || len(above.cells) == width) {
			return at - 1, true
		}
		if above.filled > 1 && len(above.cells) != width && !above.isComment() && !above.hasValues() && !slices.ContainsFunc(lines[at:], line.hasValues) {
			return at - 1, true
		}
	}
	return at, !isData(first, below)
}

func skipPreamble(lines []line, width int) int {
	fullest := 0
	for _, l := range lines {
		if len(l.cells) == width {
			fullest = max(fullest, l.filled)
		}
	}
	for at, l := range lines {
		below := lines[at+1:]
		switch {
		case l.broken && at == 0 && len(l.cells) > 1:
			return at
		case l.isComment() && (len(l.cells) != width || l.cells[0] != "#" && len(below) > 0 && !below[0].isComment() && namesData(below)):
		case l.isComment() && len(below) > 0 && below[0].isComment() && slices.ContainsFunc(below, func(l line) bool { return !l.isComment() }) && !below[0].hasValues():
		case len(l.cells) != width && (l.filled < fullest || l.filled > width || width == 1):
		case l.filled == 1 && l.cells[0] != "" && (fullest > 2 || fullest == 2 && len(below) > 0 && !below[0].hasValues()):
		case 2*l.filled <= fullest && l.cells[0] != "" && headerFollows(below, l.filled):
		case (width <= 2 || l.hasValues()) && endsPreamble(l, below):
		default:
			return at
		}
	}
	return 0
}

// namesData reports whether the first line is all text and the second has values.
func namesData(lines []line) bool {
	return len(lines) > 1 && !lines[0].hasValues() && lines[1].hasValues()
}

const longestPreamble = 10

// headerFollows reports whether a fuller line of names comes before the data.
func headerFollows(lines []line, filled int) bool {
	for i, l := range lines[:min(len(lines), longestPreamble)] {
		if l.filled > filled {
			return !l.hasValues() && (l.afterBlank || namesData(lines[i:]))
		}
	}
	return false
}

// endsPreamble reports whether a line as wide as the table is part of a preamble, because
// a blank line and a header come soon after it.
func endsPreamble(l line, below []line) bool {
	for i, next := range below[:min(len(below), longestPreamble)] {
		if next.afterBlank {
			return namesData(below[i:]) && next.filled == len(next.cells) && !slices.Equal(next.cells, l.cells) && (i == 0 || l.filled == 1 || l.hasValues())
		}
	}
	return false
}

// isData reports whether first has values, and of the same classes as the lines below.
// A run of years, or 0, 1, 2…, names the columns of a pivot table.
func isData(first line, below []line) bool {
	if !first.hasValues() || isSeries(first.cells) {
		return false
	}
	below = below[:min(len(below), longestPreamble)]
	for column, text := range first.cells {
		class, same, other := classOf(text), 0, 0
		for _, l := range below {
			if column >= len(l.cells) {
				continue
			}
			if c := classOf(l.cells[column]); c == class {
				same++
			} else if isValue(c) {
				other++
			}
		}
		if class != batch.Null && other > 0 && same == 0 {
			return false
		}
	}
	return true
}

func isSeries(cells []string) bool {
	var numbers []int
	for _, text := range cells {
		if n, err := strconv.Atoi(text); err == nil {
			numbers = append(numbers, n)
		} else if len(numbers) > 0 || isValue(classOf(text)) {
			return false
		}
	}
	years, counting := true, true
	for i, n := range numbers {
		years = years && n >= 1900 && n <= 2100 && (i == 0 || n > numbers[i-1])
		counting = counting && n == i
	}
	return len(numbers) > 1 && years || len(numbers) > 2 && counting
}
