//go:build integration

// Package kube tests the StatefulSet provider and its manifests against a real API server and controller manager.
package kube

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const install = `import install
for package in "etcd=3.4.16", "kubernetes-server=1.34.3", "kubernetes-client=1.34.3":
    install.conda(package)
print(install.HOME)`

// A plane is a control plane on loopback. It has no scheduler and no kubelet, so its pods never run.
type plane struct{ dir, server, admin string }

// startPlane also leaves kubectl on PATH, with no configuration but what the test gives it.
func startPlane(t *testing.T) plane {
	installer := exec.Command("python3", "-B", "-c", install)
	installer.Dir, installer.Stderr = "../cluster", os.Stderr
	out, err := installer.Output()
	if err != nil {
		t.Fatalf("installing Kubernetes: %v", err)
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	home := lines[len(lines)-1]

	p := plane{dir: t.TempDir()}
	t.Setenv("PATH", filepath.Join(home, "kubernetes-client/bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("KUBECONFIG", p.write(t, "nobody", ""))
	t.Setenv("KUBECACHEDIR", filepath.Join(p.dir, "cache"))
	t.Setenv("KUBERC", "off")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")

	ports := freePorts(t, 3)
	etcd, peer := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	p.start(t, filepath.Join(home, "etcd/bin/etcd"), "--data-dir=etcd-data", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	token, key := rand.Text(), p.write(t, "accounts.key", signingKey(t))
	p.server = "https://127.0.0.1:" + ports[2]
	p.admin = p.login(t, "admin", token, "default")
	p.start(t, filepath.Join(home, "kubernetes-server/bin/kube-apiserver"), "--etcd-servers="+etcd,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+ports[2], "--endpoint-reconciler-type=none",
		"--cert-dir=.", "--service-cluster-ip-range=10.0.0.0/24", "--authorization-mode=RBAC", "--anonymous-auth=false",
		"--token-auth-file="+p.write(t, "tokens", token+",admin,admin,system:masters\n"),
		"--service-account-issuer="+p.server, "--service-account-key-file="+key, "--service-account-signing-key-file="+key)
	eventually(t, "the API server is ready", func() bool {
		_, err := p.try("get", "--raw=/readyz")
		return err == nil
	})
	p.start(t, filepath.Join(home, "kubernetes-server/bin/kube-controller-manager"), "--kubeconfig="+p.admin, "--secure-port=0", "--leader-elect=false",
		"--controllers=statefulset,serviceaccount,garbagecollector,pvc-protection,resourcequota")
	return p
}

func (p plane) start(t *testing.T, program string, args ...string) {
	log, err := os.Create(filepath.Join(p.dir, filepath.Base(program)+".log"))
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.Env = p.dir, log, log, []string{}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait()
		log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s ends:\n%s", log.Name(), text[max(0, len(text)-1500):])
		}
	})
}

// login writes a kubeconfig that knows only this plane.
func (p plane) login(t *testing.T, name, token, namespace string) string {
	return p.write(t, name+".kubeconfig", fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: %q, certificate-authority: apiserver.crt}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: %q}}]
`, p.server, token, namespace))
}

// try runs kubectl as the administrator.
func (p plane) try(args ...string) (string, error) {
	out, err := exec.Command("kubectl", append([]string{"--kubeconfig=" + p.admin}, args...)...).CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (p plane) write(t *testing.T, name, text string) string {
	path := filepath.Join(p.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func signingKey(t *testing.T) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
}

func freePorts(t *testing.T, n int) (ports []string) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
