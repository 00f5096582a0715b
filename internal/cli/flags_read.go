package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator/endpoint"
)

func rejectsFlag(cmd *cobra.Command, s *endpoint.Source) {
	keyFlag(cmd, "rejects", "file", s, "rejects", "Send rows that do not fit their columns to this file, instead of stopping at the first.")
}

// readFlags adds those that settle what an input does not say for itself. The command reads files of rows, and the other formats.
func readFlags(cmd *cobra.Command, s *endpoint.Source, others ...string) {
	apart(cmd, "Flags for reading", func() {
		choiceFlag(cmd, "input-format", "", append([]string{"csv", "tsv", "jsonl", "parquet"}, others...),
			"The inputs' format. By default it is detected.", func(name string) { s.Format = name })
		for key, typeName := range map[string]string{"delimiter": "character", "decimal": "name", "dates": "name", "encoding": "name", "header": "number"} {
			keyFlag(cmd, key, typeName, s, key, "")
		}
		pairsFlag(cmd, "columns", "column=type", nil, "Declare a column's type, as in zip=string.", func(name, spelling string) error {
			t, err := batch.ParseType(spelling)
			s.Columns = append(s.Columns, document.Entry[endpoint.ColumnType]{Key: name, Value: endpoint.ColumnType{Type: t}})
			return err
		})
	})
}
