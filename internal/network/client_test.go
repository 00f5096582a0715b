package network

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
)

const secret = "s3cr3t-t0k3n"

func at(text string) document.Location { return document.Location{Text: text} }

func get(ctx context.Context, p Platform, path string) (answer string, err error) {
	c, err := p.Client()
	if err != nil {
		return "", err
	}
	defer c.Close()
	err = c.JSON(ctx, http.MethodGet, path, nil, &answer)
	return answer, err
}

func guarded(w http.ResponseWriter, r *http.Request) {
	switch given := r.Header.Get("Authorization"); {
	case given != "Bearer "+secret:
		http.Error(w, given, http.StatusUnauthorized)
	case r.URL.Path == "/moved":
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
	case r.URL.Path == "/loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	case r.URL.Path == "/broken":
		http.Error(w, "cannot handle "+given+"\n\tat Handler.java", http.StatusInternalServerError)
	case r.URL.Path == "/page":
		fmt.Fprint(w, "<html>")
	case r.URL.Path == "/slow":
		<-r.Context().Done()
	default:
		fmt.Fprintf(w, "%q", r.URL.RequestURI())
	}
}

func TestAClientTellsFailuresApart(t *testing.T) {
	t.Setenv("TOKEN", secret+"\n")
	t.Setenv("STALE", "old-"+secret)
	plain, secure := httptest.NewServer(http.HandlerFunc(guarded)), httptest.NewUnstartedServer(http.HandlerFunc(guarded))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another server was followed") }))
	gone := httptest.NewServer(nil)
	gone.Close()
	defer plain.Close()
	defer secure.Close()
	defer other.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		endpoint, token, ca, path string
		kind                      error
		want                      string
	}{
		{plain.URL + "/flink/", "${TOKEN}", "", "/jobs?get=a,b", nil, "/flink/jobs?get=a,b"},
		{secure.URL, "${TOKEN}", ca, "/jobs", nil, "/jobs"},
		{plain.URL, "${TOKEN}", "", "/moved?to=/here", nil, "/here"},
		{plain.URL, "${TOKEN}", "", "/moved?to=" + other.URL, nil, "${URL} redirects to " + strings.Replace(other.URL, "127.0.0.1", "***", 1) + ", where Weir does not follow; give that address if it is the right one"},
		{plain.URL, "${TOKEN}", "", "/loop", nil, "${URL} keeps redirecting; check the address"},
		{plain.URL, "", "", "/", ErrUnauthorized, "${URL} asks for authorisation (401); give the platform a token: ${VAR}"},
		{plain.URL, "${STALE}", "", "/", ErrUnauthorized, "${URL} does not accept the token in ${STALE} (401); check that it is current"},
		{plain.URL, "${TOKEN}", "", "/broken", nil, "${URL} answered GET /broken with 500 Internal Server Error: cannot handle Bearer ${TOKEN}"},
		{plain.URL, "${TOKEN}", "", "/page", nil, "${URL} does not answer GET /page with the JSON expected; is another service at that address?"},
		{gone.URL, "", "", "/", ErrRefused, "${URL} refused the connection; check that it runs, and on that port"},
		{secure.URL, "", "", "/", ErrCertificate, "${URL} has a certificate from an unknown authority; name that authority's PEM file with ca"},
		{strings.Replace(secure.URL, "127.0.0.1", "localhost", 1), "", ca, "/", ErrCertificate, "${URL} has a certificate for another name; use an address that the certificate lists"},
		{strings.Replace(plain.URL, "http", "https", 1), "", "", "/", ErrCertificate, "${URL} does not speak TLS; try http://"},
		{"flink:8081", "", "", "/", nil, `"${URL}" is not a web address; write it as http://HOST:PORT or https://HOST:PORT`},
		{secure.URL, "", "absent.pem", "/", nil, `ca: cannot read "absent.pem": no such file or directory`},
		{secure.URL, "", "network.go", "/", nil, `ca: "network.go" holds no certificate; it must be PEM, which begins -----BEGIN CERTIFICATE-----, and which keytool -exportcert -rfc gets from a Java store`},
	} {
		t.Setenv("URL", c.endpoint)
		got, err := get(t.Context(), Platform{Endpoint: at("${URL}"), Token: at(c.token), CA: at(c.ca)}, c.path)
		if err != nil {
			got = err.Error()
		}
		if got != c.want || c.kind != nil && !errors.Is(err, c.kind) {
			t.Errorf("%s%s:\n got %s\nwant %s (%v)", c.endpoint, c.path, got, c.want, c.kind)
		}
		if e, ok := errors.AsType[*EndpointError](err); ok && (strings.Contains(e.Body, secret) || diag.IsBadInput(err)) {
			t.Errorf("%s: %#v", c.path, e)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := get(ctx, Platform{Endpoint: at(plain.URL), Token: at("${TOKEN}")}, "/slow"); !errors.Is(err, ErrNoAnswer) {
		t.Errorf("got %v from a server that hangs", err)
	}
}
