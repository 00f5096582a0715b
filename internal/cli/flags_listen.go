package cli

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/remote"
)

const shortestToken = 16

// A listener is where and to whom an agent or the service answers.
type listener struct {
	address, tokenFile, cert, key string
	// variable holds the token, and power ends "whoever can call".
	variable, power string
}

func newListener(cmd *cobra.Command, address, variable, power string) *listener {
	l := &listener{variable: variable, power: power}
	cmd.Flags().StringVar(&l.address, "listen", address, "The `address` to listen on. Any but loopback needs a token.")
	cmd.Flags().StringVar(&l.tokenFile, "token-file", "", "A `file` with the token that callers must give. By default it is in $"+variable+".")
	cmd.Flags().StringVar(&l.cert, "tls-cert", "", "The PEM `file` of the certificate to serve TLS with.")
	cmd.Flags().StringVar(&l.key, "tls-key", "", "The PEM `file` of that certificate's key.")
	return l
}

func (l *listener) open(warn func(...string)) (net.Listener, string, error) {
	socket, token, config, err := l.bind("--listen", l.address, warn)
	if config != nil {
		socket = tls.NewListener(socket, config)
	}
	return socket, token, err
}

// bind listens on the address that a flag gave, and leaves TLS to the caller.
func (l *listener) bind(flag, address string, warn func(...string)) (socket net.Listener, token string, config *tls.Config, err error) {
	text := []byte(os.Getenv(l.variable))
	if l.tokenFile != "" {
		if text, err = os.ReadFile(l.tokenFile); err != nil {
			return nil, "", nil, diag.Errorf(diag.Pos{}, "--token-file: %v", err)
		}
	}
	_, _, malformed := net.SplitHostPort(address)
	switch token = strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")); {
	case malformed != nil:
		return nil, "", nil, diag.Errorf(diag.Pos{}, "%s takes HOST:PORT or :PORT, not %q", flag, address)
	case len(token) < shortestToken && (token != "" || l.tokenFile != "" || !remote.Loopback(address)):
		return nil, "", nil, diag.Errorf(diag.Pos{}, "whoever can call %s, so it needs a token of %d characters or more to listen on %s; "+
			"put one in $%s or in --token-file", l.power, shortestToken, address, l.variable)
	case (l.cert == "") != (l.key == ""):
		return nil, "", nil, diag.Errorf(diag.Pos{}, "TLS needs both --tls-cert and --tls-key")
	case l.cert != "":
		pair, err := tls.LoadX509KeyPair(l.cert, l.key)
		if config = (&tls.Config{Certificates: []tls.Certificate{pair}}); err != nil {
			return nil, "", nil, diag.Errorf(diag.Pos{}, "--tls-cert and --tls-key: %v", err)
		}
	case !remote.Loopback(address):
		warn("without --tls-cert, the token and samples of rows cross the network as plain text")
	}
	if socket, err = net.Listen("tcp", address); err != nil {
		return nil, "", nil, fmt.Errorf("%w; choose another address with %s", cmp.Or(errors.Unwrap(err), err), flag)
	}
	return socket, token, config, nil
}
