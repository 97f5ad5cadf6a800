// Package preview works out what overlays would do, with the controller's own
// engine. It returns plain data, whose JSON names are part of the plugin's contract.
package preview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/crdsmith/crdsmith/apis/karpenter/v1"
	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/catalogindex"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/input"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/tolerant"
)

// Engine is whose verdict a report gives.
type Engine string

// The engines, named as --engine names them.
const (
	// Both gives crdsmith's verdict, with stock Karpenter's beside it.
	Both     Engine = ""
	Stock    Engine = "stock"
	Crdsmith Engine = "crdsmith"
)

// Options say how to evaluate.
type Options struct {
	// Rules gain those of the catalog's provider.
	Rules overlay.Rules
	// Catalog may be nil.
	Catalog *catalogindex.Index
	// Pool, if set, limits the offerings that are reported. Status always covers every pool.
	Pool   string
	Engine Engine
	// Size is the least capacity that a pool's cheapest offerings must have.
	Size corev1.ResourceList
	// Ignored has the codes of the warnings to leave out.
	Ignored []string
	// Strict makes a warning fail the report.
	Strict bool
}

// Report is one preview. Offerings are not held in it, but computed as they are read.
type Report struct {
	// Overlays are in order of precedence, then those that the apiserver would refuse, then the deleted ones.
	Overlays []Overlay
	// Pools is empty without a catalog.
	Pools []Pool
	// Changes is nil without a catalog, and unless there is an earlier state to compare with.
	Changes          *Changes
	Warnings, Errors []string

	opts Options
	in   *input.Input
	// current is nil unless there is an earlier state.
	proposed, current *evaluation.Evaluation
	// possible is proposed with every unknown label matching. It is nil if nothing selects on one.
	possible *evaluation.Evaluation
	// byIndex has the entry of Overlays for each of proposed's overlays.
	byIndex []*Overlay
	shown   []overlay.Pool
}

// New evaluates in.
func New(in *input.Input, opts Options) (*Report, error) {
	names := in.Proposed.Pools.Names()
	if opts.Pool != "" && len(names) > 0 && !slices.Contains(names, opts.Pool) {
		return nil, fmt.Errorf("no NodePool %q among %s%s",
			opts.Pool, text.Abridge(names, 10), text.DidYouMean(opts.Pool, names))
	}
	if opts.Catalog != nil {
		opts.Rules = opts.Catalog.Rules(opts.Rules)
	}
	r := &Report{opts: opts, in: in}
	for _, err := range in.Errors {
		r.Errors = append(r.Errors, err.Error())
	}
	setup, faults := r.setupOf(in.Proposed)
	r.Errors = append(r.Errors, faults...)
	r.proposed = evaluation.New(setup)
	if in.Current != nil {
		setup, _ := r.setupOf(*in.Current)
		r.current = evaluation.New(setup)
	}
	for _, pool := range r.proposed.Pools {
		if r.isShown(pool) {
			r.shown = append(r.shown, pool)
		}
	}

	r.listOverlays()
	if r.HasCatalog() {
		r.findUnknowns()
		r.tally()
	}
	r.warn()
	return r, nil
}

func (r *Report) isShown(pool overlay.Pool) bool {
	return r.opts.Pool == "" || pool.Name == r.opts.Pool
}

// setupOf converts a state, and assumes a pool if it has none. The faults name the pools that cannot work.
func (r *Report) setupOf(state input.State) (s evaluation.Setup, faults []string) {
	s = evaluation.Setup{Rules: r.opts.Rules, Catalog: r.opts.Catalog, Stock: r.opts.Engine == Stock}
	for _, name := range state.Overlays.Names() {
		object, err := decode[v1alpha1.NodeOverlay](state.Overlays[name])
		if err != nil {
			s.Overlays = append(s.Overlays, overlay.Overlay{Name: name, Err: err})
			s.Effects = append(s.Effects, nodeoverlay.Effects{})
			continue
		}
		s.Add(object)
	}
	for _, name := range state.Pools.Names() {
		object, err := decode[v1.NodePool](state.Pools[name])
		if err != nil {
			faults = append(faults,
				fmt.Sprintf("NodePool %q is stored but cannot be read, and is left out: %v", name, err))
			continue
		}
		pool := nodeoverlay.AdaptPool(object)
		s.Pools = append(s.Pools, pool)
		faults = append(faults, r.providerFaults(pool)...)
	}
	// Without a catalog, a made-up pool would only keep apart the overlays that select on a real one.
	if len(state.Pools) == 0 && r.HasCatalog() {
		s.Pools = []overlay.Pool{{Name: cmp.Or(r.opts.Pool, "default")}}
	}
	return s, faults
}

// providerFaults says why the catalog's provider would refuse a pool.
func (r *Report) providerFaults(pool overlay.Pool) []string {
	if !r.onAWS() {
		return nil
	}
	keys := slices.Sorted(maps.Keys(pool.Labels))
	for _, requirement := range pool.Requirements {
		keys = append(keys, requirement.Key)
	}
	var faults []string
	for _, key := range keys {
		if err := r.opts.Catalog.AWS.CheckPoolLabel(key); err != nil {
			faults = append(faults, fmt.Sprintf("NodePool %q: %v", pool.Name, err))
		}
	}
	return faults
}

// decode leaves out the status, which the controller does not hold against an object either.
func decode[T any](object request.Object) (*T, error) {
	object = maps.Clone(object)
	delete(object, "status")
	return tolerant.Decode[T](&unstructured.Unstructured{Object: object})
}

// HasCatalog reports whether matches and prices are known.
func (r *Report) HasCatalog() bool { return r.opts.Catalog != nil }

func (r *Report) onAWS() bool { return r.HasCatalog() && r.opts.Catalog.AWS != nil }

func (r *Report) poolIsAssumed() bool { return len(r.in.Proposed.Pools) == 0 }

// ComparesFiles reports whether the earlier state is that of other files, and not the cluster's.
func (r *Report) ComparesFiles() bool { return r.in.CurrentIsFiles }

// Size returns the least capacity that was asked of the cheapest offerings.
func (r *Report) Size() corev1.ResourceList { return r.opts.Size }

// Evaluation returns the evaluation of the proposed state.
func (r *Report) Evaluation() *evaluation.Evaluation { return r.proposed }

// Failed reports whether some object is invalid or in conflict, or may be. Under Strict, a warning fails too.
func (r *Report) Failed() bool {
	strictly := r.opts.Strict && len(r.Warnings) > 0
	return strictly || len(r.Errors) > 0 || slices.ContainsFunc(r.Overlays, Overlay.Failed)
}
