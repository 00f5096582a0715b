// Package registry talks to a schema registry that has Confluent's API. Begin with [Open].
package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/remote"
)

const (
	answerWithin  = 10 * time.Second
	longestAnswer = 16 << 20
	mediaType     = "application/vnd.schemaregistry.v1+json"
)

// A Registry has not been contacted until it is asked something. Any goroutine may use it.
type Registry struct {
	location document.Location
	address  remote.URL
}

// Open reads http[s]://[user:password@]host[:port][/path][?ca=FILE&cert=FILE&key=FILE].
func Open(l document.Location) (*Registry, error) {
	u, err := remote.Split(l, "ca", "cert", "key")
	if !strings.Contains(l.Text, "://") || err == nil && (u.Scheme != "http" && u.Scheme != "https" || len(u.Hosts) > 1) {
		err = errors.New("a registry's address is like http://host:8081 or https://user:${PASSWORD}@host")
	}
	if err != nil {
		return nil, diag.Errorf(l.Pos, "%v", err)
	}
	return &Registry{location: l, address: u}, nil
}

// A refusal is an answer other than success.
type refusal struct {
	status  int
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return cmp.Or(r.Message, http.StatusText(r.status)) }

// call posts body, or gets if that is nil. An error that the caller may expect is a *refusal.
func (r *Registry) call(ctx context.Context, path string, body []byte, answer any) error {
	response, err := r.send(ctx, path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, longestAnswer))
	refused := &refusal{status: response.StatusCode}
	switch status := response.StatusCode; {
	case err != nil:
		return r.unreachable(remote.Cause(err))
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return r.unreachable(response.Status)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return r.mistake("it answered %s; check the login, as in https://user:${PASSWORD}@host", response.Status)
	case status == http.StatusOK && json.Unmarshal(text, answer) == nil:
		return nil
	case status != http.StatusOK && json.Unmarshal(text, refused) == nil && refused.Code > http.StatusNotFound:
		return refused
	}
	return r.mistake("it does not answer as a schema registry does (%s); check its path, which for Apicurio ends in /apis/ccompat/v7", response.Status)
}

func (r *Registry) send(ctx context.Context, path string, body []byte) (*http.Response, error) {
	u := r.address
	base := strings.TrimSuffix(u.Scheme+"://"+u.Hosts[0]+"/"+u.Path, "/")
	if err := remote.Reveal(&base, &u.User, &u.Password); err != nil {
		return nil, err
	}
	config, err := remote.TLS(u.Options["ca"], u.Options["cert"], u.Options["key"])
	if err != nil {
		return nil, err
	}
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, base+path, bytes.NewReader(body))
	if err != nil {
		return nil, r.mistake("%v", errors.Unwrap(err))
	}
	request.Header.Set("Accept", mediaType+", application/json")
	if request.Header.Set("Content-Type", mediaType); u.User != "" {
		request.SetBasicAuth(u.User, u.Password)
	}
	client := remote.HTTP(config, nil)
	client.Timeout, request.Close = answerWithin, true // each schema is asked for once, so no connection is worth keeping
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	switch why := remote.Distrust(err); {
	case err == nil:
		return response, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case why != "":
		return nil, r.mistake("%s", why)
	case errors.As(err, new(remote.Redirect)):
		return nil, r.mistake("it %v", err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return nil, r.mistake("it does not speak TLS on that port; use http://")
	}
	return nil, r.unreachable(remote.Cause(err))
}

func (r *Registry) unreachable(why string) error {
	return fmt.Errorf("the registry %s is %w: %s", r.location, connector.ErrUnreachable, r.location.Redact(why))
}

func (r *Registry) mistake(format string, args ...any) error {
	return diag.Errorf(r.location.Pos, "the registry %s: %s", r.location, r.location.Redact(fmt.Sprintf(format, args...)))
}
