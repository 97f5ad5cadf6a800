package preview

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/text"
)

// isBigEnough reports whether a type has the size asked for, and any memory that huge pages leave to pods.
func (r *Report) isBigEnough(view *evaluation.View, t int) bool {
	resources := lessHugePages(view.Resources(t))
	for name, least := range r.opts.Size {
		if least.Cmp(resources[name]) > 0 {
			return false
		}
	}
	return !hasNoMemory(resources)
}

// markUnknownSizes counts the types that may have the size asked for, but whose capacity the catalog does not give.
func (r *Report) markUnknownSizes(summary *Pool, view *evaluation.View) {
	unknown := 0
	for t := range view.Pool.Types {
		if len(view.Entry(t).Capacity) == 0 && !r.isBigEnough(view, t) && view.AllowsType(t) {
			unknown++
		}
	}
	if unknown > 0 {
		summary.UnknownTypes += unknown
		r.warnf(warnUnknownMatch, "NodePool %q: its cheapest offerings leave out %s whose capacity is unknown",
			view.Pool.Name, text.Count(unknown, "instance type"))
	}
}

// missingResource returns a clause to append to a message, if the size names a resource that no type has.
func (r *Report) missingResource(view *evaluation.View) string {
	known := sets.New[string]()
	for t := range view.Pool.Types {
		for name := range view.Resources(t) {
			known.Insert(string(name))
		}
	}
	for _, asked := range slices.Sorted(maps.Keys(r.opts.Size)) {
		if name := string(asked); !known.Has(name) {
			// Backwards, so that gpu finds nvidia.com/gpu before amd.com/gpu.
			names := sets.List(known)
			slices.Reverse(names)
			return ": no instance type in the catalog has " + name + karpenterrules.NearestKey(name, names)
		}
	}
	return ""
}
