// Package cluster tells tests where the servers of `make cluster` are, and lets them
// kill and restart one. The script beside it, cluster.py, does the work. Begin with [Use].
package cluster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// The names of the servers.
const (
	Kafka       = "kafka"
	JobManager  = "jobmanager"
	TaskManager = "taskmanager"
	Spark       = "spark"
	Registry    = "registry"
	MQTT        = "mqtt"
	Postgres    = "postgres"
	Postgres2   = "postgres2"
	Postgres3   = "postgres3"
	S3          = "s3"

	JobManager1  = "jobmanager1" // Flink 1.20
	TaskManager1 = "taskmanager1"
)

// PasswordVariable holds [Cluster.Password] in the environment of Flink's and Spark's processes.
const PasswordVariable = "WEIR_KAFKA_PASSWORD"

// A Cluster is the one that WEIR_CLUSTER_OFFSET selects. Tests share it, so they name their topics and jobs apart.
type Cluster struct {
	Kafka          string // host:port, in plain text
	KafkaSASL      string // host:port, with TLS and PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512
	KafkaMutualTLS string // host:port, with TLS and ClientCert
	// KafkaNamespacePort is open at WEIR_CLUSTER_KAFKA_ADDRESS, if that was set when Kafka started.
	KafkaNamespacePort int

	Flink    string // the URL of the REST API
	Flink1   string // the same for Flink 1.20
	Spark    string // the sc:// URL of Spark Connect
	Registry string // the URL of the Confluent-compatible API
	MQTT     string // host:port, open to all
	MQTTTLS  string // host:port, with TLS and the password

	Postgres string // the postgres:// URL of a superuser, with the password
	// PostgresNodes has that, and the URLs of two more servers.
	PostgresNodes []string
	Psql          string // the program, once Postgres has been started
	JDBC          string // the jar of PostgreSQL's driver, likewise

	S3                 string // the endpoint's URL; see [Cluster.S3Env]
	S3Bucket, S3Region string // the bucket exists

	User, Password string // for KafkaSASL, MQTTTLS and Postgres, and as the access key and secret key of S3

	// PEM files. CA signed both certificates, and the server's is valid for localhost and 127.0.0.1.
	CA, ClientCert, ClientKey, ServerCert, ServerKey string

	FlinkHome, SparkHome string // the installations, each with its bin folder
	Flink1Home           string // Flink 1.20's, with its lib folder alone
	FlinkConf            string // the FLINK_CONF_DIR that points Flink's clients at this cluster
}

// Use returns the cluster. It fails the test if one of the named servers is down, or with no names, if any is.
func Use(t testing.TB, servers ...string) Cluster {
	t.Helper()
	c, err := Find(repositoryRoot(t), servers...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// Find is [Use] for a benchmark, which knows the repository's folder.
func Find(root string, servers ...string) (Cluster, error) {
	offset, err := strconv.Atoi(cmp.Or(os.Getenv("WEIR_CLUSTER_OFFSET"), "0"))
	if err != nil {
		return Cluster{}, fmt.Errorf("WEIR_CLUSTER_OFFSET: %w", err)
	}
	home := filepath.Join(root, ".tools", "cluster")
	folder := filepath.Join(home, "run", strconv.Itoa(offset))
	var described struct {
		Cluster
		Listeners map[string]string
	}
	text, err := os.ReadFile(filepath.Join(folder, "cluster.json"))
	if err == nil {
		err = json.Unmarshal(text, &described)
	}
	if err != nil {
		return Cluster{}, fmt.Errorf("there is no cluster (%w); run make cluster", err)
	}
	all := slices.Sorted(maps.Keys(described.Listeners))
	if len(servers) == 0 {
		servers = all
	}
	for _, name := range servers {
		address, ok := described.Listeners[name]
		if !ok {
			return Cluster{}, fmt.Errorf("no server %q; there are %v", name, all)
		}
		conn, err := net.DialTimeout("tcp", address, 5*time.Second)
		if err != nil {
			return Cluster{}, fmt.Errorf("%s is down (%w); run make cluster", name, err)
		}
		conn.Close()
	}
	c := described.Cluster
	c.FlinkHome, c.SparkHome = filepath.Join(home, "flink"), filepath.Join(home, "spark")
	c.Flink1Home, c.FlinkConf = filepath.Join(home, "flink1"), filepath.Join(folder, "flink", "conf")
	c.JDBC = filepath.Join(home, "jdbc", "postgresql.jar")
	return c, nil
}

// NodeVariable is where the addresses of [Cluster.Nodes] look for the password.
const NodeVariable = "NODE_PASSWORD"

// Nodes returns PostgresNodes as a table's nodes are given.
func (c Cluster) Nodes() (addresses []string) {
	for _, url := range c.PostgresNodes {
		addresses = append(addresses, strings.Replace(url, ":"+c.Password+"@", ":${"+NodeVariable+"}@", 1))
	}
	return addresses
}

// S3Env returns the variables, each NAME=VALUE, that lead an S3 client to this cluster and nowhere else.
func (c Cluster) S3Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + c.S3, "AWS_ENDPOINT_URL_S3=" + c.S3, "AWS_REGION=" + c.S3Region,
		"AWS_ACCESS_KEY_ID=" + c.User, "AWS_SECRET_ACCESS_KEY=" + c.Password, "AWS_SESSION_TOKEN=", "AWS_PROFILE=",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_EC2_METADATA_DISABLED=true",
	}
}

// SetS3Env puts [Cluster.S3Env] into the test's own environment.
func (c Cluster) SetS3Env(t testing.TB) {
	for _, variable := range c.S3Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// Kill ends a server with SIGKILL, and returns when it is gone. If the test leaves it down, it is started as the test ends.
func Kill(t testing.TB, server string) {
	t.Helper()
	root := repositoryRoot(t)
	t.Cleanup(func() { script(t, root, nil, "start", server) })
	script(t, root, nil, "kill", server)
}

// Start starts a server on the data that it had, unless it runs, and returns when it is ready.
// The registry and the job manager keep theirs in memory, and come back empty.
func Start(t testing.TB, server string) {
	t.Helper()
	script(t, repositoryRoot(t), nil, "start", server)
}

// RestartWith starts servers anew with a variable of cluster.py's, given as NAME=VALUE, and again without it as the test ends.
func RestartWith(t testing.TB, variable string, servers ...string) {
	t.Helper()
	root := repositoryRoot(t)
	restart := func(env ...string) {
		script(t, root, nil, "kill", servers...)
		script(t, root, env, "start", servers...)
	}
	t.Cleanup(func() { restart() })
	restart(variable)
}

func script(t testing.TB, root string, env []string, command string, servers ...string) {
	t.Helper()
	cmd := exec.Command("python3", append([]string{"-B", filepath.Join(root, "integration", "cluster", "cluster.py"), command}, servers...)...)
	cmd.Env = append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", command, servers, err, out)
	}
}

// startDir is the folder of the test's package, noted before a test can leave it.
var startDir, _ = os.Getwd()

func repositoryRoot(t testing.TB) string {
	t.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod above the test's folder")
	return ""
}
