package cli

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/unit"
)

// A parsed flag is read by a function, so that a bad value is a usage error. The help and the shell learn the rest from here.
type parsed struct {
	// typeName is the placeholder of its value, and shown is its default, if that can be written as a value.
	typeName, shown string
	parse           func(string) error
	// choices are the only values, and keys the only names in NAME=VALUE.
	choices, keys []string
	// list is whether it takes several values with commas, and repeats whether it may be given again for more.
	list, repeats bool
}

func (p *parsed) String() string        { return p.shown }
func (p *parsed) Type() string          { return p.typeName }
func (p *parsed) Set(text string) error { return p.parse(text) }

// keyFlag adds a flag that sets one key of target, exactly as a file would. With no usage, the key's own description serves.
func keyFlag(cmd *cobra.Command, name, typeName string, target any, key, usage string) {
	fields := document.Fields(reflect.TypeOf(target))
	field := fields[slices.IndexFunc(fields, func(f document.Field) bool { return f.Key == key })]
	if usage == "" {
		usage = field.Doc
	}
	p := &parsed{typeName: typeName, choices: field.Enum, parse: func(text string) error { return field.Set(target, text) }}
	for _, opening := range []string{" By default, ", " By default ", " The default is "} {
		if before, value, ok := strings.Cut(usage, opening); ok && !strings.Contains(value, " ") {
			usage, p.shown = before, strings.TrimSuffix(value, ".")
		}
	}
	cmd.Flags().Var(p, name, usage)
}

// pairsFlag adds a flag of NAME=VALUE that may be given many times. With keys, those are the only names.
func pairsFlag(cmd *cobra.Command, name, typeName string, keys []string, usage string, set func(name, value string) error) {
	cmd.Flags().Var(&parsed{typeName: typeName, keys: keys, repeats: true, parse: func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok || key == "" || value == "" {
			return errors.New("write it as " + strings.ToUpper(typeName))
		} else if err := checkChoice(key, keys); keys != nil && err != nil {
			return err
		}
		return set(key, value)
	}}, name, usage)
}

// choiceFlag adds a flag that takes one of some names.
func choiceFlag(cmd *cobra.Command, name, shown string, known []string, usage string, set func(string)) {
	cmd.Flags().Var(&parsed{typeName: "name", shown: shown, choices: known, parse: func(text string) error {
		set(text)
		return checkChoice(text, known)
	}}, name, usage)
}

// printFlag adds a flag that prints something more: as text, or with =json as JSON. Without the flag, the result is "".
func printFlag(cmd *cobra.Command, name, usage string) *string {
	var as string
	choiceFlag(cmd, name, "", []string{"text", "json"}, usage, func(text string) { as = text })
	cmd.Flags().Lookup(name).NoOptDefVal = "text"
	return &as
}

func checkChoice(text string, known []string) error {
	if !slices.Contains(known, text) {
		return fmt.Errorf("it cannot be %q%s", text, diag.Suggest(text, known))
	}
	return nil
}

// listFlag adds a flag of values with commas between them, of which it keeps each once.
func listFlag[T comparable](cmd *cobra.Command, name, typeName string, choices []string, list *[]T, usage string, parse func(string) (T, error)) {
	const most = 12
	cmd.Flags().Var(&parsed{typeName: typeName, choices: choices, list: true, parse: func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			value, err := parse(strings.TrimSpace(item))
			if err != nil {
				return err
			}
			if !slices.Contains(*list, value) {
				*list = append(*list, value)
			}
		}
		if len(*list) > most {
			return fmt.Errorf("it takes at most %d values", most)
		}
		return nil
	}}, name, usage)
}

func wholeNumber(text string, least, most int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%q is not a whole number from %d to %d", text, least, most)
	}
	return n, nil
}

// countFlag leaves its value alone unless it is given. A default of 0 is not shown.
func countFlag(cmd *cobra.Command, name string, value *int, shown, least, most int, usage string) {
	p := &parsed{typeName: "number", parse: func(text string) (err error) {
		*value, err = wholeNumber(text, least, most)
		return err
	}}
	if shown != 0 {
		p.shown = strconv.Itoa(shown)
	}
	cmd.Flags().Var(p, name, usage)
}

// numberFlag adds a flag for a number that fits. want ends "it must be".
func numberFlag(cmd *cobra.Command, name string, value *float64, shown string, fits func(float64) bool, want, usage string) {
	cmd.Flags().Var(&parsed{typeName: "number", shown: shown, parse: func(text string) (err error) {
		if *value, err = strconv.ParseFloat(text, 64); err != nil || !fits(*value) {
			return errors.New("it must be " + want)
		}
		return nil
	}}, name, usage)
}

// durationFlag leaves its value alone unless it is given. A default of 0 is not shown.
func durationFlag(cmd *cobra.Command, name string, value *time.Duration, shown time.Duration, usage string) {
	p := &parsed{typeName: "duration", parse: func(text string) error {
		err := (*unit.Duration)(value).ParseScalar(text, diag.Pos{})
		if err == nil && *value <= 0 {
			return errors.New("it must be more than 0")
		}
		return err
	}}
	if shown != 0 {
		p.shown = unit.Duration(shown).String()
	}
	cmd.Flags().Var(p, name, usage)
}

func sizeFlag(cmd *cobra.Command, name string, bytes *int64, shown, usage string) {
	cmd.Flags().Var(&parsed{typeName: "size", shown: shown, parse: func(text string) error {
		var size unit.Size
		err := size.ParseScalar(text, diag.Pos{})
		if *bytes = int64(min(size, 1<<62)); err == nil && *bytes == 0 {
			return errors.New("it must be more than 0")
		}
		return err
	}}, name, usage)
}
