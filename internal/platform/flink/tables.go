package flink

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector/kafka"
	"github.com/weir/weir/internal/dialect"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/workflow"
)

// shaded is where Flink's connector keeps its Kafka client.
const shaded = "org.apache.flink.kafka.shaded."

// needs is what a job wants of its cluster, as the launcher's preflight takes it.
type needs struct {
	Brokers   []map[string]string `json:"brokers"`
	Variables []string            `json:"variables"`
}

func (n *needs) add(more needs) {
	for _, broker := range more.Brokers {
		if !slices.ContainsFunc(n.Brokers, func(b map[string]string) bool { return maps.Equal(b, broker) }) {
			n.Brokers = append(n.Brokers, broker)
		}
	}
	n.Variables = append(n.Variables, more.Variables...)
}

func plainText(text string) string { return syntax.Quote(text, "'") }

// table declares a table on a topic.
func (s *script) table(name string, columns []string, address kafka.Address, options map[string]string) error {
	properties, variables, err := address.Java(shaded)
	if err != nil {
		return err
	}
	s.needs.add(needs{[]map[string]string{properties}, variables})
	options["topic"] = address.TopicName()
	for key, value := range properties {
		options["properties."+key] = value
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(options)) {
		pairs = append(pairs, plainText(key)+" = "+plainText(options[key]))
	}
	s.Declarations = append(s.Declarations, fmt.Sprintf("CREATE TEMPORARY TABLE %s (\n  %s\n) WITH (\n  %s\n)", name, strings.Join(columns, ",\n  "), strings.Join(pairs, ",\n  ")))
	return nil
}

// transactionTimeout is the longest that a broker allows by default. A job that is down for longer loses what it had not committed.
const transactionTimeout = "900000"

// linkTable declares the table for a link that the part reads "from" or writes "to".
func (s *script) linkTable(link *platform.Link, direction string) (string, error) {
	names := dialect.Columns(link.From.Stream().Schema)
	if link.Partial {
		names = dialect.Numbered("c", len(link.Types))
	}
	var columns, kinds []string
	for i, t := range link.Types {
		spelt, err := s.sql.Type(t)
		if err != nil {
			return "", err
		}
		columns, kinds = append(columns, names[i]+" "+spelt), append(kinds, wireKind(t))
	}
	options := map[string]string{
		"connector": "weir-link", "partitions": fmt.Sprint(link.Partitions), "kinds": strings.Join(kinds, ","),
		"encoding": map[bool]string{true: "json", false: "wire"}[link.JSON],
	}
	if link.Time >= 0 {
		shift := s.sql.Shift(link.From)
		columns = append(columns, dialect.Stamp+" TIMESTAMP(3)")
		options["time"], options["time-shift"], options["watermark-shift"] = fmt.Sprint(link.Time), fmt.Sprint(shift-(link.Span-1)), fmt.Sprint(shift)
	}
	if direction == "from" {
		if options["properties.group.id"] = s.part.Name; link.Time >= 0 {
			columns = append(columns, "WATERMARK FOR "+dialect.Stamp+" AS SOURCE_WATERMARK()")
		}
	} else {
		options["properties.max.request.size"], options["properties.buffer.memory"] = fmt.Sprint(kafka.LargestRecord), fmt.Sprint(kafka.LargestRecord)
		options["properties.transaction.timeout.ms"], options["properties.batch.size"] = transactionTimeout, "262144"
		if link.Exact {
			options["delivery"] = "exactly-once"
		}
		if link.JSON {
			options["properties.compression.type"], options["properties.compression.gzip.level"] = "gzip", "1"
		}
	}
	name := s.sql.Name(direction + " " + link.From.Name())
	return name, s.table(name, columns, link.Address, options)
}

// wireKind names how the wire format holds a type, as the launcher's Link.Kind does.
func wireKind(t batch.Type) string {
	switch t.Kind {
	case batch.Null:
		return "BOOLEAN"
	case batch.Date:
		return "TIME"
	case batch.Interval:
		return "INTEGER"
	}
	return strings.ToUpper(t.Kind.String())
}

// source declares a user's topic, and returns the view of its rows. It leaves out those that Weir's own connector finds late.
func (s *script) source(n *workflow.Node, spec *endpoint.Source) ([]view, error) {
	topic, err := s.sql.Topic(n)
	if err != nil {
		return nil, err
	}
	options := map[string]string{
		"connector": "kafka", "format": "json", "properties.isolation.level": "read_committed", "properties.group.id": s.part.Name,
		"scan.startup.mode": map[bool]string{true: "latest-offset", false: "earliest-offset"}[spec.Start.Latest],
	}
	if spec.Start.Time != nil {
		options["scan.startup.mode"], options["scan.startup.timestamp-millis"] = "timestamp", fmt.Sprint(spec.Start.Time.UnixMilli())
	}
	table, columns, out := s.sql.Name("from "+n.Name), topic.Columns(), n.Main().Stream()
	from := table
	if topic.Time != "" {
		lateness := int64(0)
		if spec.Lateness != nil {
			lateness = spec.Lateness.Micros()
		}
		columns = append(columns, "`_partition` BIGINT METADATA FROM 'partition' VIRTUAL",
			fmt.Sprintf("%s AS weir_stamp(%s + %d)", dialect.Stamp, topic.Time, s.sql.Lead),
			fmt.Sprintf("WATERMARK FOR %[1]s AS %[1]s - %s", dialect.Stamp, s.sql.Interval((lateness+2*s.sql.Tick-1)/s.sql.Tick*s.sql.Tick)))
		options["scan.watermark.idle-timeout"] = fmt.Sprint(spec.IdleAfter().Milliseconds(), " ms")
		from += fmt.Sprintf("\nWHERE weir_timely(`_partition`, %s, CAST(%d AS BIGINT))", topic.Time, lateness)
	}
	rows := view{s.sql.View(n.Main()), dialect.Select(dialect.Stamped(topic.Values, out), dialect.Columns(out.Schema), from)}
	return []view{rows}, s.table(table, columns, topic.Address, options)
}

// sink declares a user's topic, and returns the query for its records.
func (s *script) sink(n *workflow.Node) (table, query string, err error) {
	topic, err := s.sql.Topic(n)
	if err != nil {
		return "", "", err
	}
	options := map[string]string{"connector": "kafka", "value.format": "json", "value.json.encode.decimal-as-plain-number": "true"}
	if s.part.Of.Workflow.Delivery.Exact() {
		options["sink.delivery-guarantee"], options["properties.transaction.timeout.ms"] = "exactly-once", transactionTimeout
		options["sink.transactional-id-prefix"] = fmt.Sprintf("weir-%s-%d", s.part.Name, len(s.Steps))
	}
	columns, values := topic.Columns(), topic.Values
	if topic.Key != "" {
		columns, values = append(columns, "`_key` STRING"), append(values, topic.Key)
		options["key.format"], options["key.fields"], options["value.fields-include"] = "raw", "_key", "EXCEPT_KEY"
	}
	table = s.sql.Name("to " + n.Name)
	return table, dialect.Select(values, nil, s.sql.View(n.Main())), s.table(table, columns, topic.Address, options)
}
