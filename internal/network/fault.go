package network

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"github.com/weir/weir/internal/remote"
)

// The kinds of [EndpointError], for [errors.Is].
var (
	// ErrRefused means that no connection was made, so the request was not sent.
	ErrRefused = errors.New("refused")
	// ErrNoAnswer means that the request may or may not have been carried out.
	ErrNoAnswer     = errors.New("no answer")
	ErrUnauthorized = errors.New("unauthorised")
	ErrCertificate  = errors.New("bad certificate")
)

// An EndpointError is a request that failed.
type EndpointError struct {
	// Status and Body are the server's answer, if it gave one. Body is without the token.
	Status int
	Body   string

	kind    error
	message string
}

func (e *EndpointError) Error() string { return e.message }

// Unwrap returns the kind, if it has one.
func (e *EndpointError) Unwrap() error { return e.kind }

func (c *Client) fail(kind error, format string, args ...any) *EndpointError {
	return &EndpointError{kind: kind, message: c.address.String() + " " + c.redact(fmt.Sprintf(format, args...))}
}

func (c *Client) redact(text string) string {
	if token := secretOf(c.token); token != "" {
		text = strings.ReplaceAll(text, token, c.token.Text)
	}
	if password, _ := c.base.User.Password(); password != "" {
		text = strings.ReplaceAll(text, password, remote.Hidden)
	}
	if host := c.base.Hostname(); !strings.Contains(c.address.Text, host) {
		text = strings.ReplaceAll(text, host, remote.Hidden)
	}
	return c.address.Redact(text)
}

// explain words the error of a request that got no answer.
func (c *Client) explain(err error) error {
	if redirect, ok := errors.AsType[remote.Redirect](err); ok {
		return c.fail(nil, "%s", redirect)
	}
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err
	}
	op, _ := errors.AsType[*net.OpError](err)
	slow, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return c.fail(context.Canceled, "was not waited for")
	case errors.Is(err, syscall.ECONNREFUSED):
		return c.fail(ErrRefused, "refused the connection; check that it runs, and on that port")
	case errors.As(err, new(*net.DNSError)):
		return c.fail(ErrRefused, "names a host that cannot be found; check its spelling")
	case errors.As(err, new(x509.HostnameError)):
		return c.fail(ErrCertificate, "has a certificate for another name; use an address that the certificate lists")
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return c.fail(ErrCertificate, "has a certificate from an unknown authority; name that authority's PEM file with ca")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return c.fail(ErrCertificate, "has a bad certificate: %v", errors.Unwrap(err))
	case errors.Is(err, http.ErrSchemeMismatch) || errors.As(err, new(tls.RecordHeaderError)):
		return c.fail(ErrCertificate, "does not speak TLS; try http://")
	case op != nil && op.Op == "dial":
		return c.fail(ErrRefused, "is out of reach: %v; check the address and the firewall", op.Err)
	case slow != nil && slow.Timeout():
		return c.fail(ErrNoAnswer, "did not answer in time")
	case op != nil:
		err = op.Err
	}
	return c.fail(ErrNoAnswer, "broke off: %v", err)
}

func (c *Client) explainStatus(method, path string, response *http.Response) error {
	const longestBody, longestQuote = 1 << 20, 200
	text, _ := io.ReadAll(io.LimitReader(response.Body, longestBody)) // the status says enough without it
	body, status := c.redact(string(text)), response.StatusCode
	var e *EndpointError
	switch denied := status == http.StatusUnauthorized || status == http.StatusForbidden; {
	case denied && c.token.Text == "":
		e = c.fail(ErrUnauthorized, "asks for authorisation (%d); give the platform a token: ${VAR}", status)
	case denied:
		e = c.fail(ErrUnauthorized, "does not accept the token in %s (%d); check that it is current", c.token, status)
	default:
		quote, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
		e = c.fail(nil, "answered %s with %d %s: %.*s", strings.TrimSpace(method+" "+path), status, http.StatusText(status), longestQuote, quote)
		e.message = strings.TrimSuffix(e.message, ": ")
	}
	e.Status, e.Body = status, body
	return e
}
