package cli

import (
	"github.com/spf13/cobra"
)

// newRoot returns the tree of commands. For weir solve it has no other, since a small problem is solved before they could be described.
func newRoot(c *console) *cobra.Command {
	root := parentCommand("weir", "Weir finds the best way to run a streaming workflow, and runs it", `  weir init demo
  weir run demo/workflow.yaml
  weir sql "SELECT freezer, max(celsius) FROM 'demo/readings.csv' GROUP BY freezer"`)
	if isSolve(c.args) {
		root.AddCommand(solveCommand(c))
	} else {
		help := helpCommand()
		addGroup(root, "Plan and run", initCommand(c), planCommand(c), runCommand(c), sqlCommand(c))
		addGroup(root, "Deploy and steer", agentCommand(c), serveCommand(c), statusCommand(c), stopCommand(c), tuneCommand(c))
		addGroup(root, "Keep and examine data", processCommand(c), qualityCommand(c), tableCommand(c))
		addGroup(root, "Measure and search", calibrateCommand(c), modelCommand(c), solveCommand(c))
		addGroup(root, "Set up", completionCommand(c), help, schemaCommand(c), versionCommand(c))
		root.AddCommand(orderCommand(c))
		root.SetHelpCommand(help)
		versionFlag(root, c)
	}
	root.PersistentFlags().BoolP("help", "h", false, "Print this help.")
	root.SilenceUsage, root.SilenceErrors, root.CompletionOptions.DisableDefaultCmd = true, true, true
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { _ = c.print(helpText(cmd, width(c.stdout))) }) // cobra takes no error
	root.SetFlagErrorFunc(flagError)
	walk(root, func(cmd *cobra.Command) {
		if cmd.Args == nil {
			cmd.Args = asUsed
		}
		if isCompleting(c.args) {
			addCompletions(cmd)
		}
	})
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// parentCommand only holds others. By itself it prints its help.
func parentCommand(name, short, example string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Example: example, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(children...)
	return cmd
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		walk(child, visit)
	}
}

// subcommands lists those that a user may name.
func subcommands(cmd *cobra.Command) (list []*cobra.Command) {
	for _, child := range cmd.Commands() {
		if !child.Hidden {
			list = append(list, child)
		}
	}
	return list
}
