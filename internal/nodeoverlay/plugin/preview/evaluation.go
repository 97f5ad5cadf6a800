package preview

import (
	"cmp"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/crdsmith/crdsmith/apis/karpenter/v1"
	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/input"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/tolerant"
)

// evaluation is what the controller would make of one state of the cluster.
type evaluation struct {
	input    overlay.Input
	snapshot *nodeoverlay.Snapshot
	// faults names the stored pools that Go cannot decode.
	faults  []string
	assumed bool
}

// evaluate assumes a pool if the state has none.
func evaluate(state input.State, opts Options) *evaluation {
	e := &evaluation{input: overlay.Input{Rules: opts.Rules, NoCatalog: opts.Catalog == nil}, snapshot: &nodeoverlay.Snapshot{}}
	for _, name := range state.Overlays.Names() {
		var effects nodeoverlay.Effects
		o := overlay.Overlay{Name: name}
		if object, err := decode[v1alpha1.NodeOverlay](state.Overlays[name]); err != nil {
			o.Err = err
		} else {
			o, effects = nodeoverlay.Adapt(object)
		}
		e.input.Overlays, e.snapshot.Effects = append(e.input.Overlays, o), append(e.snapshot.Effects, effects)
	}
	for _, name := range state.Pools.Names() {
		if object, err := decode[v1.NodePool](state.Pools[name]); err != nil {
			e.faults = append(e.faults, fmt.Sprintf("NodePool %q is stored but cannot be read, and is left out: %v", name, err))
		} else {
			e.input.Pools = append(e.input.Pools, nodeoverlay.AdaptPool(object))
		}
	}
	e.assumed = len(state.Pools) == 0
	if e.assumed {
		e.input.Pools = []overlay.Pool{{Name: cmp.Or(opts.Pool, "default")}}
	}
	if opts.Catalog != nil {
		for i := range e.input.Pools {
			e.input.Pools[i].Types = opts.Catalog.Types(e.input.Pools[i].Name)
		}
	}
	judged := e.input
	if e.assumed && judged.NoCatalog {
		judged.Pools = nil // a made-up pool must not keep overlays apart
	}
	e.snapshot.Snapshot = overlay.Evaluate(judged)
	return e
}

// decode leaves out the status, which the controller does not hold against an object either.
func decode[T any](object admit.Object) (*T, error) {
	object = maps.Clone(object)
	delete(object, "status")
	return tolerant.Decode[T](&unstructured.Unstructured{Object: object})
}

// pool returns the evaluation's pool of the same name, or else like itself.
func (e *evaluation) pool(like overlay.Pool) overlay.Pool {
	for _, p := range e.input.Pools {
		if p.Name == like.Name {
			return p
		}
	}
	return like
}
