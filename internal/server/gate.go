package server

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/page"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/remote"
)

func (s *Server) handler() http.Handler {
	mux, methods := http.NewServeMux(), map[string][]string{}
	for _, r := range s.routes() {
		mux.Handle(r.method+" "+r.path, s.gate(r))
		methods[r.path] = append(methods[r.path], r.method)
	}
	for path, allowed := range methods {
		mux.Handle(path, s.gate(route{path: path, public: true, serve: func(c *call) error {
			c.w.Header().Set("Allow", strings.Join(allowed, ", "))
			return &refusal{http.StatusMethodNotAllowed, fmt.Sprintf("%s takes %s, not %s", c.r.URL.Path, prose.Or(allowed), c.r.Method)}
		}}))
	}
	mux.Handle("/", s.gate(route{path: "other", public: true, serve: func(c *call) error {
		return &refusal{http.StatusNotFound, fmt.Sprintf("there is no route %q; /docs lists them", c.r.URL.Path)}
	}}))
	return mux
}

// gate lets a call through if it may be made, answers its error, and then logs and counts it.
func (s *Server) gate(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, c := time.Now(), &call{w: &writer{ResponseWriter: w, status: http.StatusOK}, r: r}
		for name, value := range map[string]string{
			"Content-Security-Policy": page.Policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		err := s.admit(c, route)
		if err == nil {
			err = s.attend(c, route)
		}
		level, said := slog.LevelInfo, []any{"method", r.Method, "path", r.URL.Path, "client", r.RemoteAddr}
		if err != nil {
			if c.fail(err); c.w.status == http.StatusInternalServerError {
				level, said = slog.LevelError, append(said, "error", err)
			}
		}
		if c.id != "" {
			said = append(said, "id", c.id)
		}
		took := time.Since(began)
		s.log.Log(r.Context(), level, "request", append(said, "status", c.w.status, "ms", float64(took.Microseconds())/1000)...)
		name := strings.TrimSpace(route.method + " " + route.path)
		s.metrics.requests.WithLabelValues(name, strconv.Itoa(c.w.status)).Inc()
		s.metrics.durations.WithLabelValues(name).Observe(took.Seconds())
	})
}

// attend serves a call if its kind has room, so that streams cannot crowd out requests, nor those a health check.
func (s *Server) attend(c *call, route route) (err error) {
	select {
	case s.rooms[route.room] <- struct{}{}:
		defer func() { <-s.rooms[route.room] }()
	default:
		return &refusal{http.StatusTooManyRequests, "too many such requests are in hand; try again shortly"}
	}
	defer func() {
		if bug := recover(); bug != nil {
			s.log.Error("a request met a bug", "bug", bug, "stack", string(debug.Stack()))
			err = fmt.Errorf("a bug in Weir: %v", bug)
		}
	}()
	return route.serve(c)
}

// admit checks who calls. A name that someone else has pointed at loopback fails on Host, and their page on Origin or Sec-Fetch-Site.
func (s *Server) admit(c *call, route route) error {
	header := c.r.Header
	origin, malformed := url.Parse(header.Get("Origin"))
	site := header.Get("Sec-Fetch-Site")
	foreign := !slices.Contains([]string{"", "none", "same-origin"}, site) ||
		site != "same-origin" && header.Get("Origin") != "" && (malformed != nil || origin.Host != c.r.Host) // a proxy may change Host, and browsers then still tell
	switch {
	case s.token == "" && !remote.Loopback(c.r.Host):
		return &refusal{http.StatusForbidden, "without a token, the service answers only by a loopback address, such as localhost"}
	case foreign && (!route.linkable || header.Get("Sec-Fetch-Mode") != "navigate"):
		return &refusal{http.StatusForbidden, "another site's page may not call the service"}
	case s.token != "" && !route.public && !remote.Bears(c.r, s.token):
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		return &refusal{http.StatusUnauthorized, "the token is missing or wrong; send it as Authorization: Bearer TOKEN"}
	}
	return c.readQuery(route)
}
