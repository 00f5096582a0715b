package weir_test

import (
	"log"
	"slices"

	"github.com/weir/weir"
)

func ExampleRegisterSkipRule() {
	if err := weir.RegisterFunction("in_kmh", func(knots float64) float64 { return knots * 1.852 }); err != nil {
		log.Fatal(err)
	}
	err := weir.RegisterSkipRule("in_kmh", func(least, most []any) (low, high any) {
		return least[0].(float64) * 1.852, most[0].(float64) * 1.852
	})
	if err != nil {
		log.Fatal(err)
	}
	weir.Main()
}

func ExampleRegisterIndex() {
	if err := weir.RegisterFunction("has_length", func(s string, n int64) bool { return int64(len(s)) == n }); err != nil {
		log.Fatal(err)
	}
	err := weir.RegisterIndex("lengths",
		func(summary []byte, name string) []byte {
			if n := byte(len(name)); !slices.Contains(summary, n) {
				return append(summary, n)
			}
			return summary
		},
		map[string]func(summary []byte, args []any) bool{
			"has_length": func(summary []byte, args []any) bool { return !slices.Contains(summary, byte(args[0].(int64))) },
		})
	if err != nil {
		log.Fatal(err)
	}
	weir.Main()
}
