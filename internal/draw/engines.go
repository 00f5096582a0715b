package draw

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/bench"
	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/dialect"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/unit"
)

// Engines tells what is known of Flink and Spark: of all kinds, or of the one that is named.
func Engines(k *cost.Knowledge, kind []string) (text string) {
	for _, name := range []string{dialect.Flink.Name, dialect.Spark.Name} {
		kinds := slices.DeleteFunc(k.Engine(network.Platform{Type: name}).Summaries(), func(s cost.Summary) bool {
			return len(kind) > 0 && s.Kind != kind[0] && !strings.HasPrefix(s.Kind, kind[0]+"/")
		})
		if len(kinds) > 0 {
			text += "\n" + engine(name, kinds)
		}
	}
	return text
}

func engine(where string, kinds []cost.Summary) string {
	var lines [][]string
	for _, s := range kinds {
		lines = append(lines, []string{s.Kind, unit.Count(int64(s.Calibrated)), unit.Count(int64(s.Learned)), unit.Seconds(s.Median)})
	}
	return grid([]string{"on " + where, ">micro-benchmarks", ">runs", ">median for a row"}, lines)
}

// Network tells what a calibration found of a network.
func Network(c *bench.NetworkCalibration, k *cost.Knowledge) string {
	var sections []string
	var lines [][]string
	for _, link := range c.Links {
		lines = append(lines, []string{link.String(), unit.Seconds(link.LatencySecs), unit.Bandwidth(link.BytesPerSec).String()})
	}
	if lines != nil {
		sections = append(sections, grid([]string{"link", ">latency", ">bandwidth"}, lines))
	}
	for _, target := range c.Engines {
		if kinds := k.Engine(target.Platform).Summaries(); kinds != nil {
			sections = append(sections, engine(target.Name(), kinds))
		}
	}
	if sections == nil {
		return ""
	}
	return strings.Join(sections, "\n") + "\nPlans will use these from now on.\n"
}

type networkJSON struct {
	Version int              `json:"version"`
	Links   []linkJSON       `json:"links"`
	Kinds   []engineKindJSON `json:"kinds"`
}

type linkJSON struct {
	From string `json:"from"`
	To   string `json:"to"`
	network.Measure
}

type engineKindJSON struct {
	Target     string  `json:"target"`
	Kind       string  `json:"kind"`
	Calibrated int     `json:"micro_benchmarks"`
	Learned    int     `json:"runs"`
	Median     float64 `json:"median_s"`
}

// NetworkJSON is [Network] for programs.
func NetworkJSON(c *bench.NetworkCalibration, k *cost.Knowledge) ([]byte, error) {
	doc := networkJSON{1, []linkJSON{}, []engineKindJSON{}}
	for _, link := range c.Links {
		doc.Links = append(doc.Links, linkJSON{link.Agent.Site, link.Site, link.Measure})
	}
	for _, target := range c.Engines {
		for _, s := range k.Engine(target.Platform).Summaries() {
			doc.Kinds = append(doc.Kinds, engineKindJSON{target.Name(), s.Kind, s.Calibrated, s.Learned, s.Median})
		}
	}
	return indented(doc)
}
