package install

import (
	"cmp"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// FitGuards takes the costliest integer guards out of a hardened kind until it is within the cost budget
// of each release from r on, so that they never keep a CRD from installing. The rule poison reports each.
func FitGuards(kind *model.Kind, r release.Release) {
	type guard struct {
		node *model.Node
		cost float64
	}
	var guards []guard
	room := float64(validation.StaticEstimatedCRDCostLimit)
	for _, c := range compileAll(kind.Root, r) {
		var cost float64
		for _, later := range pricingReleases(r) {
			cost = max(cost, c.price(later).total())
		}
		// A node's guard comes after its other rules.
		if c.index == len(c.node.Schema.XValidations) {
			guards = append(guards, guard{c.node, cost})
		} else {
			room -= cost
		}
	}
	if room < 0 {
		return // The author's own rules are over the budget, and that is the fault to report.
	}

	slices.SortStableFunc(guards, func(a, b guard) int { return cmp.Compare(a.cost, b.cost) })
	allFit := true
	for _, c := range guards {
		if c.cost <= min(room, validation.StaticEstimatedCostLimit) {
			room -= c.cost
			continue
		}
		c.node.Guards.Integers = nil
		c.node.Guards.NoRoom = true
		allFit = false
	}
	if !allFit {
		kind.Entry.Schema.OpenAPIV3Schema = kind.Root.GuardedSchema()
	}
}
