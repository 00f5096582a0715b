package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/service"
	"github.com/weir/weir/internal/store"
)

// A call is one request and its answer.
type call struct {
	w     *writer
	r     *http.Request
	query url.Values
	// id is that of the optimization which it is about, for the log.
	id string
}

// A writer remembers the status, and gives a client only so long to take each part of the answer.
type writer struct {
	http.ResponseWriter
	status int
}

func (w *writer) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *writer) Write(p []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeLimit)) // a connection that has failed fails the write too
	return w.ResponseWriter.Write(p)
}

func (w *writer) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// A refusal is an error of HTTP's own.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

// failure is the body of every answer that is an error.
type failure struct {
	Errors service.Mistakes `json:"errors"`
}

// statusLeft is logged for a client that did not wait.
const statusLeft = 499

func (c *call) fail(err error) {
	status, f := http.StatusInternalServerError, failure{}
	for line := range strings.Lines(err.Error()) {
		f.Errors = append(f.Errors, service.Mistake{Message: strings.TrimSpace(line)})
	}
	if own, ok := errors.AsType[*refusal](err); ok {
		status = own.status
	} else if refused, ok := errors.AsType[*service.Refusal](err); ok {
		status = map[service.Cause]int{
			service.Missing: http.StatusNotFound, service.Conflict: http.StatusConflict, service.Full: http.StatusTooManyRequests,
			service.Closing: http.StatusServiceUnavailable, service.Unworkable: http.StatusUnprocessableEntity,
		}[refused.Cause]
	} else if errors.As(err, &f.Errors) || diag.IsBadInput(err) {
		status = http.StatusBadRequest
	} else if errors.Is(err, store.ErrLocked) {
		status = http.StatusServiceUnavailable
	} else if errors.Is(err, context.Canceled) {
		status = statusLeft
	}
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		c.w.Header().Set("Retry-After", "1")
	}
	_ = c.json(status, f, nil) // it is plain data
}

// json answers with a value, unless getting that has failed.
func (c *call) json(status int, value any, err error) error {
	var text []byte
	if err == nil {
		text, err = json.Marshal(value)
	}
	if err == nil {
		c.send(status, "application/json", append(text, '\n'))
	}
	return err
}

func (c *call) send(status int, contentType string, body []byte) {
	c.w.Header().Set("Content-Type", contentType)
	c.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	c.w.WriteHeader(status)
	_, _ = c.w.Write(body) // there is nobody to tell
}

// body reads YAML or JSON, whatever type the client has called it.
func (c *call) body() ([]byte, error) {
	tooLarge := &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than the limit of %d MiB", document.MaxBytes>>20)}
	if c.r.ContentLength > document.MaxBytes {
		return nil, tooLarge
	}
	text, err := io.ReadAll(http.MaxBytesReader(c.w.ResponseWriter, c.r.Body, document.MaxBytes))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, tooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, &refusal{http.StatusRequestTimeout, fmt.Sprintf("the body took longer than the limit of %v", bodyLimit)}
	case err != nil:
		return nil, &refusal{http.StatusBadRequest, "the body is cut short"}
	}
	return text, nil
}

func (c *call) submission() (service.Submission, error) {
	body, err := c.body()
	return service.Submission{Body: body, Query: c.query}, err
}

// readQuery checks it against the route's parameters. The service checks that of a submission.
func (c *call) readQuery(route route) (err error) {
	if c.query, err = url.ParseQuery(c.r.URL.RawQuery); err != nil {
		return &refusal{http.StatusBadRequest, "the query cannot be read: " + err.Error()}
	} else if route.request != nil || route.public {
		return nil
	}
	var mistakes service.Mistakes
	var known []string
	for _, p := range route.query {
		if message := p.check(c.query); message != "" {
			mistakes = append(mistakes, service.Mistake{Field: p.name, Message: message})
		}
		known = append(known, p.name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.query)) {
		if !slices.Contains(known, name) {
			mistakes = append(mistakes, service.Mistake{Field: name, Message: fmt.Sprintf("this route has no parameter %q%s", name, diag.Suggest(name, known))})
		}
	}
	if c.id = c.query.Get("id"); mistakes != nil {
		return mistakes
	}
	return nil
}

// A parameter is part of a query. Its kind is a JSON Schema's type.
type parameter struct {
	name, kind, doc string
	required        bool
}

const mostListed = 10_000

func (p parameter) check(query url.Values) (mistake string) {
	text := query.Get(p.name)
	switch n, err := strconv.Atoi(text); {
	case text == "" && p.required:
		return fmt.Sprintf("%s is missing; add ?%[1]s=…", p.name)
	case !query.Has(p.name):
		return ""
	case p.kind == "integer" && (err != nil || n < 0 || n > mostListed):
		return fmt.Sprintf("%s must be a whole number from 0 to %d, not %q", p.name, mostListed, text)
	case p.kind == "boolean" && text != "true" && text != "false":
		return fmt.Sprintf("%s must be true or false, not %q", p.name, text)
	}
	return ""
}

// most returns how many to list.
func (c *call) most() int {
	if n, err := strconv.Atoi(c.query.Get("limit")); err == nil {
		return n
	}
	return defaultListed
}
