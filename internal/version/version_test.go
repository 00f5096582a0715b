package version

import (
	"runtime"
	"runtime/debug"
	"testing"
)

func TestEachWayToBuild(t *testing.T) {
	vcs := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.modified", Value: "true"}}
	ours := func(version string, settings ...debug.BuildSetting) debug.BuildInfo {
		return debug.BuildInfo{Main: debug.Module{Path: module, Version: version}, Settings: settings}
	}
	theirs := func(replace *debug.Module) debug.BuildInfo {
		return debug.BuildInfo{
			Main: debug.Module{Path: "example.com/mine", Version: "v9.0.0"}, Settings: vcs,
			Deps: []*debug.Module{{Path: module, Version: "v1.1.0", Replace: replace}, {Path: module + "d", Version: "v8.0.0"}},
		}
	}
	for _, c := range []struct {
		name, stamp string
		info        debug.BuildInfo
		want        string
	}{
		{"a release", "v1.2.3", ours("v0.0.0-1", vcs[0]), "weir v1.2.3 (commit 0123456789ab, "},
		{"go install", "", ours("v1.2.0"), "weir v1.2.0 ("},
		{"a clone", "", ours("v1.2.0+dirty", vcs...), "weir v1.2.0+dirty (commit 0123456789ab with changes, "},
		{"go run", "", ours("(devel)"), "weir devel ("},
		{"a dependency", "", theirs(nil), "weir v1.1.0 ("},
		{"a dependency in a folder", "", theirs(&debug.Module{Path: "../weir", Version: "(devel)"}), "weir devel ("},
		{"no record", "", debug.BuildInfo{}, "weir devel ("},
	} {
		want := c.want + runtime.Version() + ", " + runtime.GOOS + "/" + runtime.GOARCH + ")"
		if got := from(c.stamp, &c.info).String(); got != want {
			t.Errorf("%s: got %q, want %q", c.name, got, want)
		}
	}
}
