package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// outputs reads all that the job has delivered, in the form that [answer] gives.
func (s *soak) outputs(ctx context.Context) (map[string][]string, error) {
	windows, err1 := committed(ctx, s.broker, s.topic("windows"))
	pairs, err2 := committed(ctx, s.broker, s.topic("pairs"))
	table, err3 := s.command("sql", "SELECT * FROM sessions", "--format", "csv", "--no-store").Output()
	file, err4 := os.ReadFile(filepath.Join(s.folder, "matches.csv"))
	outputs := map[string][]string{"windows": windows, "pairs": pairs, "sessions": afterHeader(table), "matches": afterHeader(file)}
	for _, rows := range outputs {
		for i, row := range rows {
			rows[i] = withMilliseconds(row)
		}
	}
	return outputs, errors.Join(err1, err2, err3, err4)
}

func afterHeader(text []byte) []string {
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")[1:]
}

func withMilliseconds(row string) string {
	values := strings.Split(row, ",")
	for i, value := range values {
		if !strings.HasSuffix(value, "Z") {
			continue
		}
		if t, err := time.Parse(time.RFC3339, value); err == nil {
			values[i] = strconv.FormatInt(t.UnixMilli(), 10)
		}
	}
	return strings.Join(values, ",")
}

// committed reads a topic as far as its transactions have ended.
func committed(ctx context.Context, broker, topic string) (rows []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	if err != nil {
		return nil, err
	}
	defer client.Close()
	listed, err := kadm.NewClient(client).ListCommittedOffsets(ctx, topic)
	if err = errors.Join(err, listed.Error()); err != nil {
		return nil, err
	}
	ends := listed[topic]
	maps.DeleteFunc(ends, func(_ int32, end kadm.ListedOffset) bool { return end.Offset == 0 })
	for len(ends) > 0 {
		fetched := client.PollFetches(ctx)
		if err := fetched.Err(); err != nil {
			return nil, fmt.Errorf("read %s: %w", topic, err)
		}
		for r := range fetched.RecordsAll() {
			if !r.Attrs.IsControl() {
				rows = append(rows, string(r.Value))
			}
			if r.Offset+1 >= ends[r.Partition].Offset {
				delete(ends, r.Partition)
			}
		}
	}
	return rows, nil
}

// differences returns the rows that got lacks, and those that it has too often.
func differences(got, want []string) (lost, extra []string) {
	surplus := map[string]int{}
	for _, row := range got {
		surplus[row]++
	}
	for _, row := range want {
		surplus[row]--
	}
	for row, n := range surplus {
		lost, extra = append(lost, slices.Repeat([]string{row}, max(0, -n))...), append(extra, slices.Repeat([]string{row}, max(0, n))...)
	}
	return lost, extra
}
