package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/table/hot"
)

const (
	podMark = "{pod}"
	// tableAnnotation names the one table that a StatefulSet serves. Scaling down deletes a volume, so it must hold no other's rows.
	tableAnnotation = "weir/table"
)

// StatefulSet returns a provider that scales the StatefulSet [NAMESPACE/]NAME by kubectl. Its nodes are named after
// their pods, and are at address with the pod's name for {pod}. It contacts nothing yet.
func StatefulSet(name, address string) (Provider, error) {
	s := &statefulSet{name: name, address: address}
	namespace, within, qualified := strings.Cut(name, "/")
	if qualified {
		s.namespace, s.name = namespace, within
	}
	if !spelled(s.name, lowerOrDigit, "-") || qualified && !spelled(namespace, lowerOrDigit, "-") {
		return nil, diag.Errorf(diag.Pos{}, "%q does not name a StatefulSet; write NAME or NAMESPACE/NAME, in lower-case letters, digits and hyphens", name)
	}
	if !strings.Contains(address, podMark) || strings.Contains(address, "$"+podMark) {
		return nil, diag.Errorf(diag.Pos{}, "the address of a StatefulSet's nodes needs {pod} for the pod's name, as in postgres://USER:${VARIABLE}@{pod}.SERVICE:5432/DATABASE")
	}
	if err := hot.Postgres(s.node(0).Address).Check(); err != nil {
		return nil, err
	}
	return s, nil
}

type statefulSet struct{ namespace, name, address string }

// A set is what matters here of a StatefulSet.
type set struct {
	Metadata struct {
		UID         string
		Generation  int64
		Annotations map[string]string
	}
	Spec struct {
		Replicas int
		Ordinals struct{ Start int }

		VolumeClaimTemplates []struct{ Metadata struct{ Name string } }
	}
	Status struct{ ObservedGeneration int64 }
}

// end is the ordinal after that of the last pod.
func (s set) end() int { return s.Spec.Ordinals.Start + s.Spec.Replicas }

func (s *statefulSet) Acquire(ctx context.Context, table string, have []Node) (Node, error) {
	var wanted int
	err := s.resize(ctx, table, func(now set) (int, error) {
		for wanted = now.Spec.Ordinals.Start; slices.ContainsFunc(have, s.isAt(wanted)); wanted++ {
			if wanted >= now.end() {
				return 0, s.errorf("it has been scaled down past the pod %s, which the table still has as a node", s.node(wanted).Name)
			}
		}
		if wanted < now.end() {
			return now.end(), nil
		}
		return wanted + 1, s.await(ctx, table, wanted, s.leftOver)
	})
	if err == nil {
		err = s.await(ctx, table, wanted, s.unready)
	}
	if err != nil {
		return Node{}, err
	}
	return s.node(wanted), nil
}

// Releasable also names pods that have gone, so that a release which was killed can be finished.
func (s *statefulSet) Releasable(ctx context.Context, table string, have []Node) (free []string, err error) {
	now, err := s.read(ctx, table)
	if err != nil {
		return nil, err
	}
	for _, n := range have {
		if ordinal, is := s.ordinal(n); is && ordinal >= now.end()-1 {
			// A pod that the table also has under another name would take that node's rows with it.
			if !slices.ContainsFunc(have, func(other Node) bool { return other != n && s.isAt(ordinal)(other) }) {
				free = append(free, n.Name)
			}
		}
	}
	return free, nil
}

func (s *statefulSet) Release(ctx context.Context, table string, node Node) error {
	ordinal, is := s.ordinal(node)
	if !is {
		return s.errorf("the node %s is not one of its pods", node.Name)
	}
	return s.resize(ctx, table, func(now set) (int, error) {
		switch {
		case ordinal >= now.end(), ordinal < now.Spec.Ordinals.Start:
			return now.end(), nil
		case ordinal < now.end()-1:
			return 0, s.errorf("only its last pod can go, which is %s and not %s", s.node(now.end()-1).Name, node.Name)
		}
		return ordinal, nil
	})
}

func (s *statefulSet) node(ordinal int) Node {
	pod := s.name + "-" + strconv.Itoa(ordinal)
	return Node{Name: pod, Address: strings.ReplaceAll(s.address, podMark, pod)}
}

// ordinal returns that of the pod which a node is named after, if any.
func (s *statefulSet) ordinal(n Node) (ordinal int, is bool) {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(n.Name, s.name+"-"))
	return ordinal, err == nil && ordinal >= 0 && s.node(ordinal).Name == n.Name
}

// isAt tells whether a node is a pod. One that the user added, such as the router, may have any name and a longer or shorter domain.
func (s *statefulSet) isAt(ordinal int) func(Node) bool {
	pod := s.node(ordinal)
	return func(n Node) bool {
		_, host, _ := strings.Cut(n.Address, "://")
		label := host[strings.LastIndexByte(host, '@')+1:] + "."
		label = label[:strings.IndexAny(label, ".:/?")]
		return n.Name == pod.Name || n.Address == pod.Address || strings.EqualFold(label, pod.Name)
	}
}

// resize moves the set's end to where decide says, on condition that its size is still what decide saw. If not, it asks again.
func (s *statefulSet) resize(ctx context.Context, table string, decide func(set) (end int, err error)) error {
	var failure error
	for seen := -1; ; {
		now, err := s.read(ctx, table)
		if err != nil || now.Spec.Replicas == seen {
			return cmp.Or(failure, err)
		}
		end, err := decide(now)
		if err != nil || end == now.end() {
			return err
		}
		seen = now.Spec.Replicas
		failure = s.kubectl(ctx, nil, "scale", "statefulset/"+s.name,
			"--current-replicas="+strconv.Itoa(seen), "--replicas="+strconv.Itoa(end-now.Spec.Ordinals.Start))
		if failure == nil {
			return nil
		}
	}
}

func (s *statefulSet) read(ctx context.Context, table string) (now set, err error) {
	if err := s.kubectl(ctx, &now, "get", "statefulset/"+s.name); err != nil {
		return now, err
	}
	switch owner := now.Metadata.Annotations[tableAnnotation]; owner {
	case table:
		return now, nil
	case "":
		return now, s.errorf("it does not say which table it serves; if it holds no other's rows, give it the annotation %s=%s", tableAnnotation, table)
	default:
		return now, s.errorf("it serves the table %q, as its annotation %s says; give each table a StatefulSet of its own", owner, tableAnnotation)
	}
}

// kubectl runs in the user's own context, and decodes any answer into the object unless that is nil.
func (s *statefulSet) kubectl(ctx context.Context, object any, args ...string) error {
	if s.namespace != "" {
		args = append(args, "--namespace="+s.namespace)
	}
	if object != nil {
		args = append(args, "--output=json")
	}
	out, err := run(ctx, questionLimit, "kubectl", args...)
	if err == nil && object != nil && len(out) > 0 {
		err = json.Unmarshal(out, object)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return s.errorf("kubectl %s: %s", args[0], plain(err.Error()))
}

func (s *statefulSet) errorf(format string, args ...any) error {
	return fmt.Errorf("StatefulSet %s: %w", strings.TrimPrefix(s.namespace+"/"+s.name, "/"), fmt.Errorf(format, args...))
}
