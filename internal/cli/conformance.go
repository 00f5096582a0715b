package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/process/conform"
	"github.com/weir/weir/internal/process/petri"
)

// A conformanceCheck has the flags of weir process check.
type conformanceCheck struct {
	*console
	logs           *logLoader
	model, results string
	options        conform.Options
	least          *float64
	json           bool
}

func conformanceCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "check LOG --model FILE", Short: "Score a model on a log, and find the cases that deviate", Args: one("one log"),
		Long: "Score a model on a log, and find the cases that deviate. It exits with 3 if any does.",
		Example: `  weir process check orders.csv --model orders.pnml
  weir process check orders.xes.gz --model orders.pnml --method replay --min-fitness 0.95 --output cases.csv`,
	}
	k := &conformanceCheck{console: c, logs: logFlags(cmd, c)}
	flags := cmd.Flags()
	flags.StringVar(&k.model, "model", "", "The `file` of a Petri net in PNML, or of a process tree in PTML.")
	choiceFlag(cmd, "method", string(conform.Alignments), []string{string(conform.Alignments), string(conform.Replay)}, "How to compare a case with the model",
		func(name string) { k.options.Method = conform.Method(name) })
	flags.Var(&parsed{typeName: "number", parse: func(text string) error {
		least, err := strconv.ParseFloat(text, 64)
		if k.least = &least; err != nil || !(least >= 0 && least <= 1) {
			return errors.New("it must be from 0 to 1, such as 0.95")
		}
		return nil
	}}, "min-fitness", "Exit with 3 only if the log's fitness is below this.")
	flags.Var(&parsed{typeName: "number", shown: strconv.Itoa(conform.DefaultStates), parse: func(text string) (err error) {
		if k.options.States, err = strconv.Atoi(text); err != nil || k.options.States < 1 || k.options.States > conform.MaxStates {
			return fmt.Errorf("it must be a whole number from 1 to %d", conform.MaxStates)
		}
		return nil
	}}, "max-states", "The most states to search for one case. The whole log gets 200 times as many.")
	flags.StringVar(&k.results, "output", "", "Also write a row for each case to this `file`. With -, print them instead of the report.")
	flags.BoolVar(&k.json, "json", false, "Print the report as JSON, with every variant that deviates.")
	cmd.RunE = k.run
	return cmd
}

func (k *conformanceCheck) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	switch {
	case k.model == "":
		return diag.Errorf(diag.Pos{}, "check needs a model, as in --model orders.pnml; weir process discover makes one")
	case k.results == "-" && k.json:
		return diag.Errorf(diag.Pos{}, "standard output cannot hold both the report and the rows; give --output a file, or leave out --json")
	case k.results != "" && (file.Reads(args[0], k.results) || file.Reads(k.model, k.results)):
		return diag.Errorf(diag.Pos{File: k.results}, "this file is being read, so it will not be replaced; name another")
	case namesModel(k.results) || plainEnding(k.results) == ".xes":
		return diag.Errorf(diag.Pos{File: k.results}, "this names a log or a model, and the results are rows; end the name with .csv, .jsonl or .parquet")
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
	case k.least == nil && r.Deviating > 0:
		return exit(exitNoPlan)
	case k.least != nil && r.Fitness < *k.least:
		fmt.Fprintf(k.stderr, "The fitness of %.6g is below %g.\n", r.Fitness, *k.least)
		return exit(exitNoPlan)
	case r.Undecided > 0:
		return errors.New("the check is not complete, since some cases are undecided; raise --max-states")
	}
	return nil
}

func (k *conformanceCheck) show(r *conform.Report) error {
	if k.results == "-" {
		return nil
	} else if !k.json {
		return k.print(draw.Conformance(r))
	}
	text, err := draw.ConformanceJSON(r)
	if err != nil {
		return err
	}
	return k.print(string(text))
}

func (k *conformanceCheck) save(r *conform.Report) error {
	if k.results == "" {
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
	streams := k.streams()
	out, err := file.CreateSink(file.Output{Path: k.results, Stdout: streams.Stdout, Terminal: streams.Terminal, Schema: schema})
	if err != nil {
		return err
	}
	if err = out.Write(rows); err == nil {
		err = out.Finish()
	}
	if err != nil {
		out.Abort()
		return err
	}
	k.warn(out.Warnings()...)
	return out.Commit()
}
