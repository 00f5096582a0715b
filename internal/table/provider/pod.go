package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/retry"
)

const firstLook, slowestLook = 100 * time.Millisecond, 2 * time.Second

var errScaledDown = errors.New("scaled down")

// An obstacle says what stands in the way of a pod, or nothing.
type obstacle func(ctx context.Context, now set, ordinal int) (string, error)

// await returns once an obstacle has gone. If it gives up, a pod that was asked for still is, and the next Acquire waits for it again.
func (s *statefulSet) await(ctx context.Context, table string, ordinal int, look obstacle) error {
	limited, cancel := context.WithTimeout(ctx, changeLimit)
	defer cancel()
	name, why := s.node(ordinal).Name, "it has not been seen"
	for range retry.Backoff(firstLook, slowestLook).Tries(limited) {
		now, err := s.read(limited, table)
		found := "the StatefulSet's controller has not acted" // it may be about to delete a pod of this name that was given back
		if err == nil && now.Status.ObservedGeneration >= now.Metadata.Generation {
			found, err = look(limited, now, ordinal)
		}
		switch {
		case err == nil && found == "":
			return nil
		case err == nil:
			why = found
		case errors.Is(err, errScaledDown):
			return s.errorf("it was scaled down while the pod %s was starting", name)
		case isForbidden(err):
			return err
		case limited.Err() == nil: // the API server may be back soon
			why = err.Error()
		}
	}
	return s.errorf("the pod %s is not ready: %s: %w", name, plain(why), cmp.Or(ctx.Err(), fmt.Errorf("gave up after %v", changeLimit)))
}

func isForbidden(err error) bool { return strings.Contains(err.Error(), "(Forbidden)") }

// leftOver is the obstacle to asking for a pod. The controller does not make one whose claim is bound to go with an
// earlier pod, and since it does not watch claims, it does not try again once that has gone.
func (s *statefulSet) leftOver(ctx context.Context, now set, ordinal int) (string, error) {
	name := s.node(ordinal).Name
	var p pod
	if err := s.kubectl(ctx, &p, "get", "pod/"+name, "--ignore-not-found"); err != nil {
		return "", err
	}
	if p.Metadata.DeletionTimestamp != "" {
		return p.obstacle(), nil
	}
	for _, template := range now.Spec.VolumeClaimTemplates {
		var c claim
		name := template.Metadata.Name + "-" + name
		if err := s.kubectl(ctx, &c, "get", "persistentvolumeclaim/"+name, "--ignore-not-found"); err != nil {
			return "", err
		}
		if c.isGoing() {
			return "the earlier volume " + name + " is still being deleted", nil
		}
	}
	return "", nil
}

// A claim is what matters here of a PersistentVolumeClaim.
type claim struct {
	Metadata struct {
		DeletionTimestamp string
		OwnerReferences   []owner
	}
}

type owner struct{ Kind string }

func (c claim) isGoing() bool {
	return c.Metadata.DeletionTimestamp != "" || slices.Contains(c.Metadata.OwnerReferences, owner{"Pod"})
}

// unready is the obstacle to using a pod that has been asked for.
func (s *statefulSet) unready(ctx context.Context, now set, ordinal int) (string, error) {
	if ordinal >= now.end() {
		return "", errScaledDown
	}
	name := s.node(ordinal).Name
	var p *pod
	if err := s.kubectl(ctx, &p, "get", "pod/"+name, "--ignore-not-found"); err != nil {
		return "", err
	}
	if p != nil {
		return p.obstacle(), nil
	}
	var events struct{ Items []struct{ Message string } }
	selector := "--field-selector=reason=FailedCreate,involvedObject.uid=" + now.Metadata.UID
	if err := s.kubectl(ctx, &events, "get", "events", selector); err != nil && !isForbidden(err) {
		return "", err
	}
	for _, event := range slices.Backward(events.Items) {
		if strings.Contains(event.Message, " "+name+" ") {
			return event.Message, nil
		}
	}
	return "it has not been made", nil
}

// A pod is what matters here of one.
type pod struct {
	Metadata struct{ DeletionTimestamp string }
	Status   struct {
		Phase             string
		Conditions        []struct{ Type, Status, Message string }
		ContainerStatuses []struct {
			State struct {
				Waiting struct{ Reason, Message string }
			}
		}
	}
}

func (p *pod) obstacle() string {
	if p.Metadata.DeletionTimestamp != "" {
		return "an earlier pod of that name is still ending"
	}
	why := "it is " + cmp.Or(p.Status.Phase, "Pending")
	for _, c := range p.Status.Conditions {
		if c.Type == "Ready" && c.Status == "True" {
			return ""
		}
		if c.Status == "False" {
			why = cmp.Or(c.Message, why)
		}
	}
	for _, c := range p.Status.ContainerStatuses {
		why = cmp.Or(c.State.Waiting.Message, c.State.Waiting.Reason, why)
	}
	return why
}
