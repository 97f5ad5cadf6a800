package karpenter

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/glue"
)

// currentRules reads Karpenter's own tables, which providers add to.
func currentRules() overlay.Rules {
	rules := overlay.Rules{
		PoolLabel:    karpv1.NodePoolLabelKey,
		Aliases:      maps.Clone(karpv1.NormalizedLabels),
		ValueAliases: maps.Clone(karpv1.NormalizedLabelValues),
		KnownValues:  map[string][]string{},
		CheckLabel:   karpv1.IsRestrictedLabel,
	}
	for key, values := range karpv1.WellKnownValuesForRequirements {
		if karpv1.WellKnownLabels.Has(key) {
			rules.KnownValues[key] = sets.List(values)
		}
	}
	var refused []string
	for _, name := range sets.List(karpv1.WellKnownResources) {
		refused = append(refused, string(name))
	}
	rules.RefusedKeys = map[string][]string{nodeoverlay.CapacityEffect: refused}
	return rules
}

func poolOf(nodePool *karpv1.NodePool) overlay.Pool {
	template := &nodePool.Spec.Template
	requirements := requirementsOf(template.Spec.Requirements)
	return overlay.Pool{Name: nodePool.Name, Labels: template.Labels, Requirements: requirements}
}

func requirementsOf(requirements []karpv1.NodeSelectorRequirementWithMinValues) []overlay.Requirement {
	converted := make([]overlay.Requirement, len(requirements))
	for i, r := range requirements {
		converted[i] = glue.Requirement(r.Key, r.Operator, r.Values)
	}
	return converted
}

func typeOf(table *overlay.LabelTable, it *cloudprovider.InstanceType) *overlay.Type {
	t := &overlay.Type{Name: it.Name, Labels: labelsOf(table, it.Requirements)}
	t.Offerings = make([]overlay.Labels, len(it.Offerings))
	for i, offering := range it.Offerings {
		t.Offerings[i] = labelsOf(table, offering.Requirements)
	}
	return t
}

func labelsOf(table *overlay.LabelTable, requirements scheduling.Requirements) overlay.Labels {
	labels := make(overlay.Labels, 0, len(requirements))
	for key, r := range requirements {
		if isOpen(r) {
			labels = append(labels, &overlay.Label{Key: key, Open: openOf(r)})
		} else {
			labels = append(labels, table.Label(key, r.Values()))
		}
	}
	return table.Set(labels)
}

// openOf returns the conditions of a requirement that does not list its values.
func openOf(r *scheduling.Requirement) []overlay.Requirement {
	open := requirementsOf(scheduling.Requirements{r.Key: r}.NodeSelectorRequirements())
	// Beside a bound, Karpenter leaves the excluded values out.
	excluded := r.Values()
	if len(excluded) > 0 && open[0].Operator != overlay.NotIn {
		slices.Sort(excluded)
		open = append(open, overlay.Requirement{Key: r.Key, Operator: overlay.NotIn, Values: excluded})
	}
	return open
}

// describes reports whether labelsOf would make these labels of the requirements, without making them.
func describes(labels overlay.Labels, requirements scheduling.Requirements) bool {
	if len(labels) != len(requirements) {
		return false
	}
	for _, l := range labels {
		r := requirements[l.Key]
		switch {
		case r == nil:
			return false
		case len(l.Open) > 0:
			if !isOpen(r) || !reflect.DeepEqual(l.Open, openOf(r)) {
				return false
			}
		case r.Len() != len(l.Values):
			return false
		}
		for _, v := range l.Values {
			if !r.Has(v) {
				return false
			}
		}
	}
	return true
}
