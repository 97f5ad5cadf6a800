package overlay

import (
	"maps"
	"slices"
	"strings"
)

// Label is a key and the values that a type or an offering may have for it.
//
// A Label with neither Values nor Open declares the key absent, which a pool's
// requirements then cannot supply.
type Label struct {
	Key    string
	Values []string
	// Open replaces Values for a label that cannot list them: it takes any
	// value that meets these requirements.
	Open []Requirement
}

// String returns "key=value", with a comma between several values.
func (l *Label) String() string {
	if len(l.Open) > 0 {
		return joinText(l.Open, " and ")
	}
	return l.Key + "=" + strings.Join(l.Values, ",")
}

func (l *Label) absent() bool { return len(l.Values) == 0 && len(l.Open) == 0 }

// intersect returns the values that both allow. Nil says nothing about a key.
func intersect(a, b *Label) *Label {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case len(a.Open) > 0 && len(b.Open) > 0:
		return &Label{Key: a.Key, Open: slices.Concat(a.Open, b.Open)}
	case len(a.Open) > 0:
		a, b = b, a
	}
	has := func(v string) bool { return slices.Contains(b.Values, v) }
	if len(b.Open) > 0 {
		has = newConstraint(b.Key, b.Open).allows
	}
	both := &Label{Key: a.Key}
	for _, v := range a.Values {
		if has(v) {
			both.Values = append(both.Values, v)
		}
	}
	return both
}

// Labels describes a type or an offering. Requirements are tested once for each
// distinct pointer, so large catalogs should take theirs from a [LabelTable].
type Labels []*Label

// LabelsOf makes the labels of a [Type] or of an offering from a map, with one value for each key.
func LabelsOf(m map[string]string) Labels {
	labels := make(Labels, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		labels = append(labels, &Label{Key: key, Values: []string{m[key]}})
	}
	return labels
}

// Get returns the label with exactly this key, or nil.
func (ls Labels) Get(key string) *Label {
	for _, l := range ls {
		if l.Key == key {
			return l
		}
	}
	return nil
}

// String lists the labels that are present, sorted by key.
func (ls Labels) String() string {
	present := slices.DeleteFunc(slices.Clone(ls), (*Label).absent)
	slices.SortFunc(present, func(a, b *Label) int { return strings.Compare(a.Key, b.Key) })
	return joinText(present, ", ")
}

// Type is a kind of machine and the ways to buy it. Pools that offer the same
// type should hold the same pointer: it is then indexed once for all of them.
type Type struct {
	Name   string
	Labels Labels
	// Offerings has the labels of each offering.
	Offerings []Labels
}

// Pool is a set of types, with labels that all of them gain.
type Pool struct {
	// Name is unique among the pools of one evaluation. A pool without one lacks [Rules.PoolLabel].
	Name   string
	Labels map[string]string
	// Requirements limit what the pool launches. One that is In with a single
	// value counts as a label where nothing else defines its key.
	Requirements []Requirement
	Types        []*Type
}
