package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/object"
)

const (
	lastCheckpointKey = logFolder + "_last_checkpoint"
	// checkpointEvery is the number of commits between checkpoints.
	checkpointEvery = 20
	// checkpointsKept leaves some for readers that have just listed the log.
	checkpointsKept = 3
)

func checkpointKey(version int64) string {
	return fmt.Sprintf("%s%020d.checkpoint.parquet", logFolder, version)
}

func readCheckpoint(ctx context.Context, store object.Store, parts []object.Object) (actions []action, err error) {
	for i := 0; i < len(parts) && err == nil; i++ {
		actions, err = readPart(ctx, store, parts[i], actions)
	}
	return actions, err
}

// readPart goes by way of JSON, since writers differ in the fields that they add and the types that they give them.
func readPart(ctx context.Context, store object.Store, part object.Object, actions []action) ([]action, error) {
	path, release, err := store.Fetch(ctx, part)
	if err != nil {
		return nil, err
	}
	defer release()
	source, err := file.OpenSource(ctx, file.Input{Path: path, Show: func(string) string { return part.Key }})
	if err != nil {
		return nil, err
	}
	defer source.Close()
	var request connector.Request
	for i, c := range source.Schema() {
		if slices.Contains([]string{"txn", "add", "remove", "metaData", "protocol"}, c.Name) {
			request.Columns = append(request.Columns, i)
		}
	}
	if request.Columns == nil || source.Format() != "parquet" {
		return nil, diag.Errorf(diag.Pos{}, "%s is no checkpoint", part.Key)
	}
	var line []byte
	schema := source.Schema().Pick(request.Columns)
	err = connector.Each(ctx, source, request, func(rows, _ *batch.Batch) error {
		for i := range rows.Rows {
			line, actions = batch.AppendJSONObject(line[:0], schema, rows.Columns, i), append(actions, action{})
			if err := json.Unmarshal(line, &actions[len(actions)-1]); err != nil {
				return diag.Errorf(diag.Pos{}, "%s is damaged: %v", part.Key, err)
			}
		}
		return nil
	})
	return actions, err
}

// checkpoint saves later readers the commits so far.
func (s *Snapshot) checkpoint(ctx context.Context, now time.Time) error {
	actions := []action{{Protocol: s.protocol}, {Metadata: s.metadata}}
	for _, app := range slices.Sorted(maps.Keys(s.Txns)) {
		actions = append(actions, action{Txn: &Txn{app, s.Txns[app]}})
	}
	for _, f := range s.Files {
		actions = append(actions, action{Add: f})
	}
	for _, t := range s.tombstones {
		if t.Deletions != nil {
			return nil // it could not be written as it is
		} else if t.Deleted >= now.Add(-s.Retention()).UnixMilli() {
			actions = append(actions, action{Remove: t})
		}
	}
	_, err := s.store.Create(ctx, checkpointKey(s.Version), func(out io.Writer) error {
		w := parquet.NewGenericWriter[action](out, parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1), parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain))
		_, err := w.Write(actions)
		return cmp.Or(err, w.Close())
	})
	if err != nil {
		return err
	}
	if err := s.store.Replace(ctx, lastCheckpointKey, fmt.Appendf(nil, `{"version":%d,"size":%d}`, s.Version, len(actions))); err != nil {
		return err
	}
	return s.dropOldCheckpoint(ctx)
}

// dropOldCheckpoint keeps the log from growing with the square of its commits, since each checkpoint lists all the files.
// Once another writer has cut the first commits, old checkpoints stand for them, and stay.
func (s *Snapshot) dropOldCheckpoint(ctx context.Context) error {
	old := s.Version - checkpointsKept*checkpointEvery
	if old <= 0 {
		return nil
	} else if _, err := s.store.Read(ctx, commitKey(0)); err != nil {
		return err
	}
	return s.store.Delete(ctx, checkpointKey(old))
}
