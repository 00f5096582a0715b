// Package provider is how a table's nodes deal with the world around them: it asks for a PostgreSQL server, gives
// one back, and announces changes. It keeps no state and connects to no node. Begin with [Provider] and [Announce].
package provider

import (
	"context"
	"time"
)

// A Node is a PostgreSQL server.
type Node struct {
	Name    string
	Address string // postgres://USER:${VARIABLE}@HOST:PORT/DATABASE, never with a password written out
}

// A Provider lends nodes to tables. In each call, have is all the nodes that the table has, whoever provided them.
type Provider interface {
	// Acquire returns one more node, once it is ready. Repeated with the same have, as after a kill, it
	// returns the same node. A refusal is an error with the provider's reason.
	Acquire(ctx context.Context, table string, have []Node) (Node, error)
	// Releasable names those of have that it could take back now.
	Releasable(ctx context.Context, table string, have []Node) ([]string, error)
	// Release takes back a node that holds none of the table's rows, and may destroy it. It may be repeated.
	Release(ctx context.Context, table string, node Node) error
}

const (
	changeLimit   = 10 * time.Minute // for a node to come or go, which may mean starting a machine
	questionLimit = 30 * time.Second
)
