package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/process/next"
)

func processPredictCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "predict LOG", Short: "Learn from finished cases, and predict the next step of others",
		Example: `  weir process predict orders.xes --prefix "receive,check stock"
  weir process predict orders.xes --running open.csv --top 1
  weir process predict history: --prefix source,filter`,
	}
	logs := logFlags(cmd, c)
	var q next.Question
	cmd.Flags().StringSliceVar(&q.Prefix, "prefix", nil, "The `activities` of a case so far, with commas between them and double quotes round one that has a comma.")
	running := cmd.Flags().String("running", "", "A `log` of unfinished cases, to predict for each.")
	countFlag(cmd, "top", &q.Top, 0, 1, 1<<30, "List only this many of the likeliest steps.")
	asJSON := cmd.Flags().Bool("json", false, "Print it as JSON.")
	formulasFlag(cmd, &c.writing)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *running != "" && len(q.Prefix) > 0:
			return diag.Errorf(diag.Pos{}, "choose --prefix or --running, not both")
		case *running == "-" && args[0] == "-":
			return diag.Errorf(diag.Pos{}, "standard input cannot hold both logs; put one of them in a file")
		}
		log, err := logs.load(cmd.Context(), args[0])
		if err == nil && *running != "" {
			q.Running, err = logs.load(cmd.Context(), *running)
		}
		if err != nil {
			return err
		}
		f, err := next.Predict(cmd.Context(), log, q)
		if err != nil {
			return err
		}
		switch c.warn(f.Warnings...); {
		case *asJSON:
			return c.printJSON(draw.ForecastJSON(f))
		case isTerminal(c.stdout):
			return c.print(draw.Forecast(f))
		}
		return c.pipeForecast(f, q.Running != nil)
	}
	return cmd
}

// pipeForecast writes CSV, with a row for each chance.
func (c *console) pipeForecast(f *next.Forecast, named bool) error {
	schema := batch.Schema{{Name: "case", Type: batch.String.Type()}, {Name: "next", Type: batch.String.Type()}, {Name: "probability", Type: batch.Float.Type()}}
	rows := batch.New(schema.Types())
	for _, p := range f.Predictions {
		for _, chance := range p.Next {
			rows.AppendValues(p.Case, draw.NextStep(chance), chance.Probability)
		}
	}
	if !named {
		schema, rows = schema[1:], rows.Pick([]int{1, 2})
	}
	return c.writeRows(c.output("-", schema), func(out connector.Sink) error { return out.Write(rows) })
}
