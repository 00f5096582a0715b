// Package shared finds the real data and the peers that some tests use. The data lives in the folder
// "shared" beside the repository, because its licences keep it out of the project.
package shared

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Path returns the absolute path of rel, such as "data/ais", under ../shared. Where
// that is absent it skips the test, or fails it if the CI variable is set.
func Path(t testing.TB, rel string) string {
	t.Helper()
	path := filepath.Join(root, "..", "shared", filepath.FromSlash(rel))
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("CI needs the shared data: %v", err)
		}
		t.Skipf("needs ../shared/%s beside the repository", rel)
	}
	return path
}

// Python returns an interpreter that has the peers. Without one it skips the test, or fails it if the CI variable is set.
func Python(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("WEIR_TEST_PYTHON"), filepath.Join(root, ".tools", "venv", "bin", "python")))
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI needs Python with the peers: %v", err)
	} else if err != nil {
		t.Skip("needs Python with the peers: run make tools, or name one in WEIR_TEST_PYTHON")
	}
	return path
}

// root is the repository's folder, found before any test changes directory.
var root = func() string {
	dir, _ := os.Getwd() // without one, nothing is found
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()
