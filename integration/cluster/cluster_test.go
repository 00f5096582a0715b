//go:build integration

package cluster

import (
	"crypto/tls"
	"net"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/remote"
)

func trusting(t *testing.T, c Cluster) *tls.Config {
	t.Helper()
	config, err := remote.Trust(document.Location{Text: c.CA})
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestKafkaAdmitsOnlyItsUser(t *testing.T) {
	c := Use(t, Kafka)
	certificate, err := tls.LoadX509KeyPair(c.ClientCert, c.ClientKey)
	if err != nil {
		t.Fatal(err)
	}
	mutual := trusting(t, c)
	mutual.Certificates = []tls.Certificate{certificate}
	secure, user := kgo.DialTLSConfig(trusting(t, c)), scram.Auth{User: c.User, Pass: c.Password}
	for name, way := range map[string]struct {
		address  string
		options  []kgo.Opt
		admitted bool
	}{
		"plain text":     {c.Kafka, nil, true},
		"PLAIN":          {c.KafkaSASL, []kgo.Opt{secure, kgo.SASL(plain.Auth{User: c.User, Pass: c.Password}.AsMechanism())}, true},
		"SCRAM-SHA-256":  {c.KafkaSASL, []kgo.Opt{secure, kgo.SASL(user.AsSha256Mechanism())}, true},
		"SCRAM-SHA-512":  {c.KafkaSASL, []kgo.Opt{secure, kgo.SASL(user.AsSha512Mechanism())}, true},
		"wrong password": {c.KafkaSASL, []kgo.Opt{secure, kgo.SASL(plain.Auth{User: c.User, Pass: "wrong"}.AsMechanism())}, false},
		"certificate":    {c.KafkaMutualTLS, []kgo.Opt{kgo.DialTLSConfig(mutual)}, true},
		"no certificate": {c.KafkaMutualTLS, []kgo.Opt{secure}, false},
	} {
		client, err := kgo.NewClient(append(way.options, kgo.SeedBrokers(way.address))...)
		if err != nil {
			t.Fatal(err)
		}
		if err := client.Ping(t.Context()); (err == nil) != way.admitted {
			t.Errorf("%s: got %v", name, err)
		}
		client.Close()
	}
}

func TestTheRegistryAndMosquittoAnswer(t *testing.T) {
	c := Use(t, Registry, MQTT)
	registry, err := network.Platform{Endpoint: document.Location{Text: c.Registry}}.Client()
	if err != nil {
		t.Fatal(err)
	}
	defer registry.Close()
	if err := registry.JSON(t.Context(), http.MethodGet, "/subjects", nil, new([]string)); err != nil {
		t.Error(err)
	}
	conn, err := tls.Dial("tcp", c.MQTTTLS, trusting(t, c))
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
}

func TestPostgresAsksForItsPasswordAndKeepsRowsThroughAKill(t *testing.T) {
	c := Use(t, Postgres)
	psql := func(url, query string) (string, error) {
		out, err := exec.Command(c.Psql, "--no-psqlrc", "--no-password", "-qAt", "-c", query, url).CombinedOutput()
		return strings.TrimSpace(string(out)), err
	}
	if out, err := psql(strings.Replace(c.Postgres, c.Password, "wrong", 1), "select 1"); err == nil {
		t.Errorf("a wrong password got %q", out)
	}
	if out, err := psql(c.Postgres, "drop table if exists cluster_test; create table cluster_test as select current_setting('wal_level')"); err != nil {
		t.Fatal(out)
	}
	Kill(t, Postgres)
	Start(t, Postgres)
	if out, _ := psql(c.Postgres, "table cluster_test"); out != "logical" {
		t.Errorf("got %q", out)
	}
	if _, err := os.Stat(c.JDBC); err != nil {
		t.Error(err)
	}
}

func TestFlinkTellsItsFreeSlots(t *testing.T) {
	c := Use(t, JobManager, TaskManager)
	n := network.Network{Sites: []network.Site{{Name: "hq", Platforms: []network.Platform{{Type: "flink", Endpoint: document.Location{Text: c.Flink}}}}}}
	// Other jobs may hold slots, so count all as this plan's.
	free, _, err := n.Free(t.Context(), network.Survey{Held: map[string]float64{"hq/flink": 100}})
	if err != nil {
		t.Fatal(err)
	}
	if got := free.Offer(); got != "hq/flink has 16 cores" {
		t.Errorf("got %q", got)
	}
}

func TestASeparateServerIsKilledAndStarted(t *testing.T) {
	usual := Use(t, MQTT)
	offset, _ := strconv.Atoi(os.Getenv("WEIR_CLUSTER_OFFSET"))
	t.Setenv("WEIR_CLUSTER_OFFSET", strconv.Itoa(offset+37))
	t.Cleanup(func() { script(t, repositoryRoot(t), nil, "stop", MQTT) })
	Start(t, MQTT)
	separate := Use(t, MQTT)
	listens := func(c Cluster) bool {
		conn, err := net.Dial("tcp", c.MQTT)
		return err == nil && conn.Close() == nil
	}
	if Kill(t, MQTT); listens(separate) || !listens(usual) {
		t.Errorf("after the kill, its port is open: %v, and the usual one: %v", listens(separate), listens(usual))
	}
	if Start(t, MQTT); !reflect.DeepEqual(Use(t, MQTT), separate) || separate.Password == usual.Password {
		t.Error("a cluster must keep a password of its own")
	}
}
