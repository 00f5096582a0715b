package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weir/weir/internal/bench"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/table"
)

func completionCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "completion SHELL", Short: "Print the script with which a shell completes commands, flags and names", ValidArgs: []string{"bash", "zsh", "fish"},
		Long: "Put one of the examples in your shell's start-up file. Bash needs its package bash-completion, and zsh needs compinit first.",
		Example: `  eval "$(weir completion bash)"
  eval "$(weir completion zsh)"
  weir completion fish | source`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(c.stdout, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(c.stdout)
			}
			return cmd.Root().GenFishCompletion(c.stdout, true)
		},
	}
}

// isCompleting reports whether it is a shell that asks.
func isCompleting(args []string) bool {
	return len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd)
}

const noFiles = cobra.ShellCompDirectiveNoFileComp

var documentEndings = []string{"yaml", "yml", "json"}

// endings are those of the files that some flags take. A flag that is not here takes any.
var endings = map[string][]string{
	"current": {"json"}, "dictionary": documentEndings, "goal": documentEndings, "html": {"html"}, "model": {"json", "pnml", "ptml", "gz", "zst"},
	"network": {"yaml", "yml", "json", "graphml", "csv"}, "pnml": {"pnml", "gz", "zst"}, "report": {"json"}, "snapshot": {"json"}, "svg": {"svg"},
}

// addCompletions goes by the placeholders of a command's arguments and flags. It only reads, and asks no server.
func addCompletions(cmd *cobra.Command) {
	wanted := argumentsOf(cmd)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		at := len(args)
		if last := len(wanted) - 1; last >= 0 && wanted[last].repeats {
			at = min(at, last)
		}
		if at >= len(wanted) || wanted[at].complete == nil {
			return nil, noFiles
		}
		return wanted[at].complete(cmd, args, typed)
	}
	for _, f := range ownFlags(cmd) {
		_ = cmd.RegisterFlagCompletionFunc(f.Name, flagCompletion(f)) // the flag exists, and has no other
	}
}

func flagCompletion(f *pflag.Flag) cobra.CompletionFunc {
	if p, ok := f.Value.(*parsed); ok && (p.choices != nil || p.keys != nil) {
		return p.complete
	}
	switch name, _ := pflag.UnquoteUsage(f); name {
	case "file", "program", "source=path":
		return completeFiles(endings[f.Name]...)
	case "data", "log":
		return completeRows
	case "folder":
		return completeFolders
	case "table":
		return completeTables
	case "operator":
		return completeOperators
	}
	return cobra.NoFileCompletions
}

func (p *parsed) complete(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if p.keys != nil {
		return offer(typed, "", p.keys, "="), noFiles | cobra.ShellCompDirectiveNoSpace
	} else if !p.list {
		return offer(typed, "", p.choices, ""), noFiles
	}
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	left := slices.DeleteFunc(slices.Clone(p.choices), func(choice string) bool { return slices.Contains(strings.Split(earlier, ","), choice) })
	return offer(typed, earlier, left, ""), noFiles
}

// offer returns the names, each between before and after, that begin as typed.
func offer(typed, before string, names []string, after string) (list []string) {
	for _, name := range names {
		if whole := before + name + after; strings.HasPrefix(whole, typed) && !slices.Contains(list, whole) {
			list = append(list, whole)
		}
	}
	return list
}

func completeFiles(endings ...string) cobra.CompletionFunc {
	if endings == nil {
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	}
	return cobra.FixedCompletions(endings, cobra.ShellCompDirectiveFilterFileExt)
}

func completeFolders(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

func completeCommands(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	parent, _, _ := cmd.Root().Find(args) // which stops at the last command that it knows
	return offer(typed, "", commandNames(parent), ""), noFiles
}

func completeRows(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if !strings.HasPrefix(typed, document.TablePrefix) {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return offer(typed, document.TablePrefix, tableNames(), ""), noFiles
}

func completeTables(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return offer(typed, "", tableNames(), ""), noFiles
}

func tableNames() []string {
	catalog, err := table.Home()
	if err != nil {
		return nil
	}
	return catalog.Names()
}

func completeDeployments(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	home, err := store.Home()
	if err != nil {
		return nil, noFiles
	}
	var names []string
	records, _ := pilot.List(home) // weir status tells of those that cannot be read
	for _, r := range records {
		names = append(names, r.Name)
	}
	return offer(typed, "", names, ""), noFiles
}

func completeOperators(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, s := range bench.Subjects() {
		family, _, _ := strings.Cut(s.Name, "/")
		names = append(names, family)
	}
	return offer(typed, "", names, ""), noFiles
}
