package controller

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/crdsmith/crdsmith/overlay"
)

// refusals carries conflicts over a restart. An evaluation leaves out the pools
// that have not listed their types yet, and so cannot see a conflict in them.
// Accepting the overlay meanwhile would apply it in all the other pools.
type refusals struct {
	// presumed has the generation of each overlay that the latest evaluation
	// refused only for an earlier conflict. It is nil before the first.
	presumed map[types.UID]int64
}

// stands reports whether the overlay was in conflict before the start, and nothing has settled that since.
func (r *refusals) stands(object *unstructured.Unstructured) bool {
	if r.presumed != nil {
		generation, ok := r.presumed[object.GetUID()]
		return ok && generation == object.GetGeneration()
	}
	c := verdictOf(storedConditions(object))
	return c != nil && c.ObservedGeneration == object.GetGeneration() && c.Reason == overlay.Conflict.Reason()
}

func (r *refusals) update(latest verdicts) {
	r.presumed = map[types.UID]int64{}
	for _, v := range latest {
		if v.result != nil && v.result.Contest != nil && v.result.Contest.Presumed {
			r.presumed[v.object.GetUID()] = v.object.GetGeneration()
		}
	}
}
