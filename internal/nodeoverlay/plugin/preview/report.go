// Package preview works out what overlays would do, with the controller's own
// engine. It returns plain data, whose JSON names are part of the plugin's contract.
package preview

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/catalogindex"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/input"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
)

// Report is one preview. Offerings are not held in it, but computed as they are read.
type Report struct {
	// Overlays are in order of precedence, and then those that the apiserver would refuse.
	Overlays []Overlay
	// Pools is empty without a catalog.
	Pools []Pool
	// Changes is nil unless files were laid over a cluster, and without a catalog.
	Changes          *Changes
	Warnings, Errors []string

	index             *catalogindex.Index
	proposed, current *evaluation
	shown             []overlay.Pool
}

// Overlay is the status that the controller would give an overlay, and what it would do.
type Overlay struct {
	Name  string `json:"name"`
	Ready bool   `json:"ready"`
	// Reason and Message are those of the ValidationSucceeded condition.
	Reason               string   `json:"reason"`
	Message              string   `json:"message"`
	ConflictsWith        []string `json:"conflictsWith"`
	MatchedNodePools     int      `json:"matchedNodePools"`
	MatchedInstanceTypes int      `json:"matchedInstanceTypes"`
	MatchedOfferings     int      `json:"matchedOfferings"`
	// PricesWon counts offerings, and ResourcesWon resources of types, once in each pool.
	PricesWon    int          `json:"pricesWon"`
	ResourcesWon int          `json:"resourcesWon"`
	PriceChange  *PriceChange `json:"priceChange,omitempty"`
	Weight       int64        `json:"weight"`
	// Sets maps price, priceAdjustment and capacity[NAME] to the values as written.
	Sets map[string]string `json:"sets,omitempty"`
	// Source is file:line:col, and empty for an overlay that is only in the cluster.
	Source string `json:"source,omitempty"`
	// Refused reports that the apiserver would not take the overlay in Source.
	Refused bool `json:"refused,omitempty"`
	// Change and CurrentReason compare with the cluster, where files were laid over one.
	Change        Change `json:"change,omitempty"`
	CurrentReason string `json:"currentReason,omitempty"`
	// Warnings has a code for each kind of warning about the overlay.
	Warnings []string `json:"warnings,omitempty"`

	zeroed int
}

// Change is what applying the files would do to an object.
type Change string

// The changes, in kubectl's words.
const (
	Created    Change = "created"
	Configured Change = "configured"
	Unchanged  Change = "unchanged"
	Refused    Change = "refused"
)

// Options say how to evaluate.
type Options struct {
	Rules overlay.Rules
	// Catalog may be nil.
	Catalog *catalogindex.Index
	// Pool, if set, limits the offerings that are reported. Status always covers every pool.
	Pool string
}

// New evaluates in.
func New(in *input.Input, opts Options) (*Report, error) {
	index, pool := opts.Catalog, opts.Pool
	if names := in.Proposed.Pools.Names(); pool != "" && len(names) > 0 && !slices.Contains(names, pool) {
		return nil, fmt.Errorf("no NodePool %q among %s%s", pool, text.Abridge(names, 10), text.DidYouMean(pool, names))
	}
	r := &Report{index: index, proposed: evaluate(in.Proposed, opts), Warnings: slices.Clone(in.Warnings)}
	if in.Current != nil {
		r.current = evaluate(*in.Current, opts)
	}
	for _, p := range r.proposed.input.Pools {
		if pool == "" || p.Name == pool {
			r.shown = append(r.shown, p)
		}
	}
	for _, err := range in.Errors {
		r.Errors = append(r.Errors, err.Error())
	}
	r.Errors = append(r.Errors, r.proposed.faults...)

	r.listOverlays(in)
	if index != nil {
		r.tally(in)
	}
	r.warn()
	return r, nil
}

// HasCatalog reports whether matches and prices are known.
func (r *Report) HasCatalog() bool { return r.index != nil }

// Failed reports whether some object is invalid or in conflict.
func (r *Report) Failed() bool {
	return len(r.Errors) > 0 || slices.ContainsFunc(r.Overlays, func(o Overlay) bool { return !o.Ready })
}

func (r *Report) listOverlays(in *input.Input) {
	for _, result := range r.proposed.snapshot.Results() {
		r.Overlays = append(r.Overlays, newOverlay(r.proposed.input.Overlays[result.Index], result))
	}
	for _, name := range slices.Sorted(maps.Keys(in.Written)) {
		if in.Proposed.Overlays[name] == nil {
			r.Overlays = append(r.Overlays, newOverlay(overlay.Overlay{}, overlay.Result{Name: name, State: overlay.Invalid, Err: in.Written[name].Refusal}))
		}
	}
	currentReasons := map[string]string{}
	if r.current != nil {
		for _, result := range r.current.snapshot.Results() {
			currentReasons[result.Name] = result.State.Reason()
		}
	}
	for i := range r.Overlays {
		o := &r.Overlays[i]
		if written, ok := in.Written[o.Name]; ok {
			o.Source, o.Refused = written.Pos.String(), written.Refusal != nil
		}
		if in.Current != nil {
			o.Change, o.CurrentReason = changeOf(o.Name, in.Current.Overlays, in.Proposed.Overlays), currentReasons[o.Name]
			if o.Refused {
				o.Change = Refused
			}
		}
	}
}

func newOverlay(source overlay.Overlay, result overlay.Result) Overlay {
	o := Overlay{
		Name:          result.Name,
		Ready:         result.State == overlay.Accepted,
		Reason:        result.State.Reason(),
		Message:       result.Message(),
		ConflictsWith: append([]string{}, result.Rivals...),
		Weight:        source.Weight,
		Sets:          map[string]string{},
	}
	if m := result.Matched; m != nil {
		o.MatchedNodePools, o.MatchedInstanceTypes, o.MatchedOfferings = m.Pools, m.Types, m.Offerings
	}
	for _, s := range source.Settings {
		name := s.Field
		if s.Slot.Key != "" {
			name = s.Slot.String()
		}
		o.Sets[name] = s.Text
	}
	return o
}

func changeOf(name string, current, proposed input.Objects) Change {
	switch {
	case current[name] == nil:
		return Created
	case reflect.DeepEqual(current[name]["spec"], proposed[name]["spec"]):
		return Unchanged
	default:
		return Configured
	}
}
