package estimate

import (
	"slices"

	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/workflow"
)

// lacksGPU reports whether a GPU on some target would give n a way to run there.
func (s *Space) lacksGPU(n *workflow.Node) bool {
	w := s.flows.workflow
	return !w.Priced() && slices.ContainsFunc(w.Network.Targets(), func(t network.Target) bool {
		open := (n.Pin.Site == "" || n.Pin.Site == t.Site) && (n.Pin.Platform == "" || n.Pin.Platform == t.Type) && s.Fence(n).Allows(t.Site)
		return open && t.GPUs == 0 && slices.ContainsFunc(s.flows.ways(n, w.Dictionary.Platform(t.Type)), func(w way) bool { return w.needsGPU })
	})
}
