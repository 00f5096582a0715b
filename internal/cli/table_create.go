package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/table/delta"
	"github.com/weir/weir/internal/unit"
)

func tableCreateCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Make a table: from a file, with no rows, or of a Delta table or a folder that exists",
		Example: `  weir table create ais --from ais.csv.gz --layout lat,lon --index "bloom(mmsi)"
  weir table create ais --from ais.csv.gz --at s3://lake/ais
  weir table create logs --at s3://lake/logs --index "minmax(time)"
  weir table create marks --columns id=integer --columns time=time`,
	}
	l, draft := newLoading(cmd, c), table.Draft{}
	layoutFlags(cmd, &draft.Definition, table.DefaultFileRows, "")
	cmd.Flags().StringVar(&draft.Location, "at", "", "The `folder` or s3:// prefix of its files. By default they are in $WEIR_HOME.")
	indexes := cmd.Flags().StringArray("index", nil, "A skipping `index`, such as bloom(mmsi).")
	durationFlag(cmd, "retention", &draft.Retention, delta.DefaultRetention, "How long files are kept once they are unused.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		catalog, err := table.Home()
		if err != nil {
			return err
		}
		draft.Indexes = *indexes
		if l.source.From.Text != "" {
			return l.load(cmd.Context(), false, func(in *endpoint.Input, digests []string) (*table.View, error) {
				draft.Columns = table.Storable(in.Schema)
				return catalog.Begin(cmd.Context(), args[0], draft, digests)
			})
		}
		if draft.Declared, draft.Options = endpoint.SchemaOf(l.source.Columns), l.source.ReadOptions; draft.Declared == nil && draft.Location == "" {
			return diag.Errorf(diag.Pos{}, "say what the table holds: --from a file, --at a place that has files, or --columns")
		}
		t, err := catalog.Create(cmd.Context(), args[0], draft)
		if err != nil {
			return err
		}
		v, err := t.View(cmd.Context(), delta.Latest)
		if err != nil {
			return err
		}
		c.warn(v.OtherTiers(cmd.Context())...)
		bytes, _ := v.Measure(v.Files)
		if fmt.Fprintf(c.stderr, "Made table %q, of %s and %s.\n", t.Name, unit.Plural(int64(len(v.Files)), "file"), unit.Size(bytes)); t.Indexes == nil || len(v.Files) == 0 {
			return nil
		}
		return c.reindex(cmd.Context(), v)
	}
	return cmd
}
