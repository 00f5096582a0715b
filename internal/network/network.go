// Package network describes where a workflow may run: sites, the platforms at each,
// and the links between them.
package network

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/unit"
)

// Embedded is the platform type of Weir's own engine.
const Embedded = "embedded"

// A Network is what a network file holds.
type Network struct {
	document.Versioned
	Sites []Site `json:"sites" doc:"The places where data is born, processed or wanted."`
	Links []Link `json:"links,omitempty" doc:"The connections between sites. A stream takes the path of least latency."`
	// Implicit marks the network of a workflow that names none: this machine alone.
	Implicit bool
}

// A Site is one place.
type Site struct {
	Name      string            `json:"name" doc:"What operators and links call this site."`
	Broker    document.Location `json:"broker,omitempty" doc:"The Kafka broker that carries this site's streams when it is deployed."`
	Platforms []Platform        `json:"platforms,omitempty" doc:"The engines here. A site with none only relays streams."`
	At        document.Where
}

// A Platform is one engine at one site.
type Platform struct {
	Type     string            `json:"type" doc:"One of embedded, flink and spark, or a type from the dictionary."`
	Cores    float64           `json:"cores" above:"0" doc:"The cores that Weir may use."`
	Memory   unit.Size         `json:"memory,omitempty" above:"0" doc:"The memory that Weir may use. By default a plan assumes there is enough."`
	Price    float64           `json:"price,omitempty" min:"0" doc:"The price of one core for an hour."`
	Endpoint document.Location `json:"endpoint,omitempty" doc:"The engine's address. Without one, this process stands in for it."`
	At       document.Where
}

// A Link joins two sites, in both directions.
type Link struct {
	Between   []string       `json:"between" doc:"The two sites."`
	Latency   unit.Duration  `json:"latency" min:"0" doc:"The time that a row takes, one way."`
	Bandwidth unit.Bandwidth `json:"bandwidth" above:"0" doc:"What the link carries in each direction."`
	Price     float64        `json:"price,omitempty" min:"0" doc:"The price of sending one GB."`
	At        document.Where
}

// A Target is a platform together with its site: what an operator is placed on.
type Target struct {
	Site string
	Platform
}

// Name is the target's name in plans: site/platform.
func (t Target) Name() string { return t.Site + "/" + t.Type }

// Local returns the network of this machine alone.
func Local(cores int) *Network {
	return &Network{Implicit: true, Sites: []Site{{Name: "local", Platforms: []Platform{{Type: Embedded, Cores: float64(cores)}}}}}
}

// Targets lists every platform at every site.
func (n *Network) Targets() []Target {
	var targets []Target
	for _, site := range n.Sites {
		for _, p := range site.Platforms {
			targets = append(targets, Target{Site: site.Name, Platform: p})
		}
	}
	return targets
}

// SiteNames lists the sites' names.
func (n *Network) SiteNames() []string {
	names := make([]string, len(n.Sites))
	for i, site := range n.Sites {
		names[i] = site.Name
	}
	return names
}

// CheckSite returns an error at pos unless the site exists.
func (n *Network) CheckSite(name string, pos diag.Pos) error {
	switch {
	case slices.ContainsFunc(n.Sites, func(s Site) bool { return s.Name == name }):
		return nil
	case n.Implicit:
		return diag.Errorf(pos, "no site %q; list the sites in a network file, and name it with network: or --network", name)
	}
	return diag.Errorf(pos, "no site %q%s", name, diag.Suggest(name, n.SiteNames()))
}

// Check reports what decoding cannot see. It skips values that failed to decode.
func (n *Network) Check(platformTypes []string) error {
	var errs diag.List
	for i, site := range n.Sites {
		if site.Name != "" && slices.ContainsFunc(n.Sites[:i], func(s Site) bool { return s.Name == site.Name }) {
			errs.Addf(site.At.Of("name"), "there is already a site %q; give each its own name", site.Name)
		}
		if strings.ContainsAny(site.Name, "/\n") {
			errs.Addf(site.At.Of("name"), "site name %q cannot hold a slash or a line break", site.Name)
		}
		for j, p := range site.Platforms {
			switch {
			case p.Type == "":
			case !slices.Contains(platformTypes, p.Type):
				errs.Addf(p.At.Of("type"), "no platform type %q%s", p.Type, diag.Suggest(p.Type, platformTypes))
			case slices.ContainsFunc(site.Platforms[:j], func(q Platform) bool { return q.Type == p.Type }):
				errs.Addf(p.At.Of("type"), "site %q already has a %s platform; put a second one at a site of its own", site.Name, p.Type)
			}
		}
	}
	for _, link := range n.Links {
		for i, end := range link.Between {
			errs.Add(n.CheckSite(end, link.At.OfItem("between", i)))
		}
		if link.Between != nil && (len(link.Between) != 2 || link.Between[0] == link.Between[1]) {
			errs.Addf(link.At.Of("between"), "a link is between two different sites, as in between: [harbour, office]")
		}
	}
	return errs.Err()
}
