package cost

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/hardware"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/store"
)

// Knowledge is what a store says of costs. It reads and fits only what it is asked about, and
// only once, so it does not see what is added later. One goroutine may use it at a time.
type Knowledge struct {
	store    *store.Store
	here     *Machine
	machines map[string]*Machine // those with a profile
	engines  map[string]*Engine
	fault    error
}

// Open returns what s knows. With a nil store, that is the analytic model of a typical machine.
func Open(s *store.Store) *Knowledge {
	k := &Knowledge{store: s, machines: map[string]*Machine{}, engines: map[string]*Engine{}}
	if s == nil {
		k.here = k.newMachine(hardware.Name(), hardware.Typical(), time.Time{})
		return k
	}
	stored, err := s.Machines()
	k.fail(err)
	for _, m := range stored {
		if profile, err := profileOf(m); !k.fail(err) {
			k.machines[m.ID] = k.newMachine(m.ID, profile, m.At)
		}
	}
	name := hardware.Name()
	if k.here = k.machines[name]; k.here == nil {
		k.here = k.newMachine(name, hardware.Typical(), time.Time{})
	}
	return k
}

// Err returns the first fault in reading the store. From then on, answers are made without it.
func (k *Knowledge) Err() error { return k.fault }

func (k *Knowledge) fail(err error) bool {
	if err != nil && k.fault == nil {
		k.fault = err
	}
	return err != nil
}

// Here returns the machine that this process runs on.
func (k *Knowledge) Here() *Machine { return k.here }

// Calibrated names the machines that have been.
func (k *Knowledge) Calibrated() []string { return slices.Sorted(maps.Keys(k.machines)) }

// Machine returns a kind of machine by its name. The empty name is this one's.
func (k *Knowledge) Machine(name string) (*Machine, error) {
	if name == "" || name == k.here.Name {
		return k.here, nil
	}
	if m := k.machines[name]; m != nil {
		return m, nil
	}
	hint := cmp.Or(diag.Hint(name, k.Calibrated()), "; run weir calibrate and weir model export there, and weir model import here")
	return nil, fmt.Errorf("no calibration of the hardware %q is at hand%s", name, hint)
}

// examples reads some of the store, oldest first.
func (k *Knowledge) examples(filter store.Filter) (all []Example) {
	if k.store == nil || k.fault != nil {
		return nil
	}
	filter.Platform = cmp.Or(filter.Platform, network.Embedded)
	records, err := k.store.Records(filter)
	k.fail(err)
	for _, r := range records {
		if e, err := exampleOf(r); err == nil { // imports are checked, so this is from a later version that knows more
			all = append(all, e)
		}
	}
	return all
}

// Keep adds examples that were measured on this machine to a store.
func Keep(s *store.Store, origin Origin, now time.Time, examples []Example) error {
	records, machine := make([]store.Record, len(examples)), hardware.Name()
	for i, e := range examples {
		if origin == Calibrated { // it stands for its kind, and for no operator of the user's
			e = Example{Work: e.Work, Secs: e.Secs, Platform: e.Platform, Cluster: e.Cluster, EmbeddedSecs: e.EmbeddedSecs}
			e.Subject, e.Lineage, e.Chain = "", "", ""
		}
		records[i] = e.record(machine, origin, now)
	}
	return s.Add(now, records...)
}

// KeepProfile makes p the profile of this machine.
func KeepProfile(s *store.Store, now time.Time, p hardware.Profile) error {
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return s.SaveMachine(store.Machine{ID: hardware.Name(), At: now, Profile: text})
}
