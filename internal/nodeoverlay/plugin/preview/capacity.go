package preview

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// namedTypes is how many instance types a warning lists.
const namedTypes = 3

// overlayResource is one entry in the capacity of the overlay at an index.
type overlayResource struct {
	overlay int
	name    corev1.ResourceName
}

// wonTypes are the instance types, by name, for which an entry is in force in a pool that can launch them.
type wonTypes struct {
	entries map[string]*catalog.InstanceType
	// withoutMemory are those in which huge pages take all of it.
	withoutMemory sets.Set[string]
}

type capacityWins map[overlayResource]wonTypes

func (wins capacityWins) add(view *evaluation.View) {
	for t := range view.Pool.Types {
		for e := range view.CapacityEntries(t) {
			if !view.AllowsType(t) {
				break
			}
			key, entry := overlayResource{e.Win.Index, e.Key}, view.Entry(t)
			if wins[key].entries == nil {
				wins[key] = wonTypes{map[string]*catalog.InstanceType{}, sets.New[string]()}
			}
			wins[key].entries[entry.Name] = entry
			if isHugePages(e.Key) && hasNoMemory(lessHugePages(view.Resources(t))) {
				wins[key].withoutMemory.Insert(entry.Name)
			}
		}
	}
}

func isHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// lessHugePages returns the resources with huge pages taken off the memory, as Karpenter takes them.
func lessHugePages(resources corev1.ResourceList) corev1.ResourceList {
	if _, known := resources[corev1.ResourceMemory]; !known {
		return resources
	}
	memory := resources.Memory().DeepCopy()
	for name, amount := range resources {
		if isHugePages(name) {
			memory.Sub(amount)
		}
	}
	if memory.Sign() < 0 {
		memory.Set(0)
	}
	resources = maps.Clone(resources)
	resources[corev1.ResourceMemory] = memory
	return resources
}

func hasNoMemory(resources corev1.ResourceList) bool {
	memory, known := resources[corev1.ResourceMemory]
	return known && memory.IsZero()
}

func (r *Report) warnOfCapacity(wins capacityWins) {
	advertised := sets.New[string]()
	for _, entry := range r.opts.Catalog.Entries() {
		for name, amount := range entry.Capacity {
			if amount != "0" {
				advertised.Insert(name)
			}
		}
	}
	for i, o := range r.byIndex {
		capacity := r.proposed.Effects[i].Capacity
		for _, name := range slices.Sorted(maps.Keys(capacity)) {
			won, amount := wins[overlayResource{i, name}], capacity[name]
			if len(won.withoutMemory) > 0 {
				r.warnAbout(o, warnNoMemory, "%s: %s leaves no memory for pods on %s",
					name, &amount, listTypes(sets.List(won.withoutMemory)))
			}
			if len(won.entries) == 0 || isHugePages(name) {
				continue
			}
			r.warnOfAmount(o, name, amount, won)
			if !advertised.Has(string(name)) && isExtended(name) && !amount.IsZero() {
				r.warnAbout(o, warnUnadvertised,
					"no instance type in the catalog has %s; unless a device plugin advertises "+
						"it, each NodeClaim that requests it stays uninitialized%s",
					name, karpenterrules.NearestKey(string(name), sets.List(advertised)))
			}
		}
	}
}

func listTypes(names []string) string {
	return text.Count(len(names), "instance type") + " (" + text.Abridge(names, namedTypes) + ")"
}

// gpus are the resources that a node has only with the hardware, and that a catalog lists where it does.
var gpus = []corev1.ResourceName{"nvidia.com/gpu", "amd.com/gpu"}

// warnOfAmount compares an overlay's amount with the provider's own.
func (r *Report) warnOfAmount(o *Overlay, name corev1.ResourceName, amount resource.Quantity, won wonTypes) {
	var lowered, without []string
	ownAmounts := sets.New[string]()
	for _, typeName := range slices.Sorted(maps.Keys(won.entries)) {
		entry := won.entries[typeName]
		own := evaluation.BaseResources(entry)[name]
		if !own.IsZero() {
			ownAmounts.Insert(own.String())
		}
		if own.Cmp(amount) > 0 {
			lowered = append(lowered, typeName+" has "+own.String())
		}
		if own.IsZero() && len(entry.Capacity) > 0 {
			without = append(without, typeName)
		}
	}
	isGPU := slices.Contains(gpus, name)
	advice := ""
	if isGPU {
		advice = "; for time slicing, set slices times GPUs, with one overlay for each number of GPUs"
	}
	if len(lowered) > 0 {
		r.warnAbout(o, warnLowered, "lowers %s to %s on %s%s", name, &amount, listTypes(lowered), advice)
	}
	if len(ownAmounts) > 1 {
		r.warnAbout(o, warnUneven, "sets %s to %s on instance types whose own amounts differ (%s)%s",
			name, &amount, text.Abridge(sets.List(ownAmounts), 5), advice)
	}
	if isGPU && len(without) > 0 && !amount.IsZero() {
		r.warnAbout(o, warnNoDevice, "sets %s on %s without that GPU, whose nodes will never advertise it",
			name, listTypes(without))
	}
}

// isExtended reports whether a device plugin may advertise a resource of this name.
func isExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

// warnOfResourceNames finds the resources that no node can have, whatever the catalog.
func (r *Report) warnOfResourceNames(o *Overlay, capacity corev1.ResourceList) {
	for _, name := range slices.Sorted(maps.Keys(capacity)) {
		if isHugePages(name) {
			r.warnOfPages(o, name, capacity[name])
		} else if !isExtended(name) {
			r.warnAbout(o, warnResourceName, "no node will advertise %s: a device plugin's resource "+
				"needs a domain outside kubernetes.io, as in example.com/device", name)
		}
	}
}

// pageSizes are those that Linux has on amd64 and arm64, by the names that the kubelet gives them.
var pageSizes = []string{"64Ki", "2Mi", "32Mi", "512Mi", "1Gi", "16Gi"}

func (r *Report) warnOfPages(o *Overlay, name corev1.ResourceName, amount resource.Quantity) {
	size := strings.TrimPrefix(string(name), corev1.ResourceHugePagesPrefix)
	if !slices.Contains(pageSizes, size) {
		r.warnAbout(o, warnResourceName, "no node will advertise %s: the sizes of huge pages are %s",
			name, strings.Join(pageSizes, ", "))
		return
	}
	if page := resource.MustParse(size); amount.Value()%page.Value() != 0 {
		r.warnAbout(o, warnPageMultiple, "%s: %s is no multiple of the page size; the amount is in bytes, not in pages",
			name, &amount)
	}
}
