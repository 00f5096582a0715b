package cli

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "help [COMMAND...]", Short: "Print a command's arguments, flags and examples", Example: "  weir help run\n  weir help table create",
		Args: func(cmd *cobra.Command, args []string) error {
			if found, rest, _ := cmd.Root().Find(args); found.HasSubCommands() && len(rest) > 0 {
				return noCommand(found, rest[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			found, _, err := cmd.Root().Find(args)
			if err != nil {
				return err
			}
			return found.Help()
		},
	}
}

// heading is the annotation of a flag that is listed apart from a command's own.
const heading = "heading"

// apart lists the flags that add adds under a heading of their own.
func apart(cmd *cobra.Command, title string, add func()) {
	earlier := map[string]bool{}
	cmd.Flags().VisitAll(func(f *pflag.Flag) { earlier[f.Name] = true })
	add()
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !earlier[f.Name] {
			f.Annotations = map[string][]string{heading: {title}}
		}
	})
}

// usageLine is a command's form.
func usageLine(cmd *cobra.Command) string {
	_, arguments, _ := strings.Cut(cmd.Use, " ")
	if cmd.HasSubCommands() {
		arguments = "[command]"
	} else if ownFlags(cmd) != nil {
		arguments += " [flags]"
	}
	return strings.TrimSpace(cmd.CommandPath() + " " + strings.TrimSpace(arguments))
}

// ownFlags lists all but --help.
func ownFlags(cmd *cobra.Command) (list []*pflag.Flag) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Name != "help" {
			list = append(list, f)
		}
	})
	return list
}

// helpText wraps its prose to a width, unless that is 0.
func helpText(cmd *cobra.Command, width int) string {
	var titles []string
	sections := map[string][][2]string{}
	add := func(title, name, text string) {
		if sections[title] == nil {
			titles = append(titles, title)
		}
		sections[title] = append(sections[title], [2]string{name, text})
	}
	for _, a := range argumentsOf(cmd) {
		add("Arguments", a.name, describeArgument(a, cmd.ValidArgs))
	}
	for _, group := range append(slices.Clone(cmd.Groups()), &cobra.Group{Title: "Commands"}) {
		for _, child := range subcommands(cmd) {
			if child.GroupID == group.ID {
				add(group.Title, child.Name(), child.Short)
			}
		}
	}
	flags := append(ownFlags(cmd), cmd.Root().PersistentFlags().Lookup("help"))
	slices.SortStableFunc(flags, func(a, b *pflag.Flag) int { return slices.Compare(a.Annotations[heading], b.Annotations[heading]) })
	for _, f := range flags {
		name, text := describeFlag(f)
		add(cmp.Or(strings.Join(f.Annotations[heading], ""), "Flags"), name, text)
	}
	text := wrap(strings.TrimSpace(cmd.Short+". "+cmd.Long), 0, width) + "\n\nUsage:\n  " + usageLine(cmd) + "\n\nExamples:\n" + cmd.Example + "\n"
	for _, title := range titles {
		text += "\n" + title + ":\n"
		longest := 0
		for _, row := range sections[title] {
			longest = max(longest, len(row[0]))
		}
		for _, name := range commandNames(cmd) {
			longest = max(longest, len(name)) // so that the groups line up
		}
		for _, row := range sections[title] {
			text += "  " + row[0] + strings.Repeat(" ", longest+2-len(row[0])) + wrap(row[1], longest+4, width) + "\n"
		}
	}
	if cmd.HasSubCommands() {
		text += "\nEach has its own help: " + cmd.CommandPath() + " COMMAND --help\n"
	}
	return text
}

func describeArgument(a argument, choices []string) string {
	text := strings.ToUpper(a.what[:1]) + a.what[1:]
	if strings.HasPrefix(a.more, "a ") {
		text += ": " + a.more
	} else if a.more != "" {
		text += ", " + a.more
	}
	return text + "." + oneOf(choices)
}

func oneOf(choices []string) string {
	if len(choices) < 2 {
		return ""
	}
	return " One of " + strings.Join(choices, ", ") + "."
}

// describeFlag adds to a flag's usage what the flag itself knows.
func describeFlag(f *pflag.Flag) (name, text string) {
	value, text := pflag.UnquoteUsage(f)
	if name = "    --" + f.Name; f.Shorthand != "" {
		name = "-" + f.Shorthand + ", --" + f.Name
	}
	if value != "" && f.NoOptDefVal != "" {
		name += "[=" + strings.ToUpper(value) + "]"
	} else if value != "" {
		name += " " + strings.ToUpper(value)
	}
	if p, ok := f.Value.(*parsed); ok && p.list && p.choices != nil {
		text += " Any of " + strings.Join(p.choices, ", ") + "."
	} else if ok {
		text += oneOf(p.choices)
	}
	if shown := defaultOf(f); shown != "" {
		text += " By default, " + shown + "."
	}
	if repeats(f) {
		text += " It may be repeated."
	}
	return name, text
}

// defaultOf is the value that could be written out to the same effect as leaving a flag out, if there is one.
func defaultOf(f *pflag.Flag) string {
	if f.DefValue == "false" || f.DefValue == "[]" {
		return ""
	}
	return f.DefValue
}

func repeats(f *pflag.Flag) bool {
	p, ok := f.Value.(*parsed)
	return ok && p.repeats || f.Value.Type() == "stringArray"
}

// wrap breaks text that begins at a column, and begins each further line there.
func wrap(text string, column, width int) string {
	const narrowest = 30
	if width-column < narrowest {
		return text
	}
	var out strings.Builder
	at := column
	for word := range strings.FieldsSeq(text) {
		if n := utf8.RuneCountInString(word); at == column {
			at += n
		} else if at += 1 + n; at < width {
			out.WriteByte(' ')
		} else {
			out.WriteString("\n" + strings.Repeat(" ", column))
			at = column + n
		}
		out.WriteString(word)
	}
	return out.String()
}
