//go:build integration

package kube

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/table/provider"
)

const (
	manifests = "../../deploy/kubernetes"
	address   = "postgres://weir:${WEIR_NODES_PASSWORD}@{pod}.weir-nodes:5432/weir"
)

// router is the first pod, under another name and a longer domain than the provider would give it.
var router = provider.Node{Name: "router", Address: "postgres://weir:${WEIR_NODES_PASSWORD}@weir-nodes-0.weir-nodes.ships.svc/weir"}

func node(ordinal int) provider.Node {
	pod := fmt.Sprint("weir-nodes-", ordinal)
	return provider.Node{Name: pod, Address: strings.ReplaceAll(address, "{pod}", pod)}
}

func TestStatefulSet(t *testing.T) {
	t.Setenv("WEIR_NODES_PASSWORD", "unused")
	p := startPlane(t)
	for name, test := range map[string]func(*testing.T, site){
		"grow-and-shrink": growAndShrink, "rival": rival, "spare": spare, "refusals": refusals, "rights": rights, "table": wholeTable,
	} {
		t.Run(name, func(t *testing.T) { test(t, deploy(t, p, name)) })
	}
}

// A site is a namespace with the manifests applied, and a provider that acts as their ServiceAccount.
type site struct {
	provider.Provider
	t         *testing.T
	plane     plane
	namespace string
}

func deploy(t *testing.T, p plane, namespace string) site {
	s := site{t: t, plane: p, namespace: namespace}
	s.admin("create", "namespace", namespace)
	s.admin("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
	s.admin("create", "secret", "generic", "weir-nodes", "--from-literal=password=unused")
	s.admin("apply", "--validate=strict", "--warnings-as-errors", "--filename="+manifests)
	s.admin("annotate", "statefulset", "weir-nodes", "weir/table=ais")
	t.Setenv("KUBECONFIG", p.login(t, namespace, s.admin("create", "token", "weir"), "default"))
	var err error
	if s.Provider, err = provider.StatefulSet(namespace+"/weir-nodes", address); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s site) admin(args ...string) string {
	s.t.Helper()
	out, err := s.plane.try(append(args, "--namespace="+s.namespace)...)
	if err != nil {
		s.t.Fatalf("kubectl %v: %v\n%s", args, err, out)
	}
	return out
}

func (s site) has(object string) bool { return s.admin("get", object, "--ignore-not-found") != "" }

func (s site) wantReplicas(want int) {
	s.t.Helper()
	if got := s.admin("get", "statefulset/weir-nodes", "--output=jsonpath={.spec.replicas}"); got != fmt.Sprint(want) {
		s.t.Fatalf("%s replicas, want %d", got, want)
	}
}

// report plays the kubelet, once the controller has made the pod.
func (s site) report(n provider.Node, status string) {
	s.t.Helper()
	eventually(s.t, n.Name+" is made", func() bool { return s.has("pod/" + n.Name) })
	s.admin("patch", "pod", n.Name, "--subresource=status", "--type=merge", `--patch={"status":`+status+"}")
}

const ready = `{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}`

// acquire asks for a node, does what the cluster would meanwhile, and expects that node.
func (s site) acquire(have []provider.Node, want provider.Node, meanwhile func()) {
	s.t.Helper()
	var got provider.Node
	done := make(chan error, 1)
	go func() {
		var err error
		got, err = s.Acquire(s.t.Context(), "ais", have)
		done <- err
	}()
	meanwhile()
	if err := <-done; err != nil || got != want {
		s.t.Fatalf("acquired %v, %v; want %v", got, err, want)
	}
}

// wantWaiting expects Acquire to be waiting for this reason when its caller gives up. A slow machine gets longer.
func (s site) wantWaiting(have []provider.Node, reason string) {
	s.t.Helper()
	for patience := time.Second; ; patience *= 2 {
		ctx, cancel := context.WithTimeout(s.t.Context(), patience)
		got, err := s.Acquire(ctx, "ais", have)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || patience > time.Minute {
			s.t.Fatalf("acquired %v, %v; want to wait because %s", got, err, reason)
		}
		if strings.Contains(err.Error(), reason) {
			return
		}
	}
}

func (s site) wantReleasable(have []provider.Node, want ...string) {
	s.t.Helper()
	if got, err := s.Releasable(s.t.Context(), "ais", have); err != nil || !slices.Equal(got, want) {
		s.t.Fatalf("releasable: %v, %v; want %v", got, err, want)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func growAndShrink(t *testing.T, s site) {
	have := []provider.Node{router}
	s.wantReleasable(have)
	s.wantWaiting(have, "weir-nodes-1 is not ready: it is Pending")
	s.acquire(have, node(1), func() { s.report(node(1), ready) })
	s.acquire(have, node(1), func() {})
	s.wantReplicas(2)

	have = append(have, node(1))
	s.acquire(have, node(2), func() { s.report(node(2), ready) })
	s.wantReleasable(have)
	have = append(have, node(2))
	s.wantReleasable(have, "weir-nodes-2")
	s.admin("apply", "--filename="+manifests)
	s.wantReplicas(3)

	wantError(t, s.Release(t.Context(), "ais", node(1)), "only its last pod can go, which is weir-nodes-2")
	wantError(t, s.Release(t.Context(), "ais", router), "router is not one of its pods")
	s.admin("patch", "pod", "weir-nodes-2", `--patch={"metadata":{"finalizers":["weir.test/slow"]}}`)
	for range 2 {
		if err := s.Release(t.Context(), "ais", node(2)); err != nil {
			t.Fatal(err)
		}
	}
	s.wantReplicas(2)
	s.wantReleasable(have, "weir-nodes-1", "weir-nodes-2")
	have = have[:2]
	s.wantReleasable(append(have[:2:2], provider.Node{Name: "twin", Address: "postgres://weir-nodes-1/other"}))
	s.wantReleasable(have, "weir-nodes-1")

	// A pod that was given back still says that it is ready while it ends.
	eventually(t, "the pod is ending", func() bool {
		return s.admin("get", "pod/weir-nodes-2", "--output=jsonpath={.metadata.deletionTimestamp}") != ""
	})
	s.wantWaiting(have, "still ending")
	eventually(t, "the claim is the pod's", func() bool {
		return s.admin("get", "pvc/data-weir-nodes-2", "--output=jsonpath={.metadata.ownerReferences[*].kind}") == "Pod"
	})
	s.admin("patch", "pvc", "data-weir-nodes-2", `--patch={"metadata":{"finalizers":["weir.test/slow"]}}`)
	s.admin("patch", "pod", "weir-nodes-2", "--type=merge", `--patch={"metadata":{"finalizers":null}}`)

	// A set that grew now would never make the pod.
	s.wantWaiting(have, "data-weir-nodes-2 is still being deleted")
	s.wantReplicas(2)
	s.acquire(have, node(2), func() {
		s.admin("patch", "pvc", "data-weir-nodes-2", `--patch={"metadata":{"$deleteFromPrimitiveList/finalizers":["weir.test/slow"]}}`)
		s.report(node(2), ready)
	})
	if err := s.Release(t.Context(), "ais", node(2)); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the claim is deleted", func() bool { return !s.has("pvc/data-weir-nodes-2") })
	if !s.has("pvc/data-weir-nodes-1") {
		t.Error("the claim of a node that stays was deleted")
	}
}

// rival has someone else scale the set between the provider's reading it and scaling it.
func rival(t *testing.T, s site) {
	kubectl, err := exec.LookPath("kubectl")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	script := fmt.Sprintf(`#!/bin/sh
if [ "$1" = scale ]; then %[1]q scale statefulset/weir-nodes --namespace=%[2]s --kubeconfig=%[3]q --replicas="$RIVAL"; fi
exec %[1]q "$@"
`, kubectl, s.namespace, s.plane.admin)
	if err := os.WriteFile(filepath.Join(dir, "kubectl"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))

	t.Setenv("RIVAL", "3")
	s.acquire([]provider.Node{router}, node(1), func() { s.report(node(1), ready) })
	s.wantReplicas(3)
	t.Setenv("RIVAL", "4")
	wantError(t, s.Release(t.Context(), "ais", node(2)), "only its last pod can go, which is weir-nodes-3")
	s.wantReplicas(4)
}

// spare has pods that the table does not use, ordinals that start above 0, and the namespace in the kubeconfig.
func spare(t *testing.T, s site) {
	t.Setenv("KUBECONFIG", s.plane.login(t, s.namespace, s.admin("create", "token", "weir"), s.namespace))
	s.Provider, _ = provider.StatefulSet("weir-nodes", address)
	s.admin("patch", "statefulset", "weir-nodes", `--patch={"spec":{"replicas":3,"ordinals":{"start":5}}}`)
	have := []provider.Node{router, node(5), node(7)}
	s.acquire(have, node(6), func() { s.report(node(6), ready) })
	s.wantReplicas(3)
	s.wantReleasable(have, "weir-nodes-7")
	if err := s.Release(t.Context(), "ais", node(7)); err != nil {
		t.Fatal(err)
	}
	s.wantReplicas(2)
	_, err := s.Acquire(t.Context(), "ais", append(have, node(6)))
	wantError(t, err, "scaled down past the pod weir-nodes-7")
}

func refusals(t *testing.T, s site) {
	s.report(node(0), `{"conditions":[{"type":"PodScheduled","status":"False","message":"0/3 nodes are available"}]}`)
	s.wantWaiting(nil, "0/3 nodes are available")

	s.admin("create", "quota", "few", "--hard=pods=1")
	eventually(t, "the quota is counted", func() bool { return s.admin("get", "quota/few", "--output=jsonpath={.status.used.pods}") == "1" })
	s.wantWaiting([]provider.Node{router}, "exceeded quota: few")

	wantError(t, s.Release(t.Context(), "taxis", node(1)), `it serves the table "ais"`)
	s.admin("annotate", "statefulset", "weir-nodes", "weir/table-")
	wantError(t, s.Release(t.Context(), "ais", node(1)), "give it the annotation weir/table=ais")
	s.wantReplicas(2)

	s.admin("delete", "statefulset", "weir-nodes")
	_, err := s.Acquire(t.Context(), "ais", nil)
	wantError(t, err, `"weir-nodes" not found`)
}

func rights(t *testing.T, s site) {
	for _, act := range []string{
		"get secrets", "delete pods", "create pods", "delete pvc", "patch statefulset/weir-nodes", "update statefulset/other --subresource=scale",
	} {
		out, _ := exec.Command("kubectl", append([]string{"auth", "can-i", "--namespace=" + s.namespace}, strings.Fields(act)...)...).Output()
		if string(out) != "no\n" {
			t.Errorf("may Weir %s? %s", act, out)
		}
	}
	s.admin("patch", "role", "weir-nodes", "--type=json", `--patch=[{"op":"remove","path":"/rules/1"}]`)
	eventually(t, "the right is gone", func() bool {
		return exec.Command("kubectl", "auth", "can-i", "--namespace="+s.namespace, "update", "statefulset/weir-nodes", "--subresource=scale").Run() != nil
	})
	_, err := s.Acquire(t.Context(), "ais", []provider.Node{router})
	wantError(t, err, `User "system:serviceaccount:rights:weir" cannot get resource "statefulsets/scale"`)
	s.wantReplicas(1)
}
