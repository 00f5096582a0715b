package remote

import (
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	// AnswerTimeout is how long any server may take to begin its answer. It allows for Flink, which first compiles a job.
	AnswerTimeout = 3 * time.Minute
	mostRedirects = 5
)

// HTTP returns a client that goes through the environment's proxy, and fails with a [Redirect] rather than leave the host that it was sent to.
// That keeps a token or a body from strangers, and a request within what a [document.Guard] has allowed. Either argument may be nil.
func HTTP(config *tls.Config, protocols *http.Protocols) *http.Client {
	return &http.Client{CheckRedirect: checkRedirect, Transport: &http.Transport{
		Protocols: protocols, Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig: config, TLSHandshakeTimeout: connectTimeout, ResponseHeaderTimeout: AnswerTimeout, IdleConnTimeout: 30 * time.Second,
	}}
}

// A Redirect is one that was not followed, in words that follow the server's name.
type Redirect string

func (r Redirect) Error() string { return string(r) }

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		return Redirect(fmt.Sprintf("redirects to %s://%s, where Weir does not follow; give that address if it is the right one", next.URL.Scheme, next.URL.Host))
	}
	if len(earlier) > mostRedirects {
		return Redirect("keeps redirecting; check the address")
	}
	return nil
}

// Bears reports whether a request has a bearer token, in a time that tells nothing of it.
func Bears(r *http.Request, token string) bool {
	want, got := sha256.Sum256([]byte("Bearer "+token)), sha256.Sum256([]byte(r.Header.Get("Authorization")))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// Loopback reports whether host:port names this machine alone.
func Loopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}
