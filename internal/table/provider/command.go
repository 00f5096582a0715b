package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/table/hot"
)

// Command returns a provider that runs the user's program, without a shell:
//
//	PROGRAM acquire TABLE NODE...     prints NAME ADDRESS
//	PROGRAM releasable TABLE NODE...  prints names
//	PROGRAM release TABLE NODE
//
// To refuse, it exits with any status but 0, and the last line of its standard error is the reason.
func Command(program string) Provider { return command{program, changeLimit} }

type command struct {
	program string
	limit   time.Duration
}

// Acquire never repeats what the program printed, which may hold a password.
func (c command) Acquire(ctx context.Context, table string, have []Node) (Node, error) {
	out, err := c.ask(ctx, c.limit, "acquire", table, have)
	if err != nil {
		return Node{}, err
	}
	words := strings.Fields(out)
	if len(words) != 2 || !isName(words[0]) {
		return Node{}, fmt.Errorf("%s acquire must print only NAME ADDRESS, with a name of up to %d letters, digits, dots, hyphens and underscores; send all else to standard error", c.program, longestName)
	}
	node := Node{Name: words[0], Address: words[1]}
	if err := hot.Postgres(node.Address).Check(); err != nil {
		return Node{}, fmt.Errorf("%s acquire gave the node %s: %w", c.program, node.Name, err)
	}
	for _, had := range have {
		if had.Name == node.Name || had.Address == node.Address {
			return Node{}, fmt.Errorf("%s acquire gave the node %s, which the table has already", c.program, had.Name)
		}
	}
	return node, nil
}

// Releasable passes over names that the table lacks, so a program may print all that it ever lends.
func (c command) Releasable(ctx context.Context, table string, have []Node) ([]string, error) {
	out, err := c.ask(ctx, min(c.limit, questionLimit), "releasable", table, have)
	if err != nil {
		return nil, err
	}
	printed := strings.Fields(out)
	return slices.DeleteFunc(names(have), func(name string) bool { return !slices.Contains(printed, name) }), nil
}

func (c command) Release(ctx context.Context, table string, node Node) error {
	_, err := c.ask(ctx, c.limit, "release", table, []Node{node})
	return err
}

func (c command) ask(ctx context.Context, limit time.Duration, verb, table string, nodes []Node) (string, error) {
	out, err := run(ctx, limit, c.program, append([]string{verb, table}, names(nodes)...)...)
	if err == nil {
		return strings.TrimPrefix(string(out), "\uFEFF"), nil
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	var secrets document.Location // the program has Weir's environment, and may repeat a password from it
	for _, node := range nodes {
		secrets.Text += node.Address
	}
	return "", fmt.Errorf("%s %s: %s", c.program, verb, plain(secrets.Redact(err.Error())))
}

func names(nodes []Node) (all []string) {
	for _, node := range nodes {
		all = append(all, node.Name)
	}
	return all
}

const (
	longestName  = 63
	lowerOrDigit = "abcdefghijklmnopqrstuvwxyz0123456789"
)

// isName reports whether name can be an argument of a program, and never be taken for a flag or a path.
func isName(name string) bool {
	return spelled(name, lowerOrDigit+strings.ToUpper(lowerOrDigit), "._-")
}

// spelled reports whether name begins with one of first, and goes on with those or with others.
func spelled(name, first, others string) bool {
	return name != "" && len(name) <= longestName && strings.Contains(first, name[:1]) && strings.Trim(name, first+others) == ""
}
