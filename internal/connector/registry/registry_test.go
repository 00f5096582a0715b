package registry_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/weir/weir/internal/connector/registry"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
)

func TestARedirectToAnotherHostIsNotFollowed(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the other host got %s", r.URL) }))
	defer other.Close()
	named := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer named.Close()
	r, err := registry.Open(document.Location{Text: named.URL})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := r.ByID(t.Context(), 1); !diag.IsBadInput(err) || !strings.Contains(err.Error(), "it redirects to "+other.URL) {
		t.Errorf("got %v", err)
	}
}
