package karpenter

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// Catalog lists the types that a provider offers to the pools, as the file that
// `kubectl overlay` and overlay-controller read. A type is limited to some pools
// only if the others lack it or have another variant of it.
//
// The provider must not apply overlays, but may be a [Provider], which is
// unwrapped.
func Catalog(
	ctx context.Context, provider cloudprovider.CloudProvider, pools []karpv1.NodePool,
) (*catalog.File, error) {
	if decorated, ok := provider.(*Provider); ok {
		provider = decorated.CloudProvider
	}
	file := &catalog.File{InstanceTypes: []catalog.InstanceType{}}
	position := map[string]int{} // by an entry's content
	for i := range pools {
		types, err := provider.GetInstanceTypes(ctx, &pools[i])
		if err != nil {
			return nil, fmt.Errorf("listing the types of NodePool %s: %w", pools[i].Name, err)
		}
		for _, it := range types {
			if it.IsPricingOverlayApplied() || it.IsCapacityOverlayApplied() {
				return nil, fmt.Errorf(
					"instance type %s already has overlays; pass the provider without its decorators",
					it.Name)
			}
			entry := catalogEntry(it)
			content, err := json.Marshal(entry)
			if err != nil {
				return nil, fmt.Errorf("instance type %s: %w", it.Name, err)
			}
			at, ok := position[string(content)]
			if !ok {
				at = len(file.InstanceTypes)
				position[string(content)] = at
				file.InstanceTypes = append(file.InstanceTypes, entry)
			}
			file.InstanceTypes[at].NodePools = append(file.InstanceTypes[at].NodePools, pools[i].Name)
		}
	}
	for i := range file.InstanceTypes {
		entry := &file.InstanceTypes[i]
		entry.NodePools = slices.Compact(slices.Sorted(slices.Values(entry.NodePools)))
		if len(entry.NodePools) == len(pools) {
			entry.NodePools = nil
		}
	}
	slices.SortFunc(file.InstanceTypes, func(a, b catalog.InstanceType) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), slices.Compare(a.NodePools, b.NodePools))
	})
	return file, nil
}

func catalogEntry(it *cloudprovider.InstanceType) catalog.InstanceType {
	entry := catalog.InstanceType{Name: it.Name, Capacity: map[string]string{}}
	entry.Labels, entry.OpenLabels = catalogLabels(it.Requirements)
	for name, amount := range it.Capacity {
		entry.Capacity[string(name)] = amount.String()
	}
	type keyed struct {
		key      string
		offering catalog.Offering
	}
	offerings := make([]keyed, len(it.Offerings))
	for i, o := range it.Offerings {
		labels, open := catalogLabels(o.Requirements)
		offering := catalog.Offering{Labels: labels, OpenLabels: open, Price: o.Price, Available: o.Available}
		offerings[i] = keyed{fmt.Sprint(labels, open), offering}
	}
	slices.SortStableFunc(offerings, func(a, b keyed) int { return strings.Compare(a.key, b.key) })
	for _, o := range offerings {
		entry.Offerings = append(entry.Offerings, o.offering)
	}
	return entry
}

// catalogLabels returns the labels that list their values, and the conditions on the others.
func catalogLabels(requirements scheduling.Requirements) (labels catalog.Labels, open []catalog.Requirement) {
	labels = make(catalog.Labels, len(requirements))
	for _, key := range slices.Sorted(maps.Keys(requirements)) {
		r := requirements[key]
		if !isOpen(r) {
			labels[key] = r.Values()
			slices.Sort(labels[key])
			continue
		}
		for _, condition := range openOf(r) {
			open = append(open, catalog.Requirement(condition))
		}
	}
	return labels, open
}
