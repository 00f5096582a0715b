package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/store"
)

// input is one of a command's arguments, to be read later.
func (open dataOpener) input(cmd *cobra.Command, from string) quality.Opener {
	return quality.Opener{Name: inputName(from), Open: func(use func(connector.Source) error) error { return open(cmd.Context(), from, use) }}
}

// inputName is what a report calls one of a command's arguments.
func inputName(from string) string {
	if from == "-" {
		return "stdin"
	}
	return document.Location{Text: from}.String()
}

func inferSchemaCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "infer DATA", Short: "Write a schema that the data keeps: types, presence, domains and ranges", Args: one("one file, glob or table"),
		Example: `  weir quality infer monday.csv > schema.json
  weir quality infer 'training/*.parquet' --label tips --output schema.json`,
	}
	open := dataFlags(cmd, c)
	labels := cmd.Flags().StringArray("label", nil, "A `column` that serving data lacks. The schema then has the environments TRAINING and SERVING. Give it once for each.")
	cmd.Flags().Bool("json", false, "Print the schema as JSON, as it is anyway.")
	output := &saved{what: "schema", start: quality.SchemaStart}
	output.flag(cmd, "output", "Save the schema in this file, instead of printing it.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if output.path != "" && file.Reads(args[0], output.path) {
			return diag.Errorf(diag.Pos{File: output.path}, "this is part of the input, so the schema cannot go there; name another file")
		}
		schema, err := quality.Infer(cmd.Context(), open.input(cmd, args[0]), *labels)
		if err != nil {
			return err
		}
		text, err := schema.JSON()
		if c.warn(schema.Warnings...); err != nil {
			return err
		} else if output.path == "" {
			return c.print(string(text))
		}
		return output.write(text)
	}
	return cmd
}

func checkDataCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "check DATA --schema FILE", Short: "Find where data departs from a schema, and exit with 3 if it does", Args: one("one file, glob or table"),
		Example: `  weir quality check tuesday.csv --schema schema.json
  weir quality check requests.jsonl --schema schema.json --environment SERVING --json`,
	}
	open, present := dataFlags(cmd, c), reportFlags(cmd, c)
	path := cmd.Flags().String("schema", "", "The schema's `file`, as weir quality infer or TensorFlow Data Validation writes it.")
	environment := cmd.Flags().String("environment", "", "The `name` of the schema's environment that the data is in, such as SERVING. By default every column is expected.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *path == "" {
			return diag.Errorf(diag.Pos{}, "check needs a schema, as in --schema schema.json; weir quality infer writes one")
		}
		schema, err := quality.ReadSchema(*path, diag.Pos{})
		if err != nil {
			return err
		}
		r, err := quality.Check(cmd.Context(), open.input(cmd, args[0]), schema, *environment)
		if err != nil {
			return err
		}
		return present(r)
	}
	return cmd
}

func driftCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "drift EARLIER LATER", Short: "Compare each column's distribution in two inputs, and exit with 3 if one has moved too far",
		Example: `  weir quality drift monday.csv tuesday.csv --html drift.html
  weir quality drift training.csv serving.csv --schema schema.json --environment SERVING --skew`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("drift takes two inputs, the earlier and the later, and got %d", len(args))
			} else if args[0] == "-" && args[1] == "-" {
				return errors.New("standard input cannot hold both inputs; put one of them in a file")
			}
			return nil
		},
	}
	open, present, how := dataFlags(cmd, c), reportFlags(cmd, c), quality.Comparing{}
	path := cmd.Flags().String("schema", "", "A schema's `file`, for its types, comparators and environments.")
	keyFlag(cmd, "environment", &how, "environment", "")
	keyFlag(cmd, "l-infinity", &how, "l_infinity", "")
	keyFlag(cmd, "jensen-shannon", &how, "jensen_shannon", "The greatest Jensen-Shannon divergence that passes, where the schema has no comparator. By default 0.05, or more for few rows.")
	cmd.Flags().BoolVar(&how.Skew, "skew", false, "Compare serving data with training data: use the schema's skewComparators instead of its driftComparators.")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var schema *quality.Schema
		if *path != "" {
			if schema, err = quality.ReadSchema(*path, diag.Pos{}); err != nil {
				return err
			}
		}
		r, err := quality.Drift(cmd.Context(), open.input(cmd, args[0]), open.input(cmd, args[1]), schema, how)
		if err != nil {
			return err
		}
		return present(r)
	}
	return cmd
}

func keptReportsCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "reports [NUMBER]", Short: "List the reports that the store has kept, or show one again", Args: cobra.MaximumNArgs(1),
		Example: `  weir quality reports
  weir quality reports 12 --html report.html`,
	}
	show := showFlags(cmd, c)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withStore(store.OpenExisting, func(s *store.Store) error {
			if len(args) == 0 {
				return listReports(cmd, c, s)
			}
			id, _ := strconv.ParseInt(args[0], 10, 64) // what is no number is no report's
			r, err := quality.Recall(s, id)
			if errors.Is(err, store.ErrMissing) {
				return diag.Errorf(diag.Pos{}, "the store has no report %q; weir quality reports lists those that it has", args[0])
			} else if err != nil {
				return err
			}
			return show(r)
		})
	}
	return cmd
}

func listReports(cmd *cobra.Command, c *console, s *store.Store) error {
	if cmd.Flags().Changed("html") {
		return diag.Errorf(diag.Pos{}, "--html saves one report; give its number")
	}
	all, err := quality.Kept(s, -1)
	if err != nil {
		return err
	} else if asJSON, _ := cmd.Flags().GetBool("json"); !asJSON {
		return c.print(draw.QualityReports(all))
	}
	text, err := draw.QualityReportsJSON(all)
	if err != nil {
		return err
	}
	return c.print(string(text))
}
