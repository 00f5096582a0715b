// Package remote holds what every caller of a server shares: addresses whose secrets stay in the environment
// until they are used, TLS, the HTTP client, bearer tokens, and plain words for a connection that failed.
package remote

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
)

// A URL is an address cut into its parts, in which each ${NAME} stands as it was written.
// It is cut before any is looked up, so a secret may hold any character.
type URL struct {
	Scheme, User, Password string
	Hosts                  []string
	Path                   string // without its first slash
	Options                map[string]string
}

// fileOptions name files, which are relative to the document.
var fileOptions = []string{"ca", "cert", "key"}

// Split reads scheme://[user:password@]host[,host][/path][?option=value&…], with only the given options.
// Its errors have no position, and repeat nothing that may be a password.
func Split(l document.Location, options ...string) (u URL, err error) {
	scheme, rest, ok := strings.Cut(l.Text, "://")
	if !ok {
		return u, errors.New("an address starts with its scheme, written out, as in kafka://${BROKER}/topic")
	}
	u.Scheme = scheme
	rest, query, _ := strings.Cut(rest, "?")
	hosts, path, _ := strings.Cut(rest, "/")
	if at := strings.LastIndex(hosts, "@"); at >= 0 {
		user, password, _ := strings.Cut(hosts[:at], ":")
		u.User, u.Password, hosts = unescape(user), unescape(password), hosts[at+1:]
	}
	u.Hosts, u.Path = strings.Split(hosts, ","), unescape(path)
	if slices.ContainsFunc(u.Hosts, malformed) {
		if strings.Contains(path+query, "@") {
			return u, errors.New("the address has no host before its first / or ?; if those are part of a password, write it as ${NAME}")
		}
		return u, fmt.Errorf("%q is not a host and port, such as localhost:9092", hosts)
	}
	u.Options = map[string]string{}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		switch value = unescape(value); {
		case !slices.Contains(options, name):
			return u, fmt.Errorf("the address has no option %q%s", name, diag.Suggest(name, options))
		case value == "":
			return u, fmt.Errorf("the option %s needs a value, as in %s=…", name, name)
		case slices.Contains(fileOptions, name) && !filepath.IsAbs(value) && !strings.HasPrefix(value, "${"):
			value = filepath.Join(l.Dir, value)
		}
		u.Options[name] = value
	}
	if (u.Options["cert"] == "") != (u.Options["key"] == "") {
		return u, errors.New("a client certificate needs both cert=FILE and key=FILE")
	}
	return u, nil
}

// Reaches returns the hosts and the files that an address names, whatever its options, with their variables not looked up.
func Reaches(l document.Location) (hosts, files []string, err error) {
	_, query, _ := strings.Cut(l.Text, "?")
	var options []string
	for pair := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(pair, "=")
		options = append(options, name)
	}
	u, err := Split(l, options...)
	for _, name := range fileOptions {
		if u.Options[name] != "" {
			files = append(files, u.Options[name])
		}
	}
	return u.Hosts, files, err
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func malformed(host string) bool {
	name, port, err := net.SplitHostPort(WithPort(host, "1"))
	if err != nil || name == "" || strings.Contains(name, " ") {
		return true
	}
	_, err = strconv.ParseUint(port, 10, 16)
	return err != nil && !document.IsVariable(port)
}

// WithPort adds a port to a host that has none.
func WithPort(host, port string) string {
	if strings.LastIndex(host, ":") > strings.LastIndex(host, "]") {
		return host
	}
	return host + ":" + port
}

// Hidden stands for a password that was written into an address.
const Hidden = "***"

// Hide returns a password as it may be shown.
func Hide(password string) string {
	if password == "" || document.IsVariable(password) {
		return password
	}
	return Hidden
}

// Reveal looks up the variables in each text, in place.
func Reveal(texts ...*string) (err error) {
	for _, text := range texts {
		if *text == Hidden {
			return diag.Errorf(diag.Pos{}, "a password written into an address is not passed on to other processes; write it as ${NAME}, and set that where it is needed")
		}
		if *text, err = document.Expand(*text); err != nil {
			return diag.Errorf(diag.Pos{}, "%v", err)
		}
	}
	return nil
}

// Redact replaces, in a message, the values of the variables in written by their names.
func Redact(message string, written ...string) string {
	return document.Location{Text: strings.Join(written, " ")}.Redact(message)
}
