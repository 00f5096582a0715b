package infore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/unit"
)

// mostSites keeps a link between every two within what a placement problem may have.
const mostSites = 360

// network links every two sites at no cost: it is the dictionary that says which crossings there are.
func (r *reader) network(root *document.Node) *network.Network {
	n := &network.Network{}
	entries := r.some(root, "sites", "network")
	if len(entries) > mostSites {
		r.errs.Addf(entries[mostSites].Pos, "the network has more than the limit of %d sites", mostSites)
		return n
	}
	for _, entry := range entries {
		name := r.name(entry, "siteName", "what the dictionary calls this site; the network must be INFORE's too")
		r.amount(get(entry, "metrics"), "latency")
		switch {
		case name == nil:
		case slices.Contains(n.SiteNames(), name.Text):
			r.errs.Addf(name.Pos, "there is already a site %q; give each its own name", name.Text)
		case strings.ContainsAny(name.Text, "/\n"):
			r.errs.Addf(name.Pos, "site name %q cannot hold a slash or a line break", name.Text)
		default:
			for _, other := range n.Sites {
				n.Links = append(n.Links, network.Link{Between: []string{other.Name, name.Text}, Bandwidth: 1e9})
			}
			n.Sites = append(n.Sites, network.Site{Name: name.Text, Platforms: r.platforms(entry)})
		}
	}
	return n
}

func (r *reader) platforms(site *document.Node) (all []network.Platform) {
	r.checkSpelling(site, "availablePlatforms")
	for _, entry := range r.objects(site, "availablePlatforms") {
		name, executors := r.name(entry, "platformName", "what the dictionary calls this platform"), max(1, r.amount(entry, "executors"))
		cores, megabytes := executors*r.amount(entry, "executorCores"), r.amount(entry, "driverMemoryMB")+executors*r.amount(entry, "executorMemoryMB")
		switch {
		case name == nil:
		case slices.ContainsFunc(all, func(p network.Platform) bool { return p.Type == name.Text }):
			r.errs.Addf(name.Pos, "this site already has a platform %q; put a second one at a site of its own", name.Text)
		default:
			all = append(all, network.Platform{Type: name.Text, Cores: cmp.Or(cores, 1), Memory: unit.Size(megabytes * 1e6)})
		}
	}
	return all
}
