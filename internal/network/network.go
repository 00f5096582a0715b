// Package network describes where a workflow may run: sites, the platforms at each,
// and the links between them.
package network

import (
	"fmt"
	"path"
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
	From     document.Location `json:"from,omitempty" doc:"A GraphML file or a CSV of round-trip times, whose sites and links this network starts from."`
	Prices   document.Location `json:"prices,omitempty" doc:"A CSV of the price of sending one GB between two sites, for the links that state none."`
	Defaults Defaults          `json:"defaults,omitempty" doc:"What holds for every site and link that does not say otherwise."`
	Sites    []Site            `json:"sites,omitempty" doc:"The places where data is born, processed or wanted. Required without from; with it, these change or add to that file's."`
	Links    []Link            `json:"links,omitempty" doc:"The connections between sites. A stream takes the path of least latency. With from, these change or add to that file's."`
	At       document.Where
	// Implicit marks the network of a workflow that names none: this machine alone.
	Implicit bool
}

// Defaults stand for what a site or a link leaves out.
type Defaults struct {
	Platforms []Platform     `json:"platforms,omitempty" doc:"The engines at each site."`
	Latency   unit.Duration  `json:"latency,omitempty" min:"0" doc:"Each link's latency."`
	Bandwidth unit.Bandwidth `json:"bandwidth,omitempty" above:"0" doc:"Each link's bandwidth."`
	Price     float64        `json:"price,omitempty" min:"0" doc:"Each link's price for one GB."`
	At        document.Where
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
	Type        string            `json:"type" doc:"One of embedded, flink and spark, or a type from the dictionary."`
	Cores       float64           `json:"cores,omitempty" above:"0" doc:"The cores that Weir may use. Required unless slurm or the endpoint tells what is free, and then an upper limit."`
	Memory      unit.Size         `json:"memory,omitempty" above:"0" doc:"The memory that Weir may use. By default a plan assumes there is enough."`
	GPUs        int               `json:"gpus,omitempty" min:"0" doc:"The GPUs that Weir may use. By default none or, with slurm, all that are free."`
	Price       float64           `json:"price,omitempty" min:"0" doc:"The price of one core for an hour."`
	Hardware    string            `json:"hardware,omitempty" doc:"The kind of machine, as weir model show names it, whose calibration holds here. By default, this one's."`
	Endpoint    document.Location `json:"endpoint,omitempty" doc:"The engine's address. Without one, this process stands in for it."`
	Token       document.Location `json:"token,omitempty" doc:"The environment variable, as ${VAR}, that holds the bearer token for an agent, a proxy before Flink, Spark Connect or slurmrestd."`
	CA          document.Location `json:"ca,omitempty" doc:"A PEM file of the authority that signs the endpoint's certificate. By default, the system's authorities."`
	Checkpoints document.Location `json:"checkpoints,omitempty" doc:"The folder or URL for checkpoints, as Flink or Spark sees it."`
	Slurm       document.Location `json:"slurm,omitempty" doc:"Where to read what is free: slurmrestd's URL, a file of its nodes or of sinfo --json, or the word sinfo to run that."`
	Partition   string            `json:"partition,omitempty" doc:"The Slurm partition to count. By default, all."`
	At          document.Where
	// Asked marks a platform whose cores, memory and GPUs are what [Network.Free] found.
	Asked bool
}

// A Link joins two sites, in both directions.
type Link struct {
	Between   []string       `json:"between" doc:"The two sites."`
	Latency   unit.Duration  `json:"latency,omitempty" min:"0" doc:"The time that a row takes, one way. Required unless from or defaults gives it."`
	Bandwidth unit.Bandwidth `json:"bandwidth,omitempty" above:"0" doc:"What the link carries in each direction. Required unless from or defaults gives it."`
	Price     float64        `json:"price,omitempty" min:"0" doc:"The price of sending one GB."`
	// Measured reports that an agent has measured it.
	Measured bool
	At       document.Where
}

// A Target is a platform together with its site: what an operator is placed on.
type Target struct {
	Site string
	Platform
}

// Name is the target's name in plans: site/platform.
func (t Target) Name() string { return t.Site + "/" + t.Type }

// Local returns the network of this machine alone.
func Local(cores float64) *Network {
	return &Network{Implicit: true, Sites: []Site{{Name: "local", Platforms: []Platform{{Type: Embedded, Cores: cores}}}}}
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
	if slices.ContainsFunc(n.Sites, func(s Site) bool { return s.Name == name }) {
		return nil
	}
	if n.Implicit {
		return diag.Errorf(pos, "no site %q; list the sites in a network file, and name it with network: or --network", name)
	}
	names := n.SiteNames()
	if namesakes := slices.DeleteFunc(slices.Clone(names), func(s string) bool { return !strings.HasPrefix(s, name+IDMark) }); len(namesakes) > 0 {
		return diag.Errorf(pos, "several sites are labelled %q; choose from %s", name, strings.Join(namesakes, ", "))
	}
	return diag.Errorf(pos, "no site %q%s", name, diag.Suggest(name, names))
}

// IDMark stands between the label and the id, in the name of an imported site whose label is not its own.
const IDMark = "#"

// Check reports what decoding cannot see. It skips values that failed to decode.
func (n *Network) Check(platformTypes []string) error {
	var errs diag.List
	known := make(map[string]bool, len(n.Sites))
	errs.Add(checkPlatforms("each site", n.Defaults.Platforms, platformTypes))
	for _, site := range n.Sites {
		if site.Name != "" && known[site.Name] {
			errs.Addf(site.At.Of("name"), "there is already a site %q; give each its own name", site.Name)
		}
		if known[site.Name] = true; strings.ContainsAny(site.Name, "/\n") {
			errs.Addf(site.At.Of("name"), "site name %q cannot hold a slash or a line break", site.Name)
		}
		if site.At.Has("platforms") {
			errs.Add(checkPlatforms(fmt.Sprintf("site %q", site.Name), site.Platforms, platformTypes))
		}
	}
	for _, link := range n.Links {
		for i, end := range link.Between {
			if !known[end] {
				errs.Add(n.CheckSite(end, link.At.OfItem("between", i)))
			}
		}
		if link.Between != nil && (len(link.Between) != 2 || link.Between[0] == link.Between[1]) {
			errs.Addf(link.At.Of("between"), "a link is between two different sites, as in between: [harbour, office]")
		}
	}
	return errs.Err()
}

func checkPlatforms(owner string, platforms []Platform, types []string) error {
	var errs diag.List
	for i, p := range platforms {
		errs.Add(p.check())
		switch {
		case p.Type == "":
		case !slices.Contains(types, p.Type):
			errs.Addf(p.At.Of("type"), "no platform type %q%s", p.Type, diag.Suggest(p.Type, types))
		case slices.ContainsFunc(platforms[:i], func(q Platform) bool { return q.Type == p.Type }):
			errs.Addf(p.At.Of("type"), "%s already has a %s platform; put a second one at a site of its own", owner, p.Type)
		}
	}
	return errs.Err()
}

func (p Platform) check() error {
	var errs diag.List
	if p.Cores == 0 && !p.At.Has("cores") && len(p.gauges()) == 0 && p.At.Pos != (diag.Pos{}) {
		errs.Addf(p.At.Pos, `key "cores" is missing: the cores that Weir may use`)
	}
	if p.Partition != "" && !p.At.Has("slurm") {
		errs.Addf(p.At.Of("partition"), "a partition is Slurm's; say where to ask, as in slurm: sinfo")
	}
	if p.Token.Text != "" && !document.IsVariable(p.Token.Text) {
		errs.Addf(p.Token.Pos, "a token cannot be written in a file; put it in an environment variable, and write token: \"${MY_TOKEN}\"")
	}
	folder, _ := document.Expand(p.Checkpoints.Text)
	if holdsSecret(p.Checkpoints.Text) || holdsSecret(folder) {
		errs.Addf(p.Checkpoints.Pos, "checkpoints shows in jobs and exports, so it cannot hold a password or a ?query; give the store's credentials to %s itself", p.Type)
	}
	if folder != "" && p.Type != Embedded && p.Checkpoints.IsFile() && !path.IsAbs(folder) {
		errs.Addf(p.Checkpoints.Pos, "checkpoints is read on the %s machines, so it must be an absolute path or a URL such as s3://bucket/weir", p.Type)
	}
	return errs.Err()
}

// holdsSecret reports whether a URL has a password, or a query such as a signature. A user alone may be Azure's container.
func holdsSecret(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	login, _, hasLogin := strings.Cut(authority, "@")
	return hasLogin && strings.Contains(login, ":") || strings.Contains(rest, "?")
}
