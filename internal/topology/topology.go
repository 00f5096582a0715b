// Package topology completes a network from the files that it names: a GraphML graph or a
// table of round-trip times, and a table of prices. Begin with [Complete].
package topology

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/unit"
)

// These stand where neither an imported file nor the network's defaults say.
const (
	defaultCores     = 4
	defaultLatency   = unit.Duration(time.Millisecond)
	defaultBandwidth = unit.Bandwidth(1e9 / 8)
)

// A graph is what an imported file says.
type graph struct {
	nodes []node
	edges []edge
}

type node struct {
	name     string
	junction bool // where lines meet, with no room for a machine
}

type edge struct {
	a, b      string
	latency   *unit.Duration // nil if unknown
	bandwidth unit.Bandwidth // of the lines that state one
	unrated   int            // lines that do not
}

// A pair is two sites, in either order.
type pair [2]string

func pairOf(a, b string) pair { return pair{min(a, b), max(a, b)} }

// Recognises reports whether path is named like a file to import, rather than a network file.
func Recognises(path string) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst")
	return slices.Contains([]string{".graphml", ".xml", ".csv", ".tsv"}, filepath.Ext(name))
}

// Complete gives n the sites and links of the file that it imports, and fills in what each
// leaves out. What n says of a site or a link comes first, then the files, then its defaults.
// usable reports whether n then has all its sites, whatever else is wrong.
func Complete(ctx context.Context, n *network.Network) (usable bool, err error) {
	var errs diag.List
	var g graph
	var prices map[pair]float64
	if n.Prices.Text != "" {
		prices, err = readPrices(ctx, n.Prices)
		errs.Add(err)
	}
	switch {
	case n.From.Text != "":
		if g, err = readGraph(ctx, n.From); errs.Add(err) {
			return false, errs.Err()
		}
	case n.At.Has("from") || n.At.Pos == diag.Pos{}: // decoding has said what is wrong
		return false, errs.Err()
	case len(n.Sites) == 0:
		errs.Addf(n.At.Of("sites"), "the network has no sites; list them under sites, or name a GraphML or CSV file with from")
	}
	errs.Add(checkAdded(n, g.nodes))
	n.Sites = sites(n, g.nodes)
	n.Links, err = links(n, g.edges, prices)
	errs.Add(err)
	return true, errs.Err()
}

// checkAdded refuses a site that n adds to an imported graph without linking it, which is most likely a misspelling.
func checkAdded(n *network.Network, nodes []node) error {
	if len(nodes) == 0 {
		return nil
	}
	var errs diag.List
	var imported network.Network
	reached := map[string]bool{"": true}
	for _, node := range nodes {
		imported.Sites, reached[node.name] = append(imported.Sites, network.Site{Name: node.name}), true
	}
	for _, link := range n.Links {
		for _, end := range link.Between {
			reached[end] = true
		}
	}
	for _, site := range n.Sites {
		if !reached[site.Name] {
			errs.Add(diag.Within(imported.CheckSite(site.Name, site.At.Of("name")), diag.Pos{}, "no link reaches this site, and it is not one of those imported: "))
		}
	}
	return errs.Err()
}

// sites lists the imported sites, changed by those that n lists, and then the rest of those.
func sites(n *network.Network, nodes []node) []network.Site {
	platforms := n.Defaults.Platforms
	if !n.Defaults.At.Has("platforms") && len(nodes) > 0 {
		platforms = []network.Platform{{Type: network.Embedded, Cores: defaultCores}}
	}
	all, unchanged := make([]network.Site, len(nodes)), make(map[string]int, len(nodes))
	for i, node := range nodes {
		if all[i].Name, unchanged[node.name] = node.name, i; !node.junction {
			all[i].Platforms = platforms
		}
	}
	for _, site := range n.Sites {
		if !site.At.Has("platforms") {
			site.Platforms = platforms
		}
		if i, imported := unchanged[site.Name]; imported {
			all[i] = site
			delete(unchanged, site.Name)
		} else {
			all = append(all, site)
		}
	}
	return all
}

// links lists the imported links, changed by those that n lists, and then the rest of those.
func links(n *network.Network, edges []edge, prices map[pair]float64) ([]network.Link, error) {
	var errs diag.List
	usual, priced := n.Defaults, false
	if len(edges) > 0 {
		if usual.Bandwidth = cmp.Or(usual.Bandwidth, defaultBandwidth); !usual.At.Has("latency") {
			usual.Latency = defaultLatency
		}
	}
	usualLink := func(between ...string) network.Link {
		link := network.Link{Between: between, Latency: usual.Latency, Bandwidth: usual.Bandwidth, Price: usual.Price}
		if price, ok := prices[pairOf(between[0], between[1])]; ok {
			link.Price, priced = price, true
		}
		return link
	}
	all, imported := make([]network.Link, len(edges)), make(map[pair]int, len(edges))
	for i, e := range edges {
		all[i], imported[pairOf(e.a, e.b)] = usualLink(e.a, e.b), i
		if all[i].Bandwidth = e.bandwidth + unit.Bandwidth(e.unrated)*usual.Bandwidth; e.latency != nil {
			all[i].Latency = *e.latency
		}
	}
	for _, link := range n.Links {
		if len(link.Between) != 2 {
			all = append(all, link) // for Network.Check to report
		} else if i, ok := imported[pairOf(link.Between[0], link.Between[1])]; ok {
			all[i] = over(link, all[i])
		} else {
			all = append(all, over(link, usualLink(link.Between...)))
			for _, key := range []string{"latency", "bandwidth"} {
				if !link.At.Has(key) && !usual.At.Has(key) {
					errs.Addf(link.At.Pos, "key %q is missing: give it here, or for every link under defaults", key)
				}
			}
		}
	}
	if prices != nil && !priced {
		errs.Addf(n.Prices.Pos, "%q has no price for any link; it must call the sites as the network does", n.Prices)
	}
	return all, errs.Err()
}

// over fills in what link leaves out from base.
func over(link, base network.Link) network.Link {
	if !link.At.Has("latency") {
		link.Latency = base.Latency
	}
	if !link.At.Has("price") {
		link.Price = base.Price
	}
	link.Bandwidth = cmp.Or(link.Bandwidth, base.Bandwidth)
	return link
}

// siteName turns a label into a name that a site may have.
func siteName(label string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(label), " "), "/", "-")
}
