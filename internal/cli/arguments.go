package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// A placeholder is a word such as TABLE in a command's Use. It means the same in every command.
type placeholder struct {
	// what ends "the command needs", and more follows it in the help.
	what, more string
	// quoted is what a shell would take for several arguments, without quotes.
	quoted   string
	complete cobra.CompletionFunc
}

const anyRows = "a file, a glob, - for standard input, or table:NAME"

var placeholders = map[string]placeholder{
	"ADDRESS":            {what: "a postgres:// address", more: "with any password as ${VAR}"},
	"COMMAND":            {what: "a command's name", complete: completeCommands},
	"DATA":               {what: "rows to read", more: anyRows, quoted: "a glob", complete: completeRows},
	"DEPLOYMENT":         {what: "a deployment's name", more: "or its workflow's. By default, the only one that is running", complete: completeDeployments},
	"DEPLOYMENT|JOB":     {what: "a deployment's name", more: "or that of its workflow, or of a job that weir tune has steered", complete: completeDeployments},
	"EARLIER":            {what: "the earlier rows", more: anyRows, quoted: "a glob", complete: completeRows},
	"FILE":               {what: "a file", more: "or - for a pipe", complete: completeFiles()},
	"FLINK_URL|SNAPSHOT": {what: "Flink's address", more: "or a file that --snapshot saved", complete: completeFiles("json")},
	"FOLDER":             {what: "a folder", more: "which need not exist. By default, the present one", complete: completeFolders},
	"INDEX":              {what: "a skipping index", more: "such as bloom(mmsi)"},
	"KEY":                {what: "a value of the key's first column"},
	"KIND":               {what: "a kind of file"},
	"LATER":              {what: "the later rows", more: anyRows, quoted: "a glob", complete: completeRows},
	"LOG":                {what: "an event log", more: "in XES or as rows: " + anyRows + "; or history: for Weir's own runs", quoted: "a glob", complete: completeRows},
	"MODEL":              {what: "a process model", more: "a Petri net in PNML, or a process tree in PTML", complete: completeFiles("pnml", "ptml", "gz", "zst")},
	"NAME":               {what: "a name for the table", more: "of letters, digits and underscores"},
	"NODE":               {what: "a node's name"},
	"OPERATOR":           {what: "a type of operator", complete: completeOperators},
	"PROBLEM":            {what: "a placement problem", more: "as weir plan --problem saves it", complete: completeFiles("json", "gz", "zst")},
	"QUERY":              {what: "a query", more: "in quotes", quoted: "a query"},
	"REPORT":             {what: "a report's number"},
	"ROWS":               {what: "the rows to predict for", more: "a file, a glob, or - for standard input", quoted: "a glob", complete: completeFiles()},
	"SHELL":              {what: "a shell's name"},
	"TABLE":              {what: "a table's name", complete: completeTables},
	"WORKFLOW":           {what: "a workflow file", more: "in YAML or JSON", complete: completeFiles(documentEndings...)},
	"XES":                {what: "a file to write", more: "whose name ends with .xes or .xes.gz, or - for standard output", complete: completeFiles("xes", "gz", "zst")},
}

// An argument is a placeholder in its place.
type argument struct {
	placeholder
	name              string
	optional, repeats bool
}

// argumentsOf reads a command's Use, as in "index TABLE [INDEX...]". It passes over the flags that are shown there.
func argumentsOf(cmd *cobra.Command) (list []argument) {
	words := strings.Fields(cmd.Use)
	for i := 1; i < len(words); i++ {
		if strings.HasPrefix(words[i], "--") {
			i++
			continue
		}
		name := strings.Trim(words[i], "[].")
		list = append(list, argument{placeholders[name], name, strings.HasPrefix(words[i], "["), strings.Contains(words[i], "...")})
	}
	return list
}
