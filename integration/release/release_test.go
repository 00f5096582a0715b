//go:build integration

// Package release_test gets Weir in the two ways that a user can, and runs it far from the checkout.
package release_test

import (
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"debug/macho"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	module  = "github.com/weir/weir"
	version = "v1.2.3-trial"
	// query has the sums that a fused multiply-add or another parser of numbers would show in.
	query = `SELECT mmsi, window_start, count(*), round(avg(sog)::numeric, 6), max(lat)
		FROM tumble('examples/ships/data/north.csv.gz', time, INTERVAL '10' MINUTE) GROUP BY ALL ORDER BY 1, 2`
)

// A user has a folder and some variables, and nothing else of this process's.
type user struct {
	*testing.T
	folder    string
	variables []string
}

func newUser(t *testing.T, folder string) user {
	return user{t, folder, []string{"HOME=" + t.TempDir()}}
}

// developer has the toolchain too.
func developer(t *testing.T, folder string, variables ...string) user {
	return user{t, folder, append(os.Environ(), variables...)}
}

func (u user) run(words ...string) (stdout, stderr string) {
	u.Helper()
	var out, errs strings.Builder
	command := exec.CommandContext(u.Context(), words[0], words[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = u.folder, u.variables, &out, &errs
	if err := command.Run(); err != nil {
		u.Fatalf("%q: %v\n%s%s", words, err, &out, &errs)
	}
	return out.String(), errs.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// answers runs a binary as a new user would, beside a copy of the examples, and returns the rows of each run.
func answers(t *testing.T, folder string, weir ...string) (rows []string) {
	t.Helper()
	u := newUser(t, folder)
	if said, _ := u.run(append(weir, "version")...); !strings.Contains(said, version) {
		t.Errorf("its version is %q", said)
	}
	u.run(append(weir, "init", "first")...)
	for _, args := range [][]string{{"run", "first/workflow.yaml"}, {"run", "examples/ships/workflow.yaml"}, {"sql", query, "--stats"}} {
		out, said := u.run(append(weir, args...)...)
		if strings.Count(out, "\n") < 3 || !strings.Contains(said, "predicted") {
			t.Errorf("%q gave\n%s%s", args, out, said)
		}
		rows = append(rows, slices.Sorted(strings.Lines(out))...)
	}
	return rows
}

func TestArchives(t *testing.T) {
	dist := t.TempDir()
	developer(t, "../..").run("make", "dist", "VERSION="+version, "DIST="+dist)
	sums := string(must(os.ReadFile(filepath.Join(dist, "SHA256SUMS"))))
	var rows [][]string
	for _, target := range []string{"linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64"} {
		t.Run(target, func(t *testing.T) {
			name, unpacked := "weir-"+version+"-"+target, t.TempDir()
			archive := filepath.Join(dist, name+".tar.gz")
			if line := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(must(os.ReadFile(archive))), name); !strings.Contains(sums, line) {
				t.Errorf("%s is not among\n%s", line, sums)
			}
			developer(t, unpacked).run("tar", "xzf", archive)
			folder := filepath.Join(unpacked, name)
			binary := filepath.Join(folder, "weir")
			checkNotices(t, folder)
			if _, err := exec.LookPath(filepath.Join(folder, "deploy", "lend-node")); err != nil {
				t.Error(err)
			}
			system, processor, _ := strings.Cut(target, "-")
			checkStatic(t, binary, system, processor)
			switch {
			case system != runtime.GOOS:
			case processor == runtime.GOARCH:
				rows = append(rows, answers(t, folder, binary))
			case system == "linux":
				rows = append(rows, answers(t, folder, map[string]string{"amd64": "qemu-x86_64", "arm64": "qemu-aarch64"}[processor], binary))
			}
		})
	}
	if len(rows) == 2 && !slices.Equal(rows[0], rows[1]) {
		t.Errorf("amd64 gave\n%s\nand arm64\n%s", rows[0], rows[1])
	}
}

// checkNotices holds the notices to the binary's own list of what is in it.
func checkNotices(t *testing.T, folder string) {
	info, notices := must(buildinfo.ReadFile(filepath.Join(folder, "weir"))), string(must(os.ReadFile(filepath.Join(folder, "NOTICES.txt"))))
	parts := []string{"Go " + info.GoVersion}
	for _, dependency := range info.Deps {
		parts = append(parts, dependency.Path+" "+dependency.Version)
	}
	for _, part := range parts {
		_, rest, _ := strings.Cut(notices, "=\n"+part+"\n")
		if terms, _, _ := strings.Cut(rest, "\n\n"+strings.Repeat("=", 100)); !strings.Contains(terms, "--- LICENSE") || len(terms) < 500 {
			t.Errorf("the terms of %s are %q", part, terms)
		}
	}
	if own := must(os.ReadFile(filepath.Join(folder, "LICENSE"))); len(parts) < 50 || !strings.Contains(string(own), "Apache License") {
		t.Errorf("it has %d parts, and its licence is %.100q", len(parts), own)
	}
}

// checkStatic allows only what macOS makes every program link with: its own libraries.
func checkStatic(t *testing.T, binary, system, processor string) {
	if system == "darwin" {
		f := must(macho.Open(binary))
		defer f.Close()
		libraries := must(f.ImportedLibraries())
		foreign := func(path string) bool {
			return !strings.HasPrefix(path, "/usr/lib/") && !strings.HasPrefix(path, "/System/")
		}
		if f.Cpu != map[string]macho.Cpu{"amd64": macho.CpuAmd64, "arm64": macho.CpuArm64}[processor] || slices.ContainsFunc(libraries, foreign) {
			t.Errorf("it is for %v, and needs %q", f.Cpu, libraries)
		}
		return
	}
	f := must(elf.Open(binary))
	defer f.Close()
	dynamic := slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC })
	if f.Machine != map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[processor] || dynamic {
		t.Errorf("it is for %v, and dynamic is %v", f.Machine, dynamic)
	}
}

// TestGoInstall fetches the last commit by its module path, which git is told to look for in a folder. The other modules
// come from those that Go has here already, into a cache of the test's own, so that the trial's version is left nowhere.
func TestGoInstall(t *testing.T) {
	origin, home := t.TempDir(), t.TempDir()
	here := developer(t, "../..")
	here.run("git", "clone", "--quiet", ".", origin)
	developer(t, origin).run("git", "tag", "--no-sign", version)
	here.run("go", "mod", "download")
	cache, _ := here.run("go", "env", "GOMODCACHE")
	developer(t, home,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+origin+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module, "GOPRIVATE="+module,
		"GOPROXY=file://"+strings.TrimSpace(cache)+"/cache/download", "GONOPROXY="+module, "GOSUMDB=off", "GOMODCACHE="+filepath.Join(home, "modules"),
		"GOFLAGS="+os.Getenv("GOFLAGS")+" -trimpath -modcacherw", "CGO_ENABLED=0", "GOBIN="+home,
	).run("go", "install", module+"/cmd/weir@"+version)
	if err := os.CopyFS(filepath.Join(home, "examples", "ships"), os.DirFS(filepath.Join(origin, "examples", "ships"))); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(origin); err != nil {
		t.Fatal(err)
	}
	answers(t, home, filepath.Join(home, "weir"))
}
