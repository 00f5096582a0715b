// Package mqtt reads the messages that match a filter from an MQTT 5 broker. Begin with [Parse] and [OpenSource].
package mqtt

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/remote"
)

// An Address names a broker and a topic filter. Its variables are looked up at the moment of use.
type Address struct{ url remote.URL }

// Is reports whether a location is meant as an MQTT address.
func Is(l document.Location) bool {
	return strings.HasPrefix(l.Reveal(), "mqtt://") || strings.HasPrefix(l.Reveal(), "mqtts://")
}

// Parse reads mqtt[s]://[user:password@]host[:port]/filter[?ca=FILE&cert=FILE&key=FILE].
func Parse(l document.Location) (Address, error) {
	u, err := remote.Split(l, "ca", "cert", "key")
	switch {
	case err != nil:
	case len(u.Hosts) > 1:
		err = errors.New("an MQTT address has one host")
	case u.Path == "":
		err = errors.New("the address names no topic; add one or a filter, as in mqtt://host:1883/sensors/#")
	case u.Scheme == "mqtt" && len(u.Options) > 0:
		err = errors.New("certificates need TLS; use mqtts://")
	case !isFilter(u.Path):
		err = fmt.Errorf("%q is no topic filter: + stands for one whole level, and # for all the last ones", u.Path)
	}
	if err != nil {
		return Address{}, diag.Errorf(l.Pos, "%v", err)
	}
	return Address{u}, nil
}

func isFilter(filter string) bool {
	levels := strings.Split(filter, "/")
	for i, level := range levels {
		if strings.ContainsAny(level, "+#") && level != "+" && (level != "#" || i < len(levels)-1) {
			return false
		}
	}
	return true
}

// String names the broker and the filter.
func (a Address) String() string { return a.broker() + a.url.Path }

// Host is the broker's, with any port.
func (a Address) Host() string { return a.url.Hosts[0] }

func (a Address) broker() string { return a.url.Scheme + "://" + a.url.Hosts[0] + "/" }

func (a Address) unreachable(why string) error {
	return fmt.Errorf("%s is %w: %s", a, connector.ErrUnreachable, a.redact(why))
}

func (a Address) mistake(format string, args ...any) error {
	return diag.Errorf(diag.Pos{}, "%s: %s", a, a.redact(fmt.Sprintf(format, args...)))
}

func (a Address) redact(text string) string {
	return remote.Redact(text, a.url.Password, a.url.User, a.url.Hosts[0], a.url.Path)
}
