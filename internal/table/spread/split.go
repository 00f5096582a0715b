package spread

import (
	"context"
	"fmt"

	"github.com/weir/weir/internal/table/hot"
)

// MostRegions is the most that a tier may have.
const MostRegions = 10_000

func bytea(b hot.Bound) string { return fmt.Sprintf(`E'\\x%x'::bytea`, string(b)) }

// Split starts a new region at a key. No row moves.
func (k *Keeper) Split(ctx context.Context, key hot.Bound) error {
	if err := k.needNodes(); err != nil {
		return err
	}
	i := k.regions.find(key)
	switch {
	case k.regions[i].low == key:
		return mistake("the region of %s starts there already", k.tier.words(k.regions.span(i)))
	case len(k.regions) >= MostRegions:
		return mistake("it has the limit of %d regions; merge some", MostRegions)
	}
	whole, node := k.regions.span(i), k.nodes[k.place(k.regions[i].node)]
	err := k.change(ctx, change{kind: split, span: whole, source: node.Name}, func(c *change) error {
		return k.router.run(ctx, fmt.Sprintf("INSERT INTO %s VALUES (%s, %d)", k.table("regions"), bytea(key), node.ID), k.making(c))
	})
	if err == nil {
		k.tell("Split %s at %s.", k.tier.words(whole), k.tier.Text(key))
	}
	return err
}

// Merge joins the region that has a key to the one before it. If that is on another node, it moves there first.
func (k *Keeper) Merge(ctx context.Context, key hot.Bound) error {
	if err := k.needNodes(); err != nil {
		return err
	}
	i := k.regions.find(key)
	if i == 0 {
		return mistake("no region comes before that of %s; give a key in the later of the two", k.tier.words(k.regions.span(i)))
	}
	own, before := k.regions.span(i), k.regions[i-1]
	whole, node := span{before.low, own.high}, k.nodes[k.place(before.node)]
	if k.regions[i].node != node.ID {
		if err := k.move(ctx, own, node); err != nil {
			return err
		}
	}
	err := k.change(ctx, change{kind: merge, span: whole, source: node.Name}, func(c *change) error {
		return k.router.run(ctx, fmt.Sprintf("DELETE FROM %s WHERE low = %s", k.table("regions"), bytea(own.low)), k.making(c))
	})
	if err == nil {
		k.tell("Merged two regions into %s.", k.tier.words(whole))
	}
	return err
}
