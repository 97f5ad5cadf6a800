package conversion

import (
	"go/types"
	"iter"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

const (
	// maxPairs is how many pairs of values are tried from one version.
	maxPairs = 1000
	// A Go type with more than largeType fields that both versions share, such as a pod's template, is copied in one
	// piece by nearly every conversion. Only the full object reaches into it.
	largeType = 100
)

// sample is an object to convert.
type sample struct {
	object request.Object
	// node is the field that it was built for, and value what that holds.
	node  *model.Node
	value any
	// mixed is set if it was built for more than node, so that its faults may be those of earlier samples.
	mixed bool
}

// sharedNodes returns the nodes of from that lie within a struct type that to has as well, and the large ones of those.
func sharedNodes(from, to *model.Kind) (shared, large map[*model.Node]bool) {
	structName := func(n *model.Node) string {
		if n.Go == nil || len(n.Fields) == 0 {
			return ""
		}
		return types.TypeString(n.Go.Base(), nil)
	}
	inTarget := map[string]bool{}
	for n := range to.Root.All() {
		inTarget[structName(n)] = true
	}
	shared, large = map[*model.Node]bool{}, map[*model.Node]bool{}
	for n := range from.Root.All() {
		if name := structName(n); name == "" || !inTarget[name] || shared[n] {
			continue
		}
		below := slices.Collect(n.All())[1:]
		for _, inner := range below {
			shared[inner], large[inner] = true, len(below) > largeType
		}
	}
	return shared, large
}

// nodes returns the fields that get samples of their own, parents first.
func (s *search) nodes() []*model.Node {
	return slices.DeleteFunc(slices.Collect(s.from.Root.All()), func(n *model.Node) bool {
		return n.Parent == nil || n.InMeta() || s.large[n]
	})
}

// wholes returns the samples that are about no one field.
func (s *search) wholes() (smallest, labelled, filled sample) {
	b, root := s.from.Builder, s.from.Root
	metadata := location.Location{}.Field("metadata")
	entry := map[string]any{"example.com/team": "a"}
	object := metadata.Field("labels").Set(metadata.Field("annotations").Set(b.Minimal(), entry), entry)
	return sample{object: b.Minimal(), node: root},
		sample{object: object.(request.Object), node: root},
		sample{object: full(b, root).(request.Object), node: root, mixed: true}
}

// choice is one value at one node.
type choice struct {
	node  *model.Node
	value any
	// named is false for a value that stands for any other.
	named bool
}

// pairs yields objects with two chosen values, those of fields in one struct first.
func (s *search) pairs() iter.Seq[sample] {
	b := s.from.Builder
	var all []choice
	for _, n := range s.nodes() {
		if s.shared[n] || n.Name == model.Each {
			continue
		}
		var named []any
		if isScalar(n) {
			named = choices(b, n)
		}
		for _, value := range named {
			all = append(all, choice{n, value, true})
		}
		if !slices.ContainsFunc(named, func(v any) bool { return report.Spell(v) == report.Spell(b.Value(n)) }) {
			all = append(all, choice{node: n, value: b.Value(n)})
		}
	}
	var near, far, plain [][2]choice
	for i, first := range all {
		for _, second := range all[i+1:] {
			areSiblings := first.node.Parent == second.node.Parent
			switch {
			case first.node == second.node:
			case areSiblings && (first.named || second.named):
				near = append(near, [2]choice{first, second})
			case first.named && second.named:
				far = append(far, [2]choice{first, second})
			case areSiblings:
				plain = append(plain, [2]choice{first, second})
			}
		}
	}
	pairs := slices.Concat(near, far, plain)
	return func(yield func(sample) bool) {
		for _, pair := range pairs[:min(len(pairs), maxPairs)] {
			first, second := pair[0], pair[1]
			object := b.Also(b.With(first.node, first.value).Object, second.node, second.value)
			if !yield(sample{object, second.node, second.value, true}) {
				return
			}
		}
	}
}
