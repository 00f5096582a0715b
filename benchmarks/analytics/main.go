// Analytics measures data quality and process mining on public data, beside their peers.
package main

import (
	"flag"

	"github.com/weir/weir/benchmarks/rig"
)

var (
	python = flag.String("python", ".tools/venv/bin/python", "an interpreter that has PM4Py and scikit-learn")
	weir   = flag.String("weir", "bin/weir", "the binary to measure")
	data   = flag.String("data", "../shared/data", "the `folder` of the data")
)

func main() {
	rig.Main(
		rig.Part{Name: "taxi", Run: taxi},

		rig.Part{Name: "skab", Run: skab},

		rig.Part{Name: "mining", Run: mining},

		rig.Part{Name: "conformance", Run: conformance},

		rig.Part{Name: "prediction", Run: prediction},
	)
}
