package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/benchmarks/rig"
	"github.com/weir/weir/internal/quality"
)

func taxiFile(part string) string { return filepath.Join(*data, "quality", "taxi_"+part+".csv") }

// taxi infers a schema from the training trips, and checks each file against it.
func taxi() (rig.Figure, error) {
	folder, err := os.MkdirTemp("", "weir-taxi")
	if err != nil {
		return rig.Figure{}, err
	}
	defer os.RemoveAll(folder)
	schema := filepath.Join(folder, "schema.json")
	if out, err := exec.Command(*weir, "quality", "infer", taxiFile("train"), "--label", "tips", "--output", schema).CombinedOutput(); err != nil {
		return rig.Figure{}, fmt.Errorf("infer: %w: %s", err, out)
	}
	met, evaluation := true, map[string]*quality.Anomaly{}
	for _, c := range []struct {
		part, environment string
		faulty            []string
	}{
		{"train", "", nil},
		{"eval", "", []string{"company", "payment_type"}},
		{"unlabelled", "", []string{"tips"}},
		{"unlabelled", quality.Training, []string{"tips"}},
		{"unlabelled", quality.Serving, nil},
	} {
		found, passed, err := checkTaxi(c.part, schema, c.environment)
		if err != nil {
			return rig.Figure{}, err
		} else if c.part == "eval" {
			evaluation = found.ByColumn
		}
		faulty := slices.Sorted(maps.Keys(found.ByColumn))
		met = met && slices.Equal(faulty, c.faulty) && found.Dataset == nil && passed == (c.faulty == nil)
		fmt.Printf("%-10s %-8s passes: %-5v anomalies: %v\n", c.part, c.environment, passed, faulty)
	}
	var news []string
	for _, column := range []string{"payment_type", "company"} {
		fresh, err := freshValues(column)
		if err != nil {
			return rig.Figure{}, err
		}
		named := slices.DeleteFunc(slices.Clone(fresh), func(value string) bool {
			return evaluation[column] == nil || !strings.Contains(evaluation[column].Description, strconv.Quote(value))
		})
		met = met && len(fresh) > 0 && len(named) == len(fresh)
		fmt.Printf("new in %s: %s\n", column, strings.Join(named, ", "))
		news = append(news, fmt.Sprintf("%d of %d new values of %s", len(named), len(fresh), column))
	}
	return rig.Figure{Met: met, Text: fmt.Sprintf("evaluation has anomalies in %d columns, naming %s (target: all, and no other column; "+
		"none in training; the unlabelled file passes only in SERVING)", len(evaluation), strings.Join(news, " and "))}, nil
}

func checkTaxi(part, schema, environment string) (found quality.Anomalies, passed bool, err error) {
	out, err := exec.Command(*weir, "quality", "check", taxiFile(part), "--schema", schema, "--environment", environment, "--json", "--no-store").Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && failed.ExitCode() != 3 {
		return found, false, fmt.Errorf("check %s: %w: %s", part, err, failed.Stderr)
	} else if err != nil && !ok {
		return found, false, err
	}
	passed = err == nil
	err = json.Unmarshal(out, &found)
	return found, passed, err
}

// freshValues lists those of a column that evaluation has and training lacks, with no help from Weir.
func freshValues(column string) ([]string, error) {
	fresh := map[string]bool{}
	for _, part := range []string{"eval", "train"} {
		text, err := os.ReadFile(taxiFile(part))
		if err != nil {
			return nil, err
		}
		rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
		if err != nil || len(rows) == 0 || !slices.Contains(rows[0], column) {
			return nil, errors.Join(fmt.Errorf("%s has no column %s", taxiFile(part), column), err)
		}
		at := slices.Index(rows[0], column)
		for _, row := range rows[1:] {
			fresh[row[at]] = part == "eval" && row[at] != ""
		}
	}
	maps.DeleteFunc(fresh, func(_ string, is bool) bool { return !is })
	return slices.Sorted(maps.Keys(fresh)), nil
}
