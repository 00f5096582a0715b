package cli

import (
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weir/weir/internal/promise"
)

var _ = flag.Bool("rewrite", false, "add new lines to testdata/surface.txt")

func quietRoot() *cobra.Command { return newRoot(newConsole(nil, io.Discard, io.Discard)) }

func eachCommand(visit func(*cobra.Command)) {
	walk(quietRoot(), func(cmd *cobra.Command) {
		if !cmd.Hidden {
			visit(cmd)
		}
	})
}

// TestCommandsOnlyGrow has one fact on each line, so that a new choice or a new flag changes no line that is there.
func TestCommandsOnlyGrow(t *testing.T) {
	facts := []string{
		fmt.Sprint("exit ", exitFailure, " is a failure"), fmt.Sprint("exit ", exitBadInput, " is bad input"), fmt.Sprint("exit ", exitNoPlan, " is no plan"),
		fmt.Sprint("exit ", exitFaults, " is faults found"), fmt.Sprint("exit ", exitInterrupted, " is an interruption"),
	}
	eachCommand(func(cmd *cobra.Command) {
		facts = append(facts, cmd.CommandPath())
		state := func(holds bool, subject, fact string) {
			if holds {
				facts = append(facts, cmd.CommandPath()+": "+subject+" "+fact)
			}
		}
		for i, a := range argumentsOf(cmd) {
			subject := fmt.Sprint("argument ", i+1)
			state(true, subject, "is "+a.name)
			state(a.optional, subject, "may be left out")
			state(a.repeats, subject, "may be repeated")
			for _, choice := range cmd.ValidArgs {
				state(true, subject, "may be "+choice)
			}
		}
		for _, f := range ownFlags(cmd) {
			subject := "--" + f.Name
			value, _ := pflag.UnquoteUsage(f)
			state(value == "", subject, "is a switch")
			state(value != "", subject, "takes "+strings.ToUpper(value))
			state(value != "" && f.NoOptDefVal != "", subject, "alone means "+f.NoOptDefVal)
			state(f.Shorthand != "", subject, "is also -"+f.Shorthand)
			state(defaultOf(f) != "", subject, "is by default "+defaultOf(f))
			state(repeats(f), subject, "may be repeated")
			if p, ok := f.Value.(*parsed); ok {
				for _, choice := range slices.Concat(p.choices, p.keys) {
					state(true, subject, "knows "+choice)
				}
			}
		}
	})
	promise.Keep(t, "testdata/surface.txt", facts)
}

var (
	shellToken = regexp.MustCompile(`"(?:\\.|[^"\\])*"|'[^']*'|\S+`)
	evaluated  = regexp.MustCompile(`^eval "\$\((.*)\)"$`)
)

// calls returns the arguments of each weir in a line of shell.
func calls(line string) (list [][]string) {
	words := shellToken.FindAllString(evaluated.ReplaceAllString(strings.TrimSpace(line), "$1"), -1)
	for i, word := range words {
		if word != "weir" {
			continue
		}
		var args []string
		for _, arg := range words[i+1:] {
			if arg == "|" || arg == ">" {
				break
			} else if arg[0] == '"' || arg[0] == '\'' {
				arg = arg[1 : len(arg)-1]
			}
			args = append(args, arg)
		}
		list = append(list, args)
	}
	return list
}

func TestEachCommandHasExamplesThatParse(t *testing.T) {
	t.Setenv("FLINK_TOKEN", "a token")
	eachCommand(func(cmd *cobra.Command) {
		shown := false
		for line := range strings.Lines(cmd.Example) {
			if !strings.HasPrefix(line, "  ") || calls(line) == nil || strings.Contains(line, "examples/") {
				t.Errorf("%s: %q is no indented command that works outside a clone", cmd.CommandPath(), line)
			}
			for _, args := range calls(line) {
				found, rest, err := quietRoot().Find(args)
				if err == nil {
					err = found.ParseFlags(rest)
				}
				if err == nil {
					err = found.ValidateArgs(found.Flags().Args())
				}
				if err != nil {
					t.Errorf("%s: %q: %v", cmd.CommandPath(), line, err)
				}
				shown = shown || strings.HasPrefix(found.CommandPath(), cmd.CommandPath())
			}
		}
		if !shown {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
	})
}

func TestTheFirstExamplesRunInAnEmptyFolder(t *testing.T) {
	t.Setenv("WEIR_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	for line := range strings.Lines(quietRoot().Example) {
		var out, errs strings.Builder
		if code := Run(t.Context(), calls(line)[0], nil, &out, &errs); code != 0 || out.Len() == 0 {
			t.Errorf("%q: exit %d: %s", line, code, &errs)
		}
	}
}

func TestTheManualListsEachCommand(t *testing.T) {
	page, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	eachCommand(func(cmd *cobra.Command) {
		row := "| `" + strings.ReplaceAll(strings.TrimSuffix(usageLine(cmd), " [flags]"), "|", `\|`) + "` |"
		if !cmd.HasSubCommands() && !strings.Contains(string(page), row) {
			t.Errorf("docs/commands.md has no row that begins %s", row)
		}
	})
}

func TestHelpWrapsOnlyBetweenWords(t *testing.T) {
	eachCommand(func(cmd *cobra.Command) {
		wrapped := helpText(cmd, 80)
		if !slices.Equal(strings.Fields(wrapped), strings.Fields(helpText(cmd, 0))) {
			t.Errorf("%s: wrapping changed the words", cmd.CommandPath())
		}
		for line := range strings.Lines(strings.Replace(wrapped, cmd.Example, "", 1)) {
			if utf8.RuneCountInString(line) > 80 {
				t.Errorf("%s: %q is too wide", cmd.CommandPath(), line)
			}
		}
	})
}

func TestHelpIsWordedAlike(t *testing.T) {
	summary, sentences := regexp.MustCompile(`^[A-Z].{9,84}[^.]$`), regexp.MustCompile(`^[A-Z].*\.$`)
	flagName, goType := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`), regexp.MustCompile(`^(value|string|u?int|float|list)`)
	// These names mean different things to different commands. Any other takes the same kind of value wherever it stands.
	several, takes := []string{"from", "key", "rate", "start"}, map[string]string{}
	eachCommand(func(cmd *cobra.Command) {
		want := func(holds bool, subject, rule string) {
			if !holds {
				t.Errorf("%s %s: %s", cmd.CommandPath(), subject, rule)
			}
		}
		want(summary.MatchString(cmd.Short), "", "a summary is one short line, with a capital and no full stop")
		want(cmd.Long == "" || sentences.MatchString(cmd.Long), "", "what follows the summary is sentences")
		want(cmd.Parent() != cmd.Root() || cmd.GroupID != "", "", "the root lists each command in a group")
		for _, a := range argumentsOf(cmd) {
			want(a.what != "", a.name, "an argument is among the placeholders")
		}
		for _, f := range ownFlags(cmd) {
			value, usage := pflag.UnquoteUsage(f)
			_, text := describeFlag(f)
			want(flagName.MatchString(f.Name), f.Name, "a flag's name is lower-case words with hyphens")
			want(sentences.MatchString(usage), f.Name, "a flag's usage is sentences")
			want(!goType.MatchString(value) && value == strings.ToLower(value), f.Name, "a placeholder is a lower-case noun for the value, not a type of Go")
			told := strings.Count(text, ". By default")
			want(told <= 1 && told == strings.Count(strings.ToLower(text), "default"), f.Name, `a default is told once, in a sentence that begins "By default"`)
			earlier, seen := takes[f.Name]
			want(!seen || earlier == value || slices.Contains(several, f.Name), f.Name, "elsewhere it takes "+earlier)
			takes[f.Name] = value
			if p, ok := f.Value.(*parsed); ok {
				for _, valid := range append(slices.Clone(p.choices), p.shown) {
					want(valid == "" || p.Set(valid) == nil, f.Name, "it refuses "+valid+", which its help offers")
				}
			}
		}
	})
}
