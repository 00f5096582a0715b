package cli

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/unit"
)

// A parsed flag is read by a function, so that a bad value is a usage error.
type parsed struct {
	typeName, shown string
	parse           func(string) error
}

func (p *parsed) String() string        { return p.shown }
func (p *parsed) Type() string          { return p.typeName }
func (p *parsed) Set(text string) error { return p.parse(text) }

// keyFlag adds a flag that sets one key of target, exactly as a file would. With no usage, the key's own description serves.
func keyFlag(cmd *cobra.Command, name string, target any, key, usage string) {
	fields := document.Fields(reflect.TypeOf(target))
	field := fields[slices.IndexFunc(fields, func(f document.Field) bool { return f.Key == key })]
	if usage == "" {
		usage = field.Doc
	}
	if field.Enum != nil {
		usage += " One of " + strings.Join(field.Enum, ", ") + "."
	}
	cmd.Flags().Var(&parsed{typeName: "value", parse: func(text string) error { return field.Set(target, text) }}, name, usage)
}

// pairsFlag adds a flag of NAME=VALUE that may be given many times.
func pairsFlag(cmd *cobra.Command, name, usage string, set func(name, value string) error) {
	cmd.Flags().Var(&parsed{typeName: "name=value", parse: func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok || key == "" || value == "" {
			return errors.New("write it as NAME=VALUE")
		}
		return set(key, value)
	}}, name, usage)
}

func searchFlags(cmd *cobra.Command, algorithm *string, timeLimit *time.Duration) {
	known := search.Algorithms()
	cmd.Flags().Var(&parsed{typeName: "name", shown: known[0], parse: func(text string) error {
		if *algorithm = text; !slices.Contains(known, text) {
			return fmt.Errorf("no such algorithm%s", diag.Suggest(text, known))
		}
		return nil
	}}, "algorithm", "The search: "+strings.Join(known, ", ")+".")
	*timeLimit = optimizer.DefaultTimeLimit
	cmd.Flags().Var(&parsed{typeName: "duration", shown: timeLimit.String(), parse: func(text string) error {
		err := (*unit.Duration)(timeLimit).ParseScalar(text, diag.Pos{})
		if err == nil && *timeLimit <= 0 {
			return errors.New("it must be more than 0")
		}
		return err
	}}, "time-limit", "How long to search before taking the best plan so far.")
}

func memoryFlag(cmd *cobra.Command, bytes *int64) {
	cmd.Flags().Var(&parsed{typeName: "size", parse: func(text string) error {
		var size unit.Size
		err := size.ParseScalar(text, diag.Pos{})
		if *bytes = int64(min(size, 1<<62)); err == nil && *bytes == 0 {
			return errors.New("it must be more than 0")
		}
		return err
	}}, "memory", "The most state that operators may hold, such as 2GiB. By default, a third of this machine's memory.")
}
