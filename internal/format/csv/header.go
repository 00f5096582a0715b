package csv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/batch"
)

// findHeader returns the first line after any title and comments, and whether it holds
// names rather than data. Most lines have the given width.
func findHeader(lines []line, width int) (at int, named bool) {
	at = skipPreamble(lines, width)
	data := isData(lines[at], lines[at+1:])
	for data && at > 0 && !lines[at].afterBlank && lines[at-1].hasValues() && !lines[at-1].isComment() {
		at-- // a short or sparse row of data is no title
	}
	if at > 0 && !lines[at].afterBlank && isMisfitHeader(lines[at-1], lines[at:], width, data) {
		return at - 1, true
	}
	return at, !data
}

// isMisfitHeader reports whether the line directly above the table, which looked like a title, is
// its header. If the rows then do not fit it, that is an error rather than a row silently lost.
func isMisfitHeader(l line, table []line, width int, startsWithData bool) bool {
	sameWidth := len(l.cells) == width
	switch {
	case l.hasValues() || l.isComment() && !sameWidth:
		return false
	case startsWithData:
		return l.filled > 1 || width <= 2 || sameWidth
	}
	return !sameWidth && (l.filled > 1 || l.isOneWord()) && !slices.ContainsFunc(table, line.hasValues)
}

func skipPreamble(lines []line, width int) int {
	fullest := 0
	for _, l := range lines {
		if len(l.cells) == width {
			fullest = max(fullest, l.filled)
		}
	}
	if lines[0].broken && len(lines[0].cells) > 1 {
		return 0
	}
	for at, l := range lines {
		if below := lines[at+1:]; !isRemark(l, below, width) && !isTitle(l, below, width, fullest) {
			return at
		}
	}
	return 0
}

// isRemark tells a comment from a header such as "#,name" or "# x,y".
func isRemark(l line, below []line, width int) bool {
	if !l.isComment() || len(l.cells) != width {
		return l.isComment()
	}
	if len(below) > 0 && below[0].isComment() {
		return !below[0].hasValues() && slices.ContainsFunc(below, func(l line) bool { return !l.isComment() })
	}
	return l.cells[0] != "#" && namesData(below)
}

// isTitle reports whether l is too narrow, wide or empty to be the header of a table whose
// fullest row has the given number of cells. A spreadsheet pads its titles with delimiters.
func isTitle(l line, below []line, width, fullest int) bool {
	switch {
	case len(l.cells) != width:
		return l.filled < fullest || l.filled > width || width == 1
	case l.cells[0] == "":
		return false // a table's index has no name
	case l.filled == 1 && (fullest > 2 || fullest == 2 && len(below) > 0 && !below[0].hasValues()), isProse(l, below):
		return true
	}
	return 2*l.filled <= fullest && headerFollows(below, l.filled) || (l.filled == 1 || l.hasValues()) && headerFollowsBlank(l, below)
}

// isProse reports whether l is a title such as "Sales by day, March", whose commas give it the table's
// width by chance. It has words and spaces where the next line, which names the data, has bare commas.
func isProse(l line, below []line) bool {
	if !l.spaced || !namesData(below) || below[0].spaced {
		return false
	}
	wordy := slices.ContainsFunc(l.cells, func(c string) bool { return strings.Contains(c, " ") }) || l.hasValues()
	return wordy && len(below[0].cells) == len(l.cells) && !slices.ContainsFunc(below[0].cells, func(c string) bool { return classOf(c) != batch.String })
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

// headerFollowsBlank reports whether a blank line and then a header come soon after l.
func headerFollowsBlank(l line, below []line) bool {
	for i, next := range below[:min(len(below), longestPreamble)] {
		if next.afterBlank {
			return namesData(below[i:]) && next.filled == len(next.cells) && !slices.Equal(next.cells, l.cells)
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
