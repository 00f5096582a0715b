package manual

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// Number matches a number as pages write it.
var Number = regexp.MustCompile(`\d+([.,]\d+)*`)

// HasLines fails unless text has the lines that are shown, in order, however they are spaced.
// "…" stands for any text. On a line with one of the words that vary, the numbers after it may differ.
func HasLines(text, shown string, varies ...string) error {
	lines := squeezed(text)
	for _, want := range squeezed(shown) {
		if strings.Trim(want, "…/# ") == "" {
			continue
		}
		fixed := len(want)
		for _, word := range varies {
			if i := strings.Index(want, word); i >= 0 {
				fixed = min(fixed, i)
			}
		}
		pattern := regexp.QuoteMeta(want[:fixed])
		for i, between := range Number.Split(want[fixed:], -1) {
			if i > 0 {
				pattern += `[\d.,]+`
			}
			pattern += regexp.QuoteMeta(between)
		}
		pattern = strings.NewReplacer(" … ", " (.* )?", " …", ".*", "… ", ".*", "…", ".*").Replace(pattern)
		i := slices.IndexFunc(lines, regexp.MustCompile("^"+pattern+"$").MatchString)
		if i < 0 {
			return fmt.Errorf("this line is missing, or out of order: %s", want)
		}
		lines = lines[i+1:]
	}
	return nil
}

func squeezed(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

// hasJSON fails unless the first JSON object to begin a line of text has all that is shown.
func hasJSON(text, shown string, varies []string) error {
	var got, want any
	if err := json.Unmarshal([]byte(shown), &want); err != nil {
		return err
	}
	_, text, _ = strings.Cut("\n"+text, "\n{")
	if err := json.NewDecoder(strings.NewReader("{" + text)).Decode(&got); err != nil {
		return fmt.Errorf("the command prints no JSON: %w", err)
	}
	return holds(got, want, "", varies)
}

// holds lets a page leave out keys and the ends of lists, and round numbers to within 1%.
func holds(got, want any, path string, varies []string) error {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range want {
			if _, ok := object[key]; !ok {
				return fmt.Errorf("there is no %s.%s", path, key)
			} else if err := holds(object[key], value, path+"."+key, varies); err != nil && !slices.Contains(varies, key) {
				return err
			}
		}
		return nil
	case []any:
		if list, ok := got.([]any); ok && len(list) >= len(want) {
			for i, value := range want {
				if err := holds(list[i], value, fmt.Sprintf("%s[%d]", path, i), varies); err != nil {
					return err
				}
			}
			return nil
		}
	case float64:
		if number, ok := got.(float64); ok && math.Abs(number-want) <= math.Abs(want)/100 {
			return nil
		}
	default:
		if got == want {
			return nil
		}
	}
	return fmt.Errorf("%s is %v, and not %v", path, got, want)
}
