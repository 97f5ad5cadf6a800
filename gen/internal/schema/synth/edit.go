package synth

import (
	"maps"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/location"
)

// A change maps the value at a node to its successor. Nil stands for no value, and null for JSON's.
// Changes outlive searches, so each is told which one its work counts against.
type change func(s search, current any) any

type null struct{}

func set(value any) change {
	if value == nil {
		value = null{}
	}
	return func(search, any) any { return value }
}

func remove(search, any) any { return nil }

// An edit changes one node. In a list it takes the last item, and in a map the last key.
type edit struct {
	node   *model.Node
	change change
	// first takes the first item or key instead.
	first bool
	// adjustable lets repairs replace the new value with any other that is valid.
	adjustable bool
	// skipRepair is for a fault that keeps the server from running any rule.
	skipRepair bool
}

// apply returns the value of n after an edit at or below n, and where the edit fell. It adds what is missing on
// the way down, and on the way back up repairs each level below n.
func (s search) apply(n *model.Node, value any, e edit) (any, location.Location) {
	if n == e.node {
		return e.change(s, value), nil
	}
	if value == nil {
		value = s.Value(n)
	}
	child, step := s.step(n, value, e)
	current, _ := step.Get(value)
	next, below := s.applyAndRepair(child, current, e)
	switch next.(type) {
	case nil:
		value = step.Delete(value)
	case null:
		value = step.Set(value, nil)
	default:
		value = step.Set(value, next)
	}
	return value, slices.Concat(step, below)
}

// edited is apply for a caller that does not ask where the edit fell.
func (s search) edited(n *model.Node, value any, e edit) any {
	value, _ = s.apply(n, value, e)
	return value
}

// applyAndRepair is apply, followed by a repair of n itself that keeps the edit.
func (s search) applyAndRepair(n *model.Node, value any, e edit) (any, location.Location) {
	value, at := s.apply(n, value, e)
	if n == e.node || e.skipRepair {
		return value, at
	}
	want, wantPresent := at.Get(value)
	keepsEdit := func(candidate any) bool {
		_, hasParent := at[:len(at)-1].Get(candidate)
		got, present := at.Get(candidate)
		if !hasParent || present != wantPresent {
			return false
		}
		return e.adjustable && s.valid(e.node, got) || reflect.DeepEqual(got, want)
	}
	return s.repair(n, value, at, keepsEdit), at
}

// step returns the child of n on the way to an edit, and where it is in value.
func (b *Builder) step(n *model.Node, value any, e edit) (*model.Node, location.Location) {
	child := e.node
	for child.Parent != n {
		child = child.Parent
	}
	var here location.Location
	pick := func(size int) int {
		if e.first {
			return 0
		}
		return max(size-1, 0)
	}
	if child.Name != model.Each {
		return child, here.Field(child.Name)
	}
	if list, ok := value.([]any); ok {
		return child, here.Index(pick(len(list)))
	}
	if entries, _ := value.(map[string]any); len(entries) > 0 {
		keys := slices.Sorted(maps.Keys(entries))
		return child, here.Key(keys[pick(len(keys))])
	}
	return child, here.Key(b.key(n))
}

// read returns what an edit of target would find in a value of n.
func (b *Builder) read(n *model.Node, value any, target *model.Node) any {
	for n != target && value != nil {
		var step location.Location
		n, step = b.step(n, value, edit{node: target})
		value, _ = step.Get(value)
	}
	return value
}
