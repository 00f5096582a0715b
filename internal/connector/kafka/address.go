// Package kafka reads and writes Kafka topics. No other package imports a Kafka client.
// Begin with [Parse].
package kafka

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/remote"
)

// The ways to log in.
const (
	Plain       = "plain"
	ScramSHA256 = "scram-sha-256"
	ScramSHA512 = "scram-sha-512"
)

const longestTopic = 249

// An Address says how to reach a cluster, and perhaps names a topic. Each ${NAME} stands
// in it as it was written, and is looked up at the moment of use.
type Address struct {
	Brokers  []string `json:"brokers"`
	Topic    string   `json:"topic,omitempty"`
	User     string   `json:"user,omitempty"`
	Password string   `json:"password,omitempty"`
	// Mechanism is how User logs in, and is empty without one.
	Mechanism string `json:"sasl,omitempty"`
	TLS       bool   `json:"tls,omitempty"`
	// CA, Cert and Key name PEM files.
	CA   string `json:"ca,omitempty"`
	Cert string `json:"cert,omitempty"`
	Key  string `json:"key,omitempty"`
}

// Is reports whether a location is meant as a Kafka address.
func Is(l document.Location) bool { return strings.HasPrefix(l.Reveal(), "kafka://") }

// Parse reads kafka://[user:password@]host:port[,host:port][/topic][?option=value&…].
func Parse(l document.Location) (Address, error) {
	a, err := parse(l)
	if err != nil {
		return Address{}, diag.Errorf(l.Pos, "%v", err)
	}
	return a, nil
}

func parse(l document.Location) (Address, error) {
	u, err := remote.Split(l, "tls", "ca", "cert", "key", "sasl")
	if err != nil {
		return Address{}, err
	}
	a := Address{
		Brokers: u.Hosts, Topic: u.Path, User: u.User, Password: u.Password, Mechanism: strings.ToLower(u.Options["sasl"]),
		CA: u.Options["ca"], Cert: u.Options["cert"], Key: u.Options["key"],
	}
	for i, broker := range a.Brokers {
		if !strings.Contains(broker, "${") {
			a.Brokers[i] = remote.WithPort(broker, defaultPort)
		}
	}
	if a.User != "" {
		a.Mechanism = cmp.Or(a.Mechanism, Plain)
	}
	hasFiles, mechanisms := a.CA != "" || a.Cert != "", []string{Plain, ScramSHA256, ScramSHA512}
	a.TLS, err = strconv.ParseBool(cmp.Or(u.Options["tls"], strconv.FormatBool(hasFiles)))
	switch {
	case u.Scheme != "kafka":
		return a, fmt.Errorf("a Kafka address starts with kafka://, not %s://", u.Scheme)
	case err != nil:
		return a, fmt.Errorf("tls is true or false, not %q", u.Options["tls"])
	case hasFiles && !a.TLS:
		return a, errors.New("certificates are of no use with tls=false")
	case a.Mechanism != "" && !slices.Contains(mechanisms, a.Mechanism):
		return a, fmt.Errorf("there is no SASL mechanism %q%s", a.Mechanism, diag.Suggest(a.Mechanism, mechanisms))
	case (a.Mechanism != "" || a.Password != "") && (a.User == "" || a.Password == ""):
		return a, errors.New("a login needs a user and a password, as in kafka://user:${PASSWORD}@host:9092")
	case len(a.TopicName()) > longestTopic || strings.ContainsFunc(a.TopicName(), illegalInTopic):
		return a, fmt.Errorf("%q cannot name a topic: Kafka allows up to %d letters, digits, dots, dashes and underscores", a.Topic, longestTopic)
	}
	return a, nil
}

func illegalInTopic(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-", r)
}

// NeedTopic refuses an address that has no topic.
func (a Address) NeedTopic() error {
	if a.Topic == "" {
		return diag.Errorf(diag.Pos{}, "%s names no topic; add one, as in %[1]s/positions", a)
	}
	return nil
}

// TopicName is the topic with its variables looked up, as the brokers know it.
func (a Address) TopicName() string {
	name, _ := document.Expand(a.Topic) // Client reports a variable that is not set
	return name
}

// String names the brokers and the topic.
func (a Address) String() string {
	return strings.TrimSuffix("kafka://"+strings.Join(a.Brokers, ",")+"/"+a.Topic, "/")
}

// MarshalJSON hides a password that was written out, so only one given as ${NAME} works in another process.
func (a Address) MarshalJSON() ([]byte, error) {
	type fields Address
	a.Password = remote.Hide(a.Password)
	return json.Marshal(fields(a))
}
