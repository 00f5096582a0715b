// Command release builds the archives that Weir is handed out in. Run it from the root of a clone, as make dist does.
// One commit and one Go toolchain always give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	command = "./cmd/weir"
	stamp   = "github.com/weir/weir/internal/version.stamp"
)

// A target is an operating system and a processor, by Go's names.
type target struct{ system, processor string }

var targets = []target{{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}}

// environment builds for the oldest processors of the kind, whatever the caller has set. Faster code is chosen at run time.
// The compiler writes no debugging information, since the linker would strip it.
func (t target) environment() []string {
	return []string{
		"CGO_ENABLED=0", "GOOS=" + t.system, "GOARCH=" + t.processor, "GOAMD64=v1", "GOARM64=v8.0",
		"GOFLAGS=-trimpath -buildvcs=false -gcflags=all=-dwarf=false",
	}
}

func main() {
	log.SetFlags(0)
	version := flag.String("version", "", "the version to give it; by default, what git describe says")
	folder := flag.String("out", "dist", "the folder for the archives")
	flag.Parse()
	if err := release(*version, *folder); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(version, folder string) error {
	if version == "" {
		described, err := output(nil, "git", "describe", "--tags", "--always", "--dirty")
		if err != nil {
			return err
		}
		version = described
	}
	if !regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z.+-]*$`).MatchString(version) {
		return fmt.Errorf("%q is no version: give one such as v1.2.0", version)
	}
	committed, err := commitTime()
	if err != nil {
		return err
	}
	manual, err := companions()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, t := range targets {
		binary, err := t.build(version)
		if err != nil {
			return err
		}
		licences, err := notices(t)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("weir-%s-%s-%s", version, t.system, t.processor)
		packed, err := archive(name, committed, append([]file{{"weir", 0o755, binary}, {"NOTICES.txt", 0o644, licences}}, manual...))
		if err != nil {
			return err
		}
		name += ".tar.gz"
		if err := os.WriteFile(filepath.Join(folder, name), packed, 0o666); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(packed), name)
		fmt.Println(filepath.Join(folder, name))
	}
	return os.WriteFile(filepath.Join(folder, "SHA256SUMS"), sums, 0o666)
}

func (t target) build(version string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "weir-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	path := filepath.Join(scratch, "weir")
	if _, err := output(t.environment(), "go", "build", "-ldflags", "-s -w -X "+stamp+"="+version, "-o", path, command); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// companions returns what goes beside the binary. Only files that git tracks do, so that nothing a run left behind is handed out.
func companions() ([]file, error) {
	names, err := output(nil, "git", "ls-files", "-z", "LICENSE", "README.md", "docs", "deploy", "examples", ":(exclude)*.go")
	if err != nil {
		return nil, err
	}
	var files []file
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "\x00"), "\x00") {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		mode := int64(0o644)
		if bytes.HasPrefix(data, []byte("#!")) {
			mode = 0o755
		}
		files = append(files, file{name, mode, data})
	}
	return files, nil
}

func commitTime() (time.Time, error) {
	text, err := output(nil, "git", "log", "-1", "--no-show-signature", "--format=%ct")
	if err != nil {
		return time.Time{}, err
	}
	seconds, err := strconv.ParseInt(text, 10, 64)
	return time.Unix(seconds, 0), err
}

// output runs a program with some more variables, and returns what it prints.
func output(variables []string, program string, args ...string) (string, error) {
	run := exec.Command(program, args...)
	run.Env, run.Stderr = append(os.Environ(), variables...), os.Stderr
	printed, err := run.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", program, args[0], err)
	}
	return strings.TrimSpace(string(printed)), nil
}
