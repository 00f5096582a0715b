package infore

import (
	"cmp"
	"math"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
)

// A class is a dictionary's entry for one logical operator.
type class struct {
	key  string
	pos  diag.Pos
	rate float64
	cost float64 // at that rate, wherever it runs
	// sites is nil if it may run at any. platforms holds for each site that lists none of its own.
	sites, platforms map[string]*venue
}

// A venue is a class's entry for one site or one platform.
type venue struct {
	implementation string // of a platform
	cost           float64
	migration      map[string]float64 // by site, or by platform; nil if not stated
	platforms      map[string]*venue  // of a site
}

// venues returns the class's entries for a target. Either is nil if the class lacks it.
func (c *class) venues(t network.Target) (site, platform *venue) {
	if site = c.sites[t.Site]; c.sites == nil {
		site = &venue{}
	}
	if site != nil && site.platforms != nil {
		return site, site.platforms[t.Type]
	}
	return site, c.platforms[t.Type]
}

// crossing prices an input of this class: the site's migration if the sites differ, and the platform's if those do.
func (c *class) crossing(from, to network.Target) (cost float64, ok bool) {
	fromSite, fromPlatform := c.venues(from)
	toSite, toPlatform := c.venues(to)
	far, ok := migration(from.Site, to.Site, fromSite, toSite)
	foreign, also := migration(from.Type, to.Type, fromPlatform, toPlatform)
	return far + foreign, ok && also
}

// migration goes by the table of the venue that rows leave. Where that has none, as when the
// class cannot run there, it takes the way back. With no table at either end, crossing is free.
func migration(from, to string, leaving, reaching *venue) (cost float64, ok bool) {
	switch {
	case from == to:
	case leaving != nil && leaving.migration != nil:
		cost, ok = leaving.migration[to]
		return cost, ok
	case reaching != nil && reaching.migration != nil:
		cost, ok = reaching.migration[from]
		return cost, ok
	}
	return 0, true
}

// dictionary returns the classes by their keys, and by the names of their implementations.
func (r *reader) dictionary(root *document.Node) map[string]*class {
	classes, specific := map[string]*class{}, map[string]*class{}
	for _, entry := range r.some(root, "operators", "dictionary") {
		r.checkSpelling(entry, "costCoefficients", "inputRate", "sites", "platforms")
		key := r.name(entry, "classKey", "the logical operator that this entry is for; the dictionary must be INFORE's too")
		if key == nil {
			continue
		}
		if other := classes[key.Text]; other != nil {
			r.errs.Addf(key.Pos, "%q is already on line %d; keep one", key.Text, other.pos.Line)
		}
		c := &class{key: key.Text, pos: key.Pos, sites: r.venues(entry, "sites", "siteName"), platforms: r.venues(entry, "platforms", "platformName")}
		c.rate, c.cost = r.cost(entry)
		classes[c.key] = c
		mapBack := func(platforms map[string]*venue) {
			for _, p := range platforms {
				specific[p.implementation] = cmp.Or(specific[p.implementation], c)
			}
		}
		mapBack(c.platforms)
		for _, site := range c.sites {
			mapBack(site.platforms)
		}
	}
	delete(specific, "")
	for name, c := range specific {
		classes[name] = cmp.Or(classes[name], c)
	}
	return classes
}

// cost works out c0 + c1·ln r + c2·r + c3·r², truncated after each term.
func (r *reader) cost(entry *document.Node) (rate, cost float64) {
	before := r.errs.Len()
	rate, coefficients := r.amount(entry, "inputRate"), r.list(entry, "costCoefficients")
	terms, varies := []float64{1, math.Log(rate), rate, rate * rate}, false
	if len(coefficients) > len(terms) {
		r.errs.Addf(coefficients[len(terms)].Pos, "costCoefficients has at most four numbers: for 1, ln r, r and r²")
		return rate, 0
	}
	for i, written := range coefficients {
		if coefficient := r.number(written, "each of costCoefficients"); coefficient > 0 {
			cost, varies = math.Trunc(cost+float64(coefficient*terms[i])), varies || i > 0 // the conversion keeps any machine from fusing the two steps
		}
	}
	switch stated := get(entry, "inputRate"); {
	case r.errs.Len() > before:
	case varies && stated == nil:
		r.errs.Addf(entry.Pos, "key \"inputRate\" is missing: the rate at which costCoefficients are taken")
	case !(cost >= 0 && cost <= largest):
		r.errs.Addf(stated.Pos, "at this inputRate the costCoefficients give %v, and a cost must be from 0 to 1e15", cost)
	}
	return rate, cost
}

// venues reads sites or platforms, which are a mapping by name, or a list of such mappings, or a
// list of entries that hold their names. It returns nil if the key is absent.
func (r *reader) venues(owner *document.Node, key, nameKey string) map[string]*venue {
	value := get(owner, key)
	if value == nil {
		return nil
	}
	all, groups := map[string]*venue{}, []*document.Node{value}
	add := func(name, entry *document.Node) {
		if all[name.Text] != nil {
			r.errs.Addf(name.Pos, "%q is in these %s already; keep one", name.Text, key)
		}
		all[name.Text] = r.venue(name.Text, entry)
	}
	if value.Shape == document.List {
		groups = value.Items
	}
	for _, group := range groups {
		if !r.is(group, key, document.Mapping) {
			continue
		}
		if name := get(group, nameKey); name != nil && name.Shape == document.Scalar {
			add(name, group)
			continue
		}
		for i, name := range group.Keys {
			add(name, group.Items[i])
		}
	}
	return all
}

func (r *reader) venue(name string, entry *document.Node) *venue {
	if !r.is(entry, name, document.Mapping) {
		return &venue{}
	}
	r.checkSpelling(entry, "operatorName", "staticCost", "migrationCosts", "platforms")
	v := &venue{implementation: r.text(entry, "operatorName"), cost: r.amount(entry, "staticCost"), platforms: r.venues(entry, "platforms", "platformName")}
	if table := get(entry, "migrationCosts"); r.is(table, "migrationCosts", document.Mapping) {
		v.migration = map[string]float64{}
		for i, to := range table.Keys {
			v.migration[to.Text] = r.number(table.Items[i], "the migration cost to "+to.Text)
		}
	}
	return v
}
