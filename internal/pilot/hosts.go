package pilot

import (
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/dialect"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/platform/agent"
	"github.com/weir/weir/internal/platform/flink"
	"github.com/weir/weir/internal/platform/spark"
)

// A driver is how parts reach one type of platform.
type driver struct {
	host func(network.Target) (platform.Host, error)
	// export, if set, returns by name the files that run a part without Weir.
	export func(*platform.Part) (map[string][]byte, error)
}

// driverOf returns the zero value for a type that can only be planned for.
func driverOf(platformType string) driver {
	switch platformType {
	case network.Embedded:
		return driver{host: func(t network.Target) (platform.Host, error) { return agent.New(t) }}
	case dialect.Flink.Name:
		return driver{host: func(t network.Target) (platform.Host, error) { return flink.New(t) }, export: flink.Export}
	case dialect.Spark.Name:
		return driver{host: func(t network.Target) (platform.Host, error) { return spark.New(t) }, export: spark.Export}
	}
	return driver{}
}

// hostOf returns the host of a target with an endpoint.
func hostOf(t network.Target) (platform.Host, error) {
	if host := driverOf(t.Type).host; host != nil {
		return host(t)
	}
	return nil, diag.Errorf(t.Endpoint.Pos, "Weir can plan for %s, but deploys only to agents, Flink and Spark; without an endpoint, this process stands in for it", t.Name())
}
