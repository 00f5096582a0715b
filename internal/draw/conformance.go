package draw

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/process/conform"
	"github.com/weir/weir/internal/prose"
)

// How much of a conformance report its text shows. JSON has all of it.
const (
	faultsShown, variantsShown = 15, 5
	// movesAround is how many matched moves stay on each side of a deviation.
	movesAround, movesShown = 2, 40
)

// ConformanceJSON is a report for programs.
func ConformanceJSON(r *conform.Report) ([]byte, error) { return indented(r) }

// Conformance gives a report's scores, and then where the cases deviate.
func Conformance(r *conform.Report) string {
	var out strings.Builder
	by := map[conform.Method]string{conform.Alignments: "alignments", conform.Replay: "token replay"}[r.Method]
	fmt.Fprintf(&out, "By %s, %d of %d cases fit", by, r.Fitting, r.Cases)
	if r.Deviating > 0 {
		fmt.Fprintf(&out, "; deviating: %d", r.Deviating)
	}
	if r.Undecided > 0 {
		fmt.Fprintf(&out, "; undecided at the limit: %d", r.Undecided)
	}
	out.WriteString(".\n\n" + grid([]string{">fitness", ">precision", ">generalization", ">simplicity", ">mean case fitness"},
		[][]string{{outOfOne(r.Fitness), outOfOne(r.Precision), outOfOne(r.Generalization), outOfOne(r.Simplicity), outOfOne(r.MeanFitness)}}))
	if t := r.Tokens; t != nil {
		fmt.Fprintf(&out, "\nTokens: %d produced, %d consumed, %d missing, %d remaining.\n", t.Produced, t.Consumed, t.Missing, t.Remaining)
	}
	var activities, places [][]string
	for _, f := range r.Activities {
		note := ""
		if f.Unknown {
			note = "not in the model"
		}
		activities = append(activities, []string{f.Activity, some(f.Skipped), some(f.Unexpected), strconv.Itoa(f.Cases), note})
	}
	for _, f := range r.Places {
		places = append(places, []string{f.Place, some(f.Missing), some(f.Remaining)})
	}
	out.WriteString(firstFaults([]string{"activity", ">skipped", ">unexpected", ">cases", ""}, activities))
	out.WriteString(firstFaults([]string{"place", ">missing", ">remaining"}, places))
	out.WriteString(worstVariants(r.Variants))
	return out.String()
}

// outOfOne shows 1.000 only for a perfect score.
func outOfOne(score float64) string {
	if score < 1 {
		score = math.Min(score, 0.999)
	}
	return strconv.FormatFloat(score, 'f', 3, 64)
}

func firstFaults(header []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	return "\n" + shortGrid(faultsShown, header, rows)
}

func worstVariants(variants []*conform.Variant) string {
	var deviating, undecided []*conform.Variant
	for _, v := range variants {
		if v.Verdict == conform.Undecided {
			undecided = append(undecided, v)
		} else {
			deviating = append(deviating, v)
		}
	}
	var out strings.Builder
	if len(deviating) > variantsShown {
		fmt.Fprintf(&out, "\nThe worst %d of %d variants that deviate:\n", variantsShown, len(deviating))
	} else if len(deviating) > 0 {
		out.WriteString("\nThe variants that deviate, the worst first:\n")
	}
	for _, v := range deviating[:min(len(deviating), variantsShown)] {
		fmt.Fprintf(&out, "\n  %s: fitness %s", casesLike(v), outOfOne(*v.Fitness))
		if v.Tokens != nil {
			fmt.Fprintf(&out, "; tokens: %d missing, %d remaining", v.Tokens.Missing, v.Tokens.Remaining)
		}
		out.WriteString("\n" + deviations(v.Moves))
	}
	if len(undecided) > 0 {
		out.WriteString("\nUndecided:\n")
	}
	for _, v := range undecided[:min(len(undecided), variantsShown)] {
		out.WriteString("  " + casesLike(v) + "\n")
	}
	if len(undecided) > variantsShown {
		fmt.Fprintf(&out, "  and %d more variants\n", len(undecided)-variantsShown)
	}
	return out.String()
}

func casesLike(v *conform.Variant) string {
	if v.Cases == 1 {
		return "case " + prose.Printable(v.Example)
	}
	return fmt.Sprintf("case %s and %d like it", prose.Printable(v.Example), v.Cases-1)
}

// deviations lists moves a line each, and shortens long stretches that match.
func deviations(moves []conform.Move) string {
	var out strings.Builder
	line := func(kind, text string) { fmt.Fprintf(&out, "    %10s  %s\n", kind, text) }
	for i, lines, run := 0, 0, 0; i < len(moves); i, lines = i+1, lines+1 {
		if lines == movesShown && len(moves) > i+1 {
			line("", fmt.Sprintf("… %d more steps", len(moves)-i))
			break
		} else if moves[i].Kind != conform.Matched {
			line(string(moves[i].Kind), prose.Printable(moves[i].Activity))
			run = 0
			continue
		}
		ahead := 0
		for run == movesAround && i+ahead < len(moves) && moves[i+ahead].Kind == conform.Matched {
			ahead++
		}
		if run++; ahead > movesAround+1 {
			line("", fmt.Sprintf("… %d steps that match", ahead-movesAround))
			i += ahead - movesAround - 1
		} else {
			line("", prose.Printable(moves[i].Activity))
		}
	}
	return out.String()
}
