// Nodes measures a hot tier on three PostgreSQL servers: writes during a move, balance after a node is added, and the time to propose.
package main

import "github.com/weir/weir/benchmarks/rig"

func main() {
	rig.Main(rig.Part{Name: "move", Run: onTable(move)}, rig.Part{Name: "skew", Run: onTable(skew)}, rig.Part{Name: "proposal", Run: proposal})
}
