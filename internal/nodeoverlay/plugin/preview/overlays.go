package preview

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/input"
	"github.com/crdsmith/crdsmith/overlay"
)

// Verdict is the ValidationSucceeded condition that a controller would give an overlay.
type Verdict struct {
	Ready         bool     `json:"ready"`
	Reason        string   `json:"reason"`
	Message       string   `json:"message"`
	ConflictsWith []string `json:"conflictsWith"`
}

func verdictOf(result overlay.Result) Verdict {
	return Verdict{
		Ready:         result.State == overlay.Accepted,
		Reason:        result.State.Reason(),
		Message:       result.Message(),
		ConflictsWith: append([]string{}, result.Rivals...),
	}
}

// Overlay is the status that the controller would give an overlay, and what it would do.
type Overlay struct {
	Name string `json:"name"`
	Verdict
	MatchedNodePools     int `json:"matchedNodePools"`
	MatchedInstanceTypes int `json:"matchedInstanceTypes"`
	MatchedOfferings     int `json:"matchedOfferings"`
	// UnknownOfferings counts those that may match too, by a label that the catalog does not know.
	UnknownOfferings int `json:"unknownOfferings,omitempty"`
	// MayConflictWith names the rivals that a ready overlay may have, where the catalog cannot tell.
	MayConflictWith []string `json:"mayConflictWith,omitempty"`
	// Stock is stock Karpenter's verdict, in a report of both.
	Stock *Verdict `json:"stock,omitempty"`
	// PricesWon counts offerings, and ResourcesWon resources of types, once in each pool.
	PricesWon    int `json:"pricesWon"`
	ResourcesWon int `json:"resourcesWon"`
	// MadeAvailable counts the offerings that AWS's provider has no price for, and takes one from this overlay.
	MadeAvailable int          `json:"offeringsMadeAvailable,omitempty"`
	PriceChange   *PriceChange `json:"priceChange,omitempty"`
	Weight        int64        `json:"weight"`
	// Sets maps price, priceAdjustment and capacity[NAME] to the values as written.
	Sets map[string]string `json:"sets,omitempty"`
	// Stacks reports that its price applies on top of the winner's.
	Stacks bool `json:"stacks,omitempty"`
	// Source is file:line:col, and empty for an overlay that is only in the cluster.
	Source string `json:"source,omitempty"`
	// Refused reports that the apiserver would not take the overlay in Source.
	Refused bool `json:"refused,omitempty"`
	// Change and CurrentReason compare with the earlier state, if there is one.
	Change        Change `json:"change,omitempty"`
	CurrentReason string `json:"currentReason,omitempty"`
	// Warnings has a code for each kind of warning about the overlay.
	Warnings []string `json:"warnings,omitempty"`

	// warnings has their messages.
	warnings []string
	// madeFree counts the offerings whose price it takes to 0, and unpricedWins those won that AWS has no price for.
	madeFree, unpricedWins int
	// mayMakeAvailable is like MadeAvailable, for types whose zones the catalog does not know.
	mayMakeAvailable int
}

// RefusedByStock reports that the overlay is ready by our engine, and that stock Karpenter
// would refuse it: its controller for a conflict, or its CRD for an unsigned adjustment.
func (o Overlay) RefusedByStock() bool { return o.Ready && o.Stock != nil && !o.Stock.Ready }

// Failed reports whether the overlay makes the report fail.
func (o Overlay) Failed() bool {
	return !o.Ready && o.Change != Deleted || o.RefusedByStock() || len(o.MayConflictWith) > 0
}

// Change is what applying the files would do to an object.
type Change string

// The changes, in kubectl's words.
const (
	Created    Change = "created"
	Configured Change = "configured"
	Unchanged  Change = "unchanged"
	Deleted    Change = "deleted"
	Refused    Change = "refused"
)

func changeOf(name string, current, proposed input.Objects) Change {
	switch {
	case current[name] == nil:
		return Created
	case proposed[name] == nil:
		return Deleted
	case reflect.DeepEqual(current[name]["spec"], proposed[name]["spec"]):
		return Unchanged
	default:
		return Configured
	}
}

func (r *Report) listOverlays() {
	for _, result := range r.proposed.Results() {
		r.Overlays = append(r.Overlays, newOverlay(r.proposed.Overlays[result.Index], result))
	}
	for _, name := range slices.Sorted(maps.Keys(r.in.Written)) {
		if r.in.Proposed.Overlays[name] == nil {
			refusal := overlay.Result{Name: name, State: overlay.Invalid, Err: r.in.Written[name].Refusal}
			r.Overlays = append(r.Overlays, newOverlay(overlay.Overlay{}, refusal))
		}
	}
	for i, o := range r.Overlays {
		if written, ok := r.in.Written[o.Name]; ok {
			r.Overlays[i].Source = written.Pos.String()
			r.Overlays[i].Refused = written.Refusal != nil
		}
	}
	if r.current != nil {
		r.compareWithCurrent()
	}
	r.byIndex = make([]*Overlay, len(r.proposed.Overlays))
	for rank, result := range r.proposed.Results() {
		r.byIndex[result.Index] = &r.Overlays[rank]
	}
}

func (r *Report) compareWithCurrent() {
	currentReasons := map[string]string{}
	for _, result := range r.current.Results() {
		currentReasons[result.Name] = result.State.Reason()
		if r.in.Proposed.Overlays[result.Name] == nil {
			gone := describeOverlay(result.Name, r.current.Overlays[result.Index])
			gone.Verdict = Verdict{Message: "deleted", ConflictsWith: []string{}}
			r.Overlays = append(r.Overlays, gone)
		}
	}
	for i := range r.Overlays {
		o := &r.Overlays[i]
		o.CurrentReason = currentReasons[o.Name]
		o.Change = changeOf(o.Name, r.in.Current.Overlays, r.in.Proposed.Overlays)
		if o.Refused {
			o.Change = Refused
		}
	}
}

func newOverlay(source overlay.Overlay, result overlay.Result) Overlay {
	o := describeOverlay(result.Name, source)
	o.Verdict = verdictOf(result)
	if m := result.Matched; m != nil {
		o.MatchedNodePools = m.Pools
		o.MatchedInstanceTypes = m.Types
		o.MatchedOfferings = m.Offerings
	}
	return o
}

func describeOverlay(name string, source overlay.Overlay) Overlay {
	o := Overlay{Name: name, Weight: source.Weight, Sets: map[string]string{}}
	for _, s := range source.Settings {
		field := s.Field
		if s.Slot.Key != "" {
			field = s.Slot.String()
		}
		o.Sets[field] = s.Text
		o.Stacks = o.Stacks || s.Stacks
	}
	return o
}

// compareWithStock warns where the two engines differ, and in a report of both adds stock Karpenter's verdicts.
func (r *Report) compareWithStock() {
	if r.opts.Engine == Crdsmith {
		return
	}
	answer, departures := r.proposed.CompareWithStock()
	byName := map[string]*Overlay{}
	for _, result := range answer.Results() {
		o := r.byIndex[result.Index]
		byName[o.Name] = o
		if r.opts.Engine == Both {
			o.Stock = new(verdictOf(result))
		}
	}
	for _, d := range departures {
		r.warnAbout(byName[d.Overlay], warnDeparture+strconv.Itoa(d.Number), "%s (departure %d)", d.Message, d.Number)
	}
}
