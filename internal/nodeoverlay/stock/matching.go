package stock

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/vocabulary"
	"github.com/crdsmith/crdsmith/overlay"
)

// OnKey is the requirements that an overlay has on one key.
type OnKey []overlay.Requirement

// ByKey groups requirements under their stable keys, in the order in which the keys first appear.
func ByKey(rules *overlay.Rules, requirements []overlay.Requirement) []OnKey {
	var groups []OnKey
	for _, r := range requirements {
		r.Key = rules.StableKey(r.Key)
		at := slices.IndexFunc(groups, func(k OnKey) bool { return k.Key() == r.Key })
		if at < 0 {
			groups = append(groups, OnKey{r})
		} else {
			groups[at] = append(groups[at], r)
		}
	}
	return groups
}

// Key returns the key.
func (k OnKey) Key() string { return k[0].Key }

// Allows reports whether a label with this value meets all the requirements.
func (k OnKey) Allows(value string) bool {
	return !slices.ContainsFunc(k, func(r overlay.Requirement) bool { return !r.Allows(value) })
}

// NeedsKey reports whether the requirements rule out an absent label.
func (k OnKey) NeedsKey() bool {
	return slices.ContainsFunc(k, func(r overlay.Requirement) bool {
		return r.Operator != overlay.NotIn && r.Operator != overlay.DoesNotExist
	})
}

// Misread reports whether the requirements rule out an absent label, and Karpenter lets one pass all the same.
// It merges them into one, and is left with a DoesNotExist if they allow nothing, or else with a NotIn.
func (k OnKey) Misread() bool { return k.NeedsKey() && (k.allowNothing() || k.mergeToNotIn()) }

func (k OnKey) allowNothing() bool {
	bounds := k.withoutNotIn()
	least := int64(math.MinInt64)
	for _, r := range bounds {
		switch r.Operator {
		case overlay.In:
			return !slices.ContainsFunc(r.Values, k.Allows)
		case overlay.Gt, overlay.Gte:
			n, _ := strconv.ParseInt(r.Values[0], 10, 64) // the overlay is valid
			if r.Operator == overlay.Gt && n < math.MaxInt64 {
				n++
			}
			least = max(least, n)
		default:
		}
	}
	return !bounds.Allows(strconv.FormatInt(least, 10))
}

func (k OnKey) mergeToNotIn() bool {
	if slices.ContainsFunc(k, func(r overlay.Requirement) bool { return r.Operator == overlay.In }) {
		return false
	}
	// The merge drops an excluded value that a comparison rules out anyway.
	return slices.ContainsFunc(k.excluded(), k.withoutNotIn().Allows)
}

func (k OnKey) withoutNotIn() OnKey {
	return slices.DeleteFunc(slices.Clone(k), func(r overlay.Requirement) bool { return r.Operator == overlay.NotIn })
}

func (k OnKey) excluded() []string {
	var values []string
	for _, r := range k {
		if r.Operator == overlay.NotIn {
			values = append(values, r.Values...)
		}
	}
	return values
}

// matchAbsentLabels replaces the requirements that Karpenter misreads by one that an absent label meets too.
func (a *Answer) matchAbsentLabels() (changed bool) {
	var known vocabulary.Vocabulary
	for o := range a.valid {
		groups := ByKey(&a.in.Rules, o.Requirements)
		if !slices.ContainsFunc(groups, OnKey.Misread) {
			continue
		}
		if !changed {
			known = vocabulary.Of(a.in)
		}
		changed = true
		o.Requirements = nil
		for _, k := range groups {
			o.Requirements = append(o.Requirements, k.asKarpenterReads(known.Values[k.Key()])...)
		}
	}
	return changed
}

// asKarpenterReads returns requirements that match the known values as k does, and an absent label as Karpenter does.
func (k OnKey) asKarpenterReads(known sets.Set[string]) OnKey {
	switch {
	case !k.Misread():
		return k
	case k.allowNothing():
		return OnKey{{Key: k.Key(), Operator: overlay.DoesNotExist}}
	default:
		failing := slices.DeleteFunc(sets.List(known), func(value string) bool {
			return k.Allows(value) || len(content.IsLabelValue(value)) > 0
		})
		return OnKey{{Key: k.Key(), Operator: overlay.NotIn, Values: append(k.excluded(), failing...)}}
	}
}

// ignorePoolRequirements keeps a pool's requirements from standing for labels.
func (a *Answer) ignorePoolRequirements() (changed bool) {
	fixed := sets.New[string]()
	for i, pool := range a.in.Pools {
		for _, r := range pool.Requirements {
			if vocabulary.FixesValue(r) {
				fixed.Insert(a.in.Rules.StableKey(r.Key))
			}
		}
		a.in.Pools[i].Requirements = nil
	}
	a.ignoresPoolRequirements = true
	selected := sets.New[string]()
	for o := range a.valid {
		for _, r := range o.Requirements {
			selected.Insert(a.in.Rules.StableKey(r.Key))
		}
	}
	return slices.ContainsFunc(sets.List(fixed.Intersection(selected)), a.isEverUnmentioned)
}

// isEverUnmentioned reports whether there may be an offering for which neither it nor its type mentions a key.
func (a *Answer) isEverUnmentioned(key string) bool {
	lacks := func(labels overlay.Labels) bool { return labels.Get(key) == nil }
	for t := range vocabulary.Types(a.in.Pools) {
		if lacks(t.Labels) && slices.ContainsFunc(t.Offerings, lacks) {
			return true
		}
	}
	return a.in.NoCatalog
}

// IsCustom reports whether an offering's label makes Karpenter skip the offering for overlays that do not name it.
func IsCustom(rules *overlay.Rules, l *overlay.Label) bool {
	present := len(l.Values) > 0 || OnKey(l.Open).NeedsKey()
	return present && !karpenterrules.IsWellKnown(rules.StableKey(l.Key))
}

// skipCustomOfferings gives each offering with a custom label a marker, which every overlay that does not name the
// label requires to be absent. The label itself would not do, since a type repeats those of all its offerings.
func (a *Answer) skipCustomOfferings() (changed bool) {
	custom := sets.New[string]()
	for t := range vocabulary.Types(a.in.Pools) {
		for _, offering := range t.Offerings {
			for _, l := range offering {
				if IsCustom(&a.in.Rules, l) {
					custom.Insert(l.Key)
				}
			}
		}
	}
	a.markers = map[string]string{}
	for i, key := range sets.List(custom) {
		a.markers[key] = fmt.Sprint("stock.invalid/custom-label-", i)
		unmarked := overlay.Requirement{Key: a.markers[key], Operator: overlay.DoesNotExist}
		for o := range a.valid {
			if !slices.ContainsFunc(o.Requirements, func(r overlay.Requirement) bool { return r.Key == key }) {
				o.Requirements = append(slices.Clip(o.Requirements), unmarked)
			}
		}
	}
	for i, pool := range a.in.Pools {
		a.in.Pools[i] = a.Pool(pool)
	}
	return len(custom) > 0
}

func (a *Answer) mark(t *overlay.Type) *overlay.Type {
	if a.marked[t] != nil {
		return a.marked[t]
	}
	marked := &overlay.Type{Name: t.Name, Labels: t.Labels}
	for _, offering := range t.Offerings {
		labels := slices.Clip(offering)
		for _, l := range offering {
			if marker := a.markers[l.Key]; marker != "" && IsCustom(&a.in.Rules, l) {
				labels = append(labels, &overlay.Label{Key: marker, Values: l.Values, Open: l.Open})
			}
		}
		marked.Offerings = append(marked.Offerings, labels)
	}
	a.marked[t] = marked
	return marked
}
