// Package catalogindex gives a catalog file the engine's form, and says what the file does not know.
package catalogindex

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// Index is a catalog in the engine's form.
type Index struct {
	// AWS is nil unless the labels show that the catalog is of AWS.
	AWS *karpenterrules.AWS

	file    *catalog.File
	types   []*overlay.Type
	entries map[*overlay.Type]*catalog.InstanceType
	// keys are those that some type mentions, and unknownKeys those whose value is unknown for some type.
	keys, unknownKeys sets.Set[string]
	// namedPools are the pools that some type is limited to.
	namedPools sets.Set[string]
	// variesByPool reports that some name has several entries, for different pools.
	variesByPool bool
}

// New converts a catalog, which must not change afterwards. An unknown label meets
// no requirement, not even NotIn: what matches in this index is certain to match.
func New(file *catalog.File) *Index {
	return build(file, overlay.Requirement{Operator: overlay.In})
}

// Possible returns the same catalog, in which an unknown label meets every requirement.
func (ix *Index) Possible() *Index {
	// No label can have this value, so the exception rules nothing out.
	return build(ix.file, overlay.Requirement{Operator: overlay.NotIn, Values: []string{"?"}})
}

// build converts a catalog. An unknown label becomes an open one, with the given requirement.
func build(file *catalog.File, unknown overlay.Requirement) *Index {
	ix := &Index{
		file:    file,
		entries: make(map[*overlay.Type]*catalog.InstanceType, len(file.InstanceTypes)),
		keys:    sets.New[string](), namedPools: sets.New[string](),
	}
	names := sets.New[string]()
	for _, entry := range file.InstanceTypes {
		for key := range entry.Labels {
			ix.keys.Insert(key)
		}
		ix.namedPools.Insert(entry.NodePools...)
		ix.variesByPool = ix.variesByPool || names.Has(entry.Name)
		names.Insert(entry.Name)
	}
	if keys := sets.List(ix.keys); slices.ContainsFunc(keys, karpenterrules.InAWSDomain) {
		ix.AWS = karpenterrules.NewAWS(keys)
	}
	c := converter{unknown: unknown, unknownLabels: map[string]*overlay.Label{}}
	for i := range file.InstanceTypes {
		entry := &file.InstanceTypes[i]
		absent, unknownKeys := ix.gaps(entry)
		if len(entry.Offerings) == 0 {
			// Nothing can match such a type, whatever its labels.
			unknownKeys = nil
		}
		t := c.convert(entry, absent, unknownKeys)
		ix.types = append(ix.types, t)
		ix.entries[t] = entry
	}
	ix.unknownKeys = sets.KeySet(c.unknownLabels)
	return ix
}

var awsTypeLabels = karpenterrules.AWSTypeLabels()

// gaps sorts the keys that an entry leaves out into those that the type lacks, and those that are unknown.
//
// AWS's provider declares a label absent where a type lacks it, as with a GPU's name, and so a pool that requires
// the label rules the type out. It gives every type an architecture, so one without has been
// described by its name only.
func (ix *Index) gaps(entry *catalog.InstanceType) (absent, unknown []string) {
	unknown = slices.Clone(entry.UnknownLabels)
	if ix.AWS == nil {
		return nil, unknown
	}
	leftOut := func(key string) bool {
		_, mentioned := entry.Labels[key]
		return !mentioned && !slices.Contains(unknown, key)
	}
	_, described := entry.Labels[karpenterrules.ArchLabel]
	for _, key := range awsTypeLabels {
		switch {
		case !leftOut(key) || !ix.keys.Has(key):
		case described:
			absent = append(absent, key)
		default:
			unknown = append(unknown, key)
		}
	}
	if leftOut(karpenterrules.ArchLabel) && ix.keys.Has(karpenterrules.ArchLabel) {
		unknown = append(unknown, karpenterrules.ArchLabel)
	}
	return absent, unknown
}

// converter makes types whose equal labels share a pointer.
type converter struct {
	table         overlay.LabelTable
	unknown       overlay.Requirement
	unknownLabels map[string]*overlay.Label
}

func (c *converter) convert(entry *catalog.InstanceType, absent, unknown []string) *overlay.Type {
	// A key that no offering has is unknown for the type. Otherwise it is unknown for the offerings without it.
	var ofType, ofOfferings []string
	for _, key := range unknown {
		if slices.ContainsFunc(entry.Offerings, func(o catalog.Offering) bool { return o.Labels[key] != nil }) {
			ofOfferings = append(ofOfferings, key)
		} else {
			ofType = append(ofType, key)
		}
	}
	t := &overlay.Type{Name: entry.Name, Labels: c.labels(entry.Labels, entry.OpenLabels, absent, ofType)}
	for _, o := range entry.Offerings {
		t.Offerings = append(t.Offerings, c.labels(o.Labels, o.OpenLabels, nil, ofOfferings))
	}
	return t
}

func (c *converter) labels(listed catalog.Labels, open []catalog.Requirement, absent, unknown []string) overlay.Labels {
	var labels overlay.Labels
	for key, values := range listed {
		labels = append(labels, c.table.Label(key, values))
	}
	for _, r := range open {
		if label := labels.Get(r.Key); label == nil || label.Open == nil {
			labels = slices.Insert(labels, 0, &overlay.Label{Key: r.Key})
		}
		label := labels.Get(r.Key)
		label.Open = append(label.Open, overlay.Requirement{Key: r.Key, Operator: r.Operator, Values: r.Values})
	}
	for _, key := range absent {
		labels = append(labels, c.table.Label(key, nil))
	}
	for _, key := range unknown {
		if labels.Get(key) == nil {
			labels = append(labels, c.unknownLabel(key))
		}
	}
	return c.table.Set(labels)
}

func (c *converter) unknownLabel(key string) *overlay.Label {
	if c.unknownLabels[key] == nil {
		requirement := c.unknown
		requirement.Key = key
		c.unknownLabels[key] = &overlay.Label{Key: key, Open: []overlay.Requirement{requirement}}
	}
	return c.unknownLabels[key]
}

// Rules returns base with the rules of the catalog's provider added, where that is recognised.
func (ix *Index) Rules(base overlay.Rules) overlay.Rules {
	if ix.AWS == nil {
		return base
	}
	return ix.AWS.Extend(base)
}

// Types returns the types that a pool gets, in the file's order. The caller must not change them.
func (ix *Index) Types(pool string) []*overlay.Type {
	if len(ix.namedPools) == 0 {
		return ix.types
	}
	return slices.DeleteFunc(slices.Clone(ix.types), func(t *overlay.Type) bool {
		pools := ix.entries[t].NodePools
		return len(pools) > 0 && !slices.Contains(pools, pool)
	})
}

// Covers reports whether the catalog knows a pool's types. It does not if it was made
// for other pools: it never names this one, and gives it nothing or has types that differ by pool.
func (ix *Index) Covers(pool string) bool {
	if len(ix.namedPools) == 0 || ix.namedPools.Has(pool) {
		return true
	}
	return !ix.variesByPool && len(ix.Types(pool)) > 0
}

// IsUnknown reports whether the value of a label is unknown for some type.
func (ix *Index) IsUnknown(key string) bool { return ix.unknownKeys.Has(key) }

// IsUnknownFor reports whether the value of a label is unknown for a type, or for some of its offerings.
func (ix *Index) IsUnknownFor(t *overlay.Type, key string) bool {
	_, unknown := ix.gaps(ix.entries[t])
	return slices.Contains(unknown, key)
}

// Entries returns every instance type of the file. The caller must not change them.
func (ix *Index) Entries() []catalog.InstanceType { return ix.file.InstanceTypes }

// Entry returns the file's entry for one of the index's types. Their offerings are in the same order.
func (ix *Index) Entry(t *overlay.Type) *catalog.InstanceType { return ix.entries[t] }
