package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/unit"
)

// asUsed accepts the arguments that a command's Use shows. It repeats none of a surplus, which may be a secret.
func asUsed(cmd *cobra.Command, args []string) error {
	if cmd.HasSubCommands() && len(args) > 0 {
		return noCommand(cmd, args[0])
	}
	wanted, name := argumentsOf(cmd), strings.TrimPrefix(cmd.CommandPath(), "weir ")
	switch {
	case len(args) < len(wanted) && !wanted[len(args)].optional:
		return fmt.Errorf("%s needs %s", name, wanted[len(args)].what)
	case len(wanted) == 0 && len(args) > 0:
		return fmt.Errorf("%s takes no arguments", name)
	case len(args) > len(wanted) && !wanted[len(wanted)-1].repeats:
		hint := ""
		if wanted[0].quoted != "" {
			hint = "; put " + wanted[0].quoted + " in quotes"
		}
		return fmt.Errorf("%s takes %s, and got %d%s", name, unit.Plural(int64(len(wanted)), "argument"), len(args), hint)
	case len(args) > 0 && cmd.ValidArgs != nil && !slices.Contains(cmd.ValidArgs, args[0]):
		return fmt.Errorf("%q is not %s%s", args[0], wanted[0].what, diag.Suggest(args[0], cmd.ValidArgs))
	}
	return nil
}

func commandNames(parent *cobra.Command) (names []string) {
	for _, child := range subcommands(parent) {
		names = append(names, child.Name())
	}
	return names
}

func noCommand(parent *cobra.Command, word string) error {
	return fmt.Errorf("no command %q%s", word, diag.Suggest(word, commandNames(parent)))
}

// flagError rewords what the parser of flags has to say.
func flagError(cmd *cobra.Command, err error) error {
	if before := cmd.Flags().Args(); cmd.HasSubCommands() && len(before) > 0 {
		return noCommand(cmd, before[0]) // whose flag it may be
	}
	if e, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if e.GetFlag().Value.Type() == "bool" {
			return fmt.Errorf("--%s takes no value", e.GetFlag().Name)
		}
		return fmt.Errorf("--%s: %s", e.GetFlag().Name, strings.TrimPrefix(e.Unwrap().Error(), e.GetFlag().Name+": "))
	}
	if e, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		name, _ := pflag.UnquoteUsage(e.GetFlag())
		return fmt.Errorf("--%s needs a value: --%[1]s %s", e.GetFlag().Name, strings.ToUpper(name))
	}
	e, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	word, known := "--"+e.GetSpecifiedName(), []string(nil)
	if letters := e.GetSpecifiedShortnames(); letters != "" {
		word = "-" + letters
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) { known = append(known, f.Name) })
	if closest, ok := diag.Closest(strings.TrimLeft(word, "-"), known); ok {
		return fmt.Errorf("no flag %s; did you mean --%s?", word, closest)
	}
	return fmt.Errorf("no flag %s", word)
}

// given reports whether a flag was set, and not to false.
func given(cmd *cobra.Command, name string) bool {
	flag := cmd.Flags().Lookup(name)
	return flag.Changed && flag.Value.String() != "false"
}

// atMostOne refuses flags of which one would be ignored.
func atMostOne(cmd *cobra.Command, names ...string) error {
	if set := slices.DeleteFunc(names, func(name string) bool { return !given(cmd, name) }); len(set) > 1 {
		return diag.Errorf(diag.Pos{}, "choose --%s or --%s, not both", set[0], set[1])
	}
	return nil
}

// onlyWith refuses flags that mean nothing without another.
func onlyWith(cmd *cobra.Command, other string, names ...string) error {
	for _, name := range names {
		if given(cmd, name) && !given(cmd, other) {
			return diag.Errorf(diag.Pos{}, "--%s needs --%s; add that, or leave it out", name, other)
		}
	}
	return nil
}
