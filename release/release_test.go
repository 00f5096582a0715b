package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func module(t *testing.T, files ...string) *part {
	p := &part{name: "example.org/m v1.0.0", root: t.TempDir(), packages: []string{filepath.Join("zip", "hash")}}
	for _, name := range append(files, "zip/hash/hash.go") {
		path := filepath.Join(p.root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func TestTermsAreThoseOfTheLinkedPackages(t *testing.T) {
	want := []string{"LICENSE-3RD-PARTY.md", "LICENSE.txt", "NOTICE", "THIRD_PARTY_LICENSES/Sun", "zip/COPYING", "zip/hash/LICENSE"}
	got, err := module(t, append([]string{"README.md", "license.go", "noticeboard.md", "unlinked/LICENSE"}, want...)...).terms()
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAModuleWithNoLicenceIsRefused(t *testing.T) {
	if _, err := module(t, "NOTICE", "zip/LICENSE").terms(); err == nil || !strings.Contains(err.Error(), "example.org/m v1.0.0 has no licence") {
		t.Errorf("got %v", err)
	}
}

func TestAnArchiveDependsOnlyOnItsFilesAndTheCommit(t *testing.T) {
	files, committed := []file{{"weir", 0o755, []byte("binary")}}, time.Unix(1e9, 0)
	here, err := archive("weir", committed, files)
	elsewhere, _ := archive("weir", committed.In(time.FixedZone("east", 3600)), files)
	if err != nil || !bytes.Equal(here, elsewhere) {
		t.Errorf("they differ, or %v", err)
	}
}

func TestAVersionCannotCarryLinkerFlags(t *testing.T) {
	if err := release("v1 -X main.a=b", t.TempDir()); err == nil || !strings.Contains(err.Error(), "is no version") {
		t.Errorf("got %v", err)
	}
}
