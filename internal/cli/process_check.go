package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/process/conform"
	"github.com/weir/weir/internal/process/petri"
)

// A conformanceCheck has the flags of weir process check.
type conformanceCheck struct {
	*console
	logs        *logLoader
	model, rows string
	options     conform.Options
	least       float64
	json        bool
}

func processCheckCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "check LOG --model FILE", Short: "Score a model on a log, and find the cases that deviate",
		Long: "It exits with 3 if any does.",
		Example: `  weir process check orders.csv --model orders.pnml
  weir process check orders.xes.gz --model orders.pnml --method replay --min-fitness 0.95 --output cases.csv`,
	}
	k := &conformanceCheck{console: c, logs: logFlags(cmd, c)}
	flags := cmd.Flags()
	flags.StringVar(&k.model, "model", "", "The `file` of a Petri net in PNML, or of a process tree in PTML.")
	choiceFlag(cmd, "method", string(conform.Alignments), []string{string(conform.Alignments), string(conform.Replay)}, "How to compare a case with the model.",
		func(name string) { k.options.Method = conform.Method(name) })
	numberFlag(cmd, "min-fitness", &k.least, "", func(x float64) bool { return x >= 0 && x <= 1 }, "from 0 to 1, such as 0.95",
		"Exit with 3 only if the log's fitness is below this.")
	countFlag(cmd, "max-states", &k.options.States, conform.DefaultStates, 1, conform.MaxStates, "The most states to search for one case. The whole log gets 200 times as many.")
	flags.StringVar(&k.rows, "output", "", "Also write a row for each case to this `file`. With -, the report goes to standard error.")
	flags.BoolVar(&k.json, "json", false, "Print the report as JSON, with every variant that deviates.")
	formulasFlag(cmd, &c.writing)
	cmd.RunE = k.run
	return cmd
}

func (k *conformanceCheck) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	switch {
	case k.model == "":
		return diag.Errorf(diag.Pos{}, "check needs a model, as in --model orders.pnml; weir process discover makes one")
	case namesModel(k.rows) || plainEnding(k.rows) == ".xes":
		return diag.Errorf(diag.Pos{File: k.rows}, "this names a log or a model, and the results are rows; end the name with .csv, .jsonl or .parquet")
	}
	if err := k.spare(k.rows, args[0], k.model); err != nil {
		return err
	}
	net, err := petri.Load(ctx, k.model)
	if err != nil {
		return err
	}
	log, err := k.logs.load(ctx, args[0])
	if err != nil {
		return err
	}
	r, err := conform.Check(ctx, log, net, k.options)
	if err != nil {
		return err
	}
	k.warn(r.Warnings...)
	if err := errors.Join(k.show(r), k.save(r)); err != nil {
		return err
	}
	switch {
	case !given(cmd, "min-fitness") && r.Deviating > 0:
		return exit(exitFaults)
	case r.Fitness < k.least:
		fmt.Fprintf(k.stderr, "The fitness of %.6g is below %g.\n", r.Fitness, k.least)
		return exit(exitFaults)
	case r.Undecided > 0:
		return errors.New("the check is not complete, since some cases are undecided; raise --max-states")
	}
	return nil
}

func (k *conformanceCheck) show(r *conform.Report) error {
	if k.json {
		return k.beside(k.rows).printJSON(draw.ConformanceJSON(r))
	}
	return k.beside(k.rows).print(draw.Conformance(r))
}

func (k *conformanceCheck) save(r *conform.Report) error {
	if k.rows == "" {
		return nil
	}
	schema := batch.Schema{
		{Name: "case", Type: batch.String.Type()}, {Name: "verdict", Type: batch.String.Type()}, {Name: "fitness", Type: batch.Float.Type()},
		{Name: "skipped", Type: batch.Int.Type()}, {Name: "unexpected", Type: batch.Int.Type()}, {Name: "example", Type: batch.String.Type()},
	}
	rows := batch.New(schema.Types())
	for _, c := range r.Results() {
		var fitness any
		if c.Fitness != nil {
			fitness = *c.Fitness
		}
		rows.AppendValues(c.Case, string(c.Verdict), fitness, int64(c.Skipped), int64(c.Unexpected), c.Example)
	}
	return k.writeRows(k.output(k.rows, schema), func(out connector.Sink) error { return out.Write(rows) })
}
