// Package server is the service over HTTP: its routes and their description, its metrics, its page, and who may call. Begin with [Open].
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/internal/service"
)

// Limits on time. The search's own are the service's.
const (
	headerLimit = 10 * time.Second
	bodyLimit   = 30 * time.Second
	writeLimit  = 30 * time.Second
	idleLimit   = 2 * time.Minute
	// grace is how long searches, and then other requests, get to end at a shutdown.
	grace = 5 * time.Second
)

// A room holds the requests of one kind that are in hand.
type room int

const (
	ordinary room = iota
	streams
	watchmen
)

// A Server answers for one service.
type Server struct {
	service *service.Service
	token   string
	log     *slog.Logger
	metrics *metrics
	rooms   map[room]chan struct{} // each with an entry for each request in it
	closing chan struct{}
}

// Open opens a service. With no token, its server answers only to loopback's names.
func Open(config service.Config, token string) (_ *Server, err error) {
	s := &Server{token: token, log: config.Log, metrics: newMetrics(), closing: make(chan struct{})}
	config.Ended = s.metrics.ended
	if s.service, err = service.Open(config); err != nil {
		return nil, err
	}
	s.rooms = map[room]chan struct{}{ordinary: make(chan struct{}, s.service.Capacity()+128), streams: make(chan struct{}, 64), watchmen: make(chan struct{}, 16)}
	s.metrics.registry.MustRegister(standing{s.service}, &nodes{log: s.log, tables: map[string]*surveyed{}})
	return s, nil
}

// Service is what the server answers for.
func (s *Server) Service() *service.Service { return s.service }

// Serve answers until ctx ends, and then closes the service. Deployments go on. The others are further faces
// of the service: each runs until its context ends, and the failure of any ends all.
func (s *Server) Serve(ctx context.Context, socket net.Listener, others ...func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	faces, ctx := errgroup.WithContext(ctx)
	for _, serve := range others {
		faces.Go(func() error { return serve(ctx) })
	}
	calls, abandon := context.WithCancel(context.Background())
	defer abandon()
	server := &http.Server{
		Handler: s.handler(), ReadHeaderTimeout: headerLimit, ReadTimeout: bodyLimit, IdleTimeout: idleLimit, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn), BaseContext: func(net.Listener) context.Context { return calls },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(socket) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.log.Info("shutting down")
	stop()
	close(s.closing)
	patience, cancel := context.WithTimeout(calls, grace)
	defer cancel()
	err = errors.Join(err, s.service.Drain(patience))
	patience, cancel = context.WithTimeout(calls, grace)
	defer cancel()
	if server.Shutdown(patience) != nil {
		abandon()
		err = errors.Join(err, server.Close())
	}
	err = errors.Join(err, faces.Wait())
	patience, cancel = context.WithTimeout(context.Background(), grace)
	defer cancel()
	for _, room := range s.rooms {
		for range cap(room) { // until the last request has returned
			select {
			case room <- struct{}{}:
			case <-patience.Done():
				s.log.Warn("some requests are still at work, and end with the process")
				return err // all that was acknowledged is in the store
			}
		}
	}
	return errors.Join(err, s.service.Close())
}
