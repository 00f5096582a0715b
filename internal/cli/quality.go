package cli

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/page"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/store"
)

func qualityCommand(c *console) *cobra.Command {
	return parentCommand("quality", "Infer what data should look like, and find where it does not", `  weir quality infer monday.csv --output schema.json
  weir quality check tuesday.csv --schema schema.json
  weir quality drift monday.csv tuesday.csv --html drift.html`,
		qualityInferCommand(c), qualityCheckCommand(c), qualityDriftCommand(c), qualityReportsCommand(c),
		qualityLearnCommand(c), qualityScoreCommand(c), qualityHealthCommand(c))
}

// A dataOpener opens a file, a glob, standard input or a table for as long as use runs.
type dataOpener func(ctx context.Context, from string, use func(connector.Source) error) error

// dataFlags adds the flags that say how an input is spelled.
func dataFlags(cmd *cobra.Command, c *console) dataOpener {
	var spelled endpoint.Source
	readFlags(cmd, &spelled)
	return func(ctx context.Context, from string, use func(connector.Source) error) error {
		source := spelled
		if err := source.From.ParseScalar(from, diag.Pos{}); err != nil {
			return diag.Errorf(diag.Pos{}, "cannot read %q: %v", from, err)
		}
		return source.Read(ctx, c.streams(), use)
	}
}

// showFlags adds --json and --html. The function that it returns shows a report as they ask.
func showFlags(cmd *cobra.Command, c *console) func(*quality.Report) error {
	asJSON := cmd.Flags().Bool("json", false, "Print the anomalies as JSON, in the shape of TensorFlow Data Validation's.")
	file := &saved{what: "report", start: page.ReportStart}
	file.flag(cmd, "html", "Also save the report in this file, as one web page that needs nothing else.")
	return func(r *quality.Report) error {
		if c.warn(r.Notes...); file.path != "" {
			text, _ := page.Report(r)
			if err := file.write(text); err != nil {
				return err
			}
		}
		if !*asJSON {
			return c.print(draw.Quality(r))
		}
		return c.printJSON(r.Anomalies.JSON())
	}
}

// reportFlags adds --json, --html and --no-store. The function that it returns keeps a new report and shows it.
// Its error is for the command to return, and sets the exit code if the report has errors.
func reportFlags(cmd *cobra.Command, c *console) func(*quality.Report) error {
	show := showFlags(cmd, c)
	without := cmd.Flags().Bool("no-store", false, "Do not keep the report in the store.")
	return func(r *quality.Report) error {
		if !*without {
			if err := withStore(store.Open, func(s *store.Store) error { return r.Keep(s, time.Now()) }); err != nil {
				c.warn(err.Error() + "; the report was not kept")
			}
		}
		if err := show(r); err != nil && !errors.Is(err, syscall.EPIPE) { // a reader that left early does not make faults pass
			return err
		}
		if r.ID > 0 && isTerminal(c.stderr) {
			c.tell(fmt.Sprintf("weir quality reports %d shows this again", r.ID))
		}
		if r.Errors > 0 {
			return exit(exitFaults)
		}
		return nil
	}
}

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
