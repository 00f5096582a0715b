package infore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/unit"
)

// classify finds each operator's class, and the targets that have an implementation of it and that its own keys allow.
func (g *graph) classify(classes map[string]*class, net *network.Network) {
	targets, sites, unheeded := net.Targets(), net.SiteNames(), 0
	cloud := slices.IndexFunc(sites, func(site string) bool { return strings.EqualFold(site, "cloud") })
	for _, v := range g.order {
		if v.classKey == nil {
			continue
		}
		if v.class = classes[v.classKey.Text]; v.class == nil {
			logical := slices.DeleteFunc(slices.Sorted(maps.Keys(classes)), func(key string) bool { return classes[key].key != key })
			g.errs.Addf(v.classKey.Pos, "operator %q has no implementation: the dictionary has no %q%s", v.name.Text, v.classKey.Text, diag.Suggest(v.classKey.Text, logical))
			continue
		}
		v.places = slices.DeleteFunc(slices.Clone(targets), func(t network.Target) bool {
			site, platform := v.class.venues(t)
			return site == nil || platform == nil
		})
		if len(v.places) == 0 {
			g.errs.Addf(v.classKey.Pos, "operator %q has no implementation on any of the network's platforms (%s); add one to %q at %s", v.name.Text, brief(targets), v.class.key, v.class.pos)
		}
		if v.pin.Platform = g.text(v.entry, "platformName"); v.pin.Platform != "" {
			g.restrict(v, get(v.entry, "platformName").Pos, "on "+v.pin.Platform, v.pin.Allows)
		}
		if cloudOnly := g.flag(v.entry, "cloudOnly", false); cloudOnly && cloud < 0 {
			unheeded++
		} else if cloudOnly {
			v.pin.Site = sites[cloud]
			g.restrict(v, get(v.entry, "cloudOnly").Pos, "at "+v.pin.Site, v.pin.Allows)
		}
	}
	if unheeded > 0 {
		g.warnings = append(g.warnings, fmt.Sprintf("cloudOnly is ignored on %s, because no site is called cloud", unit.Plural(int64(unheeded), "operator")))
	}
}

// warnOfUnknownTargets names the targets on which the whole dictionary can run nothing. A name that
// the two files spell differently would otherwise make the plan dearer unseen.
func (g *graph) warnOfUnknownTargets(classes map[string]*class, net *network.Network) {
	unknown := slices.DeleteFunc(slices.Clone(net.Targets()), func(t network.Target) bool {
		for _, c := range classes {
			if site, platform := c.venues(t); site != nil && platform != nil {
				return true
			}
		}
		return false
	})
	if len(unknown) > 0 {
		g.warnings = append(g.warnings, fmt.Sprintf("the dictionary has no operator for %s; check that it spells the names as the network does", brief(unknown)))
	}
}

// restrict keeps the places that a pin allows, and reports the pin if that leaves none.
func (g *graph) restrict(v *vertex, pos diag.Pos, where string, allows func(network.Target) bool) {
	kept := slices.DeleteFunc(slices.Clone(v.places), func(t network.Target) bool { return !allows(t) })
	if len(kept) == 0 && len(v.places) > 0 {
		g.errs.Addf(pos, "operator %q has no implementation %s; it can run on %s", v.name.Text, where, brief(v.places))
	}
	v.places = kept
}

// pin holds each operator that the workflow's placementSites list to the targets that list it.
func (g *graph) pin(body *document.Node, net *network.Network) {
	listed, first := map[*vertex][]network.Target{}, map[*vertex]diag.Pos{}
	for _, site := range g.objects(body, "placementSites") {
		name := g.name(site, "siteName", "the site to run these operators at")
		if name == nil || g.errs.Add(net.CheckSite(name.Text, name.Pos)) {
			continue
		}
		for _, platform := range g.objects(site, "availablePlatforms") {
			target, ok := g.target(net.Sites[slices.Index(net.SiteNames(), name.Text)], platform)
			for _, operator := range g.list(platform, "operators") {
				if !g.is(operator, "each entry of operators", document.Scalar) {
					continue
				}
				if v := g.find(operator); v != nil && ok {
					if listed[v] = append(listed[v], target); len(listed[v]) == 1 {
						first[v] = operator.Pos
					}
				}
			}
		}
	}
	for v, targets := range listed {
		g.restrict(v, first[v], "on "+brief(targets), func(t network.Target) bool { return slices.Contains(targets, t) })
		if len(v.places) == 1 {
			v.pin.Site, v.pin.Platform = v.places[0].Site, v.places[0].Type
		}
	}
}

func (g *graph) target(site network.Site, entry *document.Node) (network.Target, bool) {
	name := g.name(entry, "platformName", "the platform to run these operators on")
	if name == nil {
		return network.Target{}, false
	}
	var present []string
	for _, p := range site.Platforms {
		if present = append(present, p.Type); p.Type == name.Text {
			return network.Target{Site: site.Name, Platform: p}, true
		}
	}
	g.errs.Addf(name.Pos, "site %q has no platform %q%s", site.Name, name.Text, diag.Suggest(name.Text, present))
	return network.Target{}, false
}

// brief names the first few targets.
func brief(targets []network.Target) string {
	const most = 6
	var names []string
	for _, t := range targets {
		names = append(names, t.Name())
	}
	return cmp.Or(prose.Few(names, most), "none")
}
