package provider

import (
	"testing"

	"github.com/weir/weir/internal/diag"
)

// What needs an API server is in integration/kube.

const pods = "postgres://weir:${NODE_PASSWORD}@{pod}.pg:5432/weir"

func TestStatefulSetRefusesBadSettings(t *testing.T) {
	t.Setenv("NODE_PASSWORD", secret)
	for _, c := range [][3]string{
		{"", pods, "NAMESPACE/NAME"},
		{"/pg", pods, "NAMESPACE/NAME"},
		{"a/b/c", pods, "NAMESPACE/NAME"},
		{"--all", pods, "NAMESPACE/NAME"},
		{"pg", "postgres://weir@pg/weir", "needs {pod}"},
		{"pg", "postgres://weir@${pod}/weir", "needs {pod}"},
		{"pg", "postgres://weir:" + secret + "@{pod}/weir", "would be kept with its password"},
	} {
		_, err := StatefulSet(c[0], c[1])
		if wantError(t, err, c[2]); !diag.IsBadInput(err) {
			t.Errorf("%q is not taken for bad input", c)
		}
	}
}

func TestStatefulSetNeedsKubectl(t *testing.T) {
	t.Setenv("NODE_PASSWORD", secret)
	t.Setenv("PATH", t.TempDir())
	p, err := StatefulSet("ships/pg", pods)
	if err != nil {
		t.Fatal(err)
	}
	_, err = p.Acquire(t.Context(), "ais", nil)
	wantError(t, err, "StatefulSet ships/pg: kubectl get: kubectl is not on PATH")
}

func TestAPodIsKnownUnderAnotherName(t *testing.T) {
	isAt := (&statefulSet{name: "pg", address: pods}).isAt(1)
	for address, want := range map[string]bool{
		"postgres://weir:${NODE_PASSWORD}@pg-1.pg:5432/weir":   true,
		"postgres://me@home:${P}@PG-1.pg.ships.svc/other":      true,
		"postgresql://pg-1:5432/weir":                          true,
		"postgres://pg-1?sslmode=require":                      true,
		"postgres://weir:${NODE_PASSWORD}@pg-10.pg:5432/weir":  false,
		"postgres://pg-1:${NODE_PASSWORD}@elsewhere:5432/pg-1": false,
	} {
		if isAt(Node{"router", address}) != want {
			t.Errorf("%s is the pod pg-1: want %v", address, want)
		}
	}
}
