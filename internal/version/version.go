// Package version tells which Weir this is, whether it is the program or a dependency of one.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"sync"
)

const module = "github.com/weir/weir"

// unreleased is the version of a build that Go gave none, as with go run.
const unreleased = "devel"

// stamp is set for a release, with -ldflags "-X github.com/weir/weir/internal/version.stamp=v1.2.3".
var stamp string

// A Build says what a binary was made from.
type Build struct {
	// Release is a module version such as v1.2.3, or "devel". The key "version" is for a document's format.
	Release string `json:"release"`
	// Revision is Weir's commit, which only a build in a clone knows.
	Revision string `json:"revision,omitempty"`
	// Modified is whether that clone had changes.
	Modified bool   `json:"modified,omitempty"`
	Go       string `json:"go"`
	OS       string `json:"os"`
	Arch     string `json:"arch"`
}

var current = sync.OnceValue(func() Build {
	info, _ := debug.ReadBuildInfo()
	return from(stamp, cmp.Or(info, &debug.BuildInfo{}))
})

// Current describes this binary.
func Current() Build { return current() }

// Release is this binary's version of Weir.
func Release() string { return current().Release }

func from(stamp string, info *debug.BuildInfo) Build {
	b, recorded := Build{Go: runtime.Version(), OS: runtime.GOOS, Arch: runtime.GOARCH}, ""
	if info.Main.Path == module { // or else the revision is that of the user's own program
		recorded = info.Main.Version
		for _, s := range info.Settings {
			switch s.Key {
			case "vcs.revision":
				b.Revision = s.Value
			case "vcs.modified":
				b.Modified = s.Value == "true"
			}
		}
	}
	for _, dep := range info.Deps {
		if dep.Path == module {
			recorded = cmp.Or(dep.Replace, dep).Version
		}
	}
	if recorded == "(devel)" {
		recorded = ""
	}
	b.Release = cmp.Or(stamp, recorded, unreleased)
	return b
}

// String is the line that weir version prints.
func (b Build) String() string {
	commit := ""
	if b.Revision != "" {
		if commit = "commit " + b.Revision[:min(12, len(b.Revision))]; b.Modified {
			commit += " with changes"
		}
		commit += ", "
	}
	return "weir " + b.Release + " (" + commit + b.Go + ", " + b.OS + "/" + b.Arch + ")"
}
