// Package synth builds small valid objects from a kind's schema. It can put any
// value at any node and fill in around it what required fields and CEL rules
// ask for. The search is bounded and deterministic: where it finds no valid
// object it returns its best attempt, and Submit tells the two apart.
//
// Values are raw JSON as in package admit. They share structure, so treat them
// as read-only; only the objects of Minimal and Placed are the caller's own.
package synth

import (
	"maps"
	"math"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// Builder builds objects of one kind. It is not safe for concurrent use.
type Builder struct {
	kind      *model.Kind
	release   release.Release
	validator *admit.Validator
	root      *structuralschema.Structural
	nodes     map[*model.Node]*facts
	// exempt is the rule that a search is out to break, and that repairs leave alone.
	exempt *rule
	// work counts what searches have done, and limit is where the current one stops.
	work, limit int
}

// New compiles the kind's schema. Values are judged with the formats that the release enforces.
func New(kind *model.Kind, r release.Release) (*Builder, error) {
	validator, err := admit.New(kind.CRD, kind.Version, r)
	if err != nil {
		return nil, err
	}
	root, err := admit.Structural(kind.Root.Schema)
	if err != nil {
		return nil, err
	}
	return &Builder{kind: kind, release: r, validator: validator, root: root, nodes: map[*model.Node]*facts{}, limit: math.MaxInt}, nil
}

// Kind returns the kind that b builds.
func (b *Builder) Kind() *model.Kind { return b.kind }

// Validator returns the offline apiserver for the kind.
func (b *Builder) Validator() *admit.Validator { return b.validator }

// Placed is a whole manifest, built around one value.
type Placed struct {
	request.Write
	// At is where the value is, or is missing.
	At location.Location
}

// Minimal returns the smallest valid object.
func (b *Builder) Minimal() admit.Object {
	return runtime.DeepCopyJSON(b.Value(b.kind.Root).(admit.Object))
}

// With returns a minimal object that holds value, as it is given, at n. At the
// root, the keys of value are laid over the minimal object.
func (b *Builder) With(n *model.Node, value any) Placed {
	if n.Parent == nil {
		object := b.Minimal()
		keys, _ := value.(admit.Object)
		maps.Copy(object, keys)
		_, status := keys["status"]
		return Placed{Write: request.Write{Object: runtime.DeepCopyJSON(object), Status: status && b.kind.HasStatus}}
	}
	return b.placed(edit{node: n, change: set(value), blunt: wrongType(n, value)})
}

// Without returns a minimal object that holds the parent of n, but not n.
func (b *Builder) Without(n *model.Node) Placed {
	return b.placed(edit{node: n, change: remove, blunt: n.Required && n.Schema.Default == nil})
}

// WithKey returns a minimal object in which the map n has key, with a valid value.
func (b *Builder) WithKey(n *model.Node, key string) Placed {
	p := b.With(n, b.Entry(n, key))
	p.At = p.At.Key(key)
	return p
}

// Entry returns a smallest value of the map n that has key.
func (b *Builder) Entry(n *model.Node, key string) map[string]any {
	entries := b.entries(n, max(int(ptr.Deref(n.Schema.MinProperties, 0))-1, 0))
	entries[key] = b.Value(n.Elem)
	return entries
}

// Submit sends p to the offline apiserver: as a create, or as a status write to the object just created.
func (b *Builder) Submit(p Placed) admit.Result {
	created := b.validator.Create(p.Object)
	if !p.Status || !created.Admitted() {
		return created
	}
	return b.validator.UpdateStatus(created.Object, p.Object)
}

// Store sends the Object of p to the offline apiserver, as a new one.
func (b *Builder) Store(p Placed) request.Reply { return b.validator.Store(p.Object, p.Status) }

// Place returns the smallest write that tries a candidate at n.
func (b *Builder) Place(n *model.Node, c Candidate) Placed {
	var p Placed
	switch {
	case c.Missing:
		p = b.Without(n)
	case c.AsKey:
		key, _ := c.Value.(string)
		p = b.WithKey(n, key)
	default:
		p = b.With(n, c.Value)
	}
	if c.Old != nil {
		p.Old = b.With(n, c.Old).Object
	}
	return p
}

// InStatus reports whether n is written through the status subresource.
func (b *Builder) InStatus(n *model.Node) bool {
	return b.kind.HasStatus && len(n.Path) > 0 && n.Path[0] == "status"
}

// Around returns a minimal valid object that has some value at n, and that value.
// It differs from Value where the rules above n ask for more than its own.
func (b *Builder) Around(n *model.Node) (Placed, any) {
	value := b.read(b.kind.Root, b.surroundings(n), n)
	return b.With(n, value), value
}

func (b *Builder) surroundings(n *model.Node) any {
	root, f := b.kind.Root, b.facts(n)
	if f.surroundings == nil {
		defer b.afresh()()
		keep := func(current any) any {
			if current == nil {
				return b.Value(n)
			}
			return current
		}
		f.surroundings, _ = b.apply(root, b.Value(root), edit{node: n, change: keep, loose: true}, true)
	}
	return f.surroundings
}

// placed starts from an object that holds a valid value, which keeps the
// surroundings the same for every value of n that they suit.
func (b *Builder) placed(e edit) Placed {
	object, at := b.apply(b.kind.Root, b.surroundings(e.node), e, true)
	return Placed{request.Write{Object: runtime.DeepCopyJSON(object.(admit.Object)), Status: b.InStatus(e.node)}, at}
}

func wrongType(n *model.Node, value any) bool {
	switch value.(type) {
	case string:
		return n.Schema.Type != "" && !IsString(n)
	case bool:
		return IsString(n)
	}
	return false
}

// afresh shields what is about to be memoized from the search that asks for it:
// from its budget, its bill and its exempt rule. Otherwise one field's cases would depend on another's.
func (b *Builder) afresh() (restore func()) {
	exempt, work, limit := b.exempt, b.work, b.limit
	b.exempt, b.limit = nil, math.MaxInt
	return func() { b.exempt, b.work, b.limit = exempt, work, limit }
}
