// Package shared finds the real data that some tests read. It lives in the folder
// "shared" beside the repository, because its licences keep it out of the project.
package shared

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the absolute path of rel, such as "data/ais", under ../shared. Where
// that is absent it skips the test, or fails it if the CI variable is set.
func Path(t testing.TB, rel string) string {
	t.Helper()
	path := filepath.Join(repositoryRoot(t), "..", "shared", filepath.FromSlash(rel))
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("CI needs the shared data: %v", err)
		}
		t.Skipf("needs ../shared/%s beside the repository", rel)
	}
	return path
}

func repositoryRoot(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod above the test's folder")
	return ""
}
