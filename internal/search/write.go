package search

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
)

// Write writes p as a problem file, one element of a list to a line.
// Equal problems give equal bytes. It does not validate p.
func (p *Problem) Write(w io.Writer) error {
	f := &fileWriter{out: bufio.NewWriter(w)}
	f.value(`{"version":`, max(p.Version, 1))
	f.value(",\n\"name\":", p.Name)
	writeList(f, "operators", p.Operators, Operator.forFile)
	writeList(f, "targets", p.Targets, nil)
	writeList(f, "links", p.Links, nil)
	if len(p.Resources) > 0 {
		writeList(f, "resources", p.Resources, nil)
	}
	writeList(f, "options", p.Options, Option.forFile)
	f.value(",\n\"weights\":", orEmpty(p.Weights))
	f.value(",\n\"limits\":", orEmpty(p.Limits))
	f.text("}\n")
	if f.err == nil {
		f.err = f.out.Flush()
	}
	if f.err != nil {
		return fmt.Errorf("write problem: %w", f.err)
	}
	return nil
}

// A fileWriter keeps its first error, and writes nothing after it.
type fileWriter struct {
	out *bufio.Writer
	err error
}

func (f *fileWriter) text(s string) {
	if f.err == nil {
		_, f.err = f.out.WriteString(s)
	}
}

func (f *fileWriter) value(prefix string, v any) {
	if f.err != nil {
		return
	}
	var encoded []byte
	encoded, f.err = json.Marshal(v)
	f.text(prefix + string(encoded))
}

// writeList writes a key and its elements, each passed through forFile if that is given.
func writeList[T any](f *fileWriter, key string, list []T, forFile func(T) T) {
	f.text(",\n\"" + key + "\":[")
	separator := "\n"
	for _, element := range list {
		if forFile != nil {
			element = forFile(element)
		}
		f.value(separator, element)
		separator = ",\n"
	}
	f.text("]")
}

// forFile gives a source an empty list of inputs, where nil would be written as null.
func (o Operator) forFile() Operator {
	if o.Inputs == nil {
		o.Inputs = []string{}
	}
	return o
}

// forFile drops the empty form, which a file expresses by absence.
func (o Option) forFile() Option {
	o.Accepts = maps.Clone(o.Accepts)
	maps.DeleteFunc(o.Accepts, func(_, form string) bool { return form == "" })
	return o
}

func orEmpty(values map[Objective]float64) map[Objective]float64 {
	if values == nil {
		return map[Objective]float64{}
	}
	return values
}
