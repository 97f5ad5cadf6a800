package synth

import (
	"fmt"
	"maps"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime"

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
}

// New compiles the kind's schema. Values are judged with the formats that the release enforces.
func New(kind *model.Kind, r release.Release) (*Builder, error) {
	if n := Oversized(kind.Root); n != nil {
		return nil, fmt.Errorf("%s %s %s: %s", kind.Name, kind.Version, n.Path, NoRoom)
	}
	validator, err := kind.Validator(r)
	if err != nil {
		return nil, err
	}
	root, err := admit.Structural(kind.Root.Schema)
	if err != nil {
		return nil, err
	}
	return &Builder{kind: kind, release: r, validator: validator, root: root, nodes: map[*model.Node]*facts{}}, nil
}

// Kind returns the kind that b builds.
func (b *Builder) Kind() *model.Kind { return b.kind }

// Validator returns the offline apiserver for the kind.
func (b *Builder) Validator() *admit.Validator { return b.validator }

// Placed is a write of a whole manifest, built around one value.
type Placed struct {
	request.Write
	// At is where the value is, or is missing.
	At location.Location
}

// Store sends the Object of p to the offline apiserver, as a new one.
func (b *Builder) Store(p Placed) request.Reply { return b.validator.Store(p.Object, p.Status) }

// Minimal returns the smallest valid object.
func (b *Builder) Minimal() request.Object {
	return runtime.DeepCopyJSON(b.Value(b.kind.Root).(request.Object))
}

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
		old := b.With(n, c.Old)
		p.Old = old.Object
		p.Status = p.Status || old.Status
	}
	return p
}

// With returns a minimal object that holds value, as it is given, at n. At the
// root, the keys of value are laid over the minimal object.
func (b *Builder) With(n *model.Node, value any) Placed {
	if n.Parent != nil {
		return b.placed(edit{node: n, change: set(value), skipRepair: wrongType(n, value)})
	}
	object := b.Minimal()
	keys, _ := value.(request.Object)
	maps.Copy(object, keys)
	_, setsStatus := keys["status"]
	return Placed{Write: request.Write{Object: runtime.DeepCopyJSON(object), Status: setsStatus && b.kind.HasStatus}}
}

// Also returns object with value at n as well, and with what the rules around n then ask for.
func (b *Builder) Also(object request.Object, n *model.Node, value any) request.Object {
	edited, _ := b.search().applyAndRepair(b.kind.Root, object, edit{node: n, change: set(value)})
	return edited.(request.Object)
}

func wrongType(n *model.Node, value any) bool {
	switch value.(type) {
	case string:
		return n.Schema.Type != "" && !n.IsString()
	case bool:
		return n.IsString()
	}
	return false
}

// Without returns a minimal object that holds the parent of n, but not n.
func (b *Builder) Without(n *model.Node) Placed {
	return b.placed(edit{node: n, change: remove, skipRepair: n.Required && n.Schema.Default == nil})
}

// WithKey returns a minimal object in which the map n has key, with a valid value.
func (b *Builder) WithKey(n *model.Node, key string) Placed {
	p := b.With(n, b.Entry(n, key))
	p.At = p.At.Key(key)
	return p
}

// inStatus reports whether n is written through the status subresource.
func (b *Builder) inStatus(n *model.Node) bool {
	return b.kind.HasStatus && len(n.Path) > 0 && n.Path[0] == "status"
}

// Around returns a minimal valid object that has some value at n, and that value.
// It differs from Value where the rules above n ask for more than its own.
func (b *Builder) Around(n *model.Node) (Placed, any) {
	value := b.read(b.kind.Root, b.surroundings(n), n)
	return b.With(n, value), value
}

// surroundings returns a minimal object that has a valid value at n.
func (b *Builder) surroundings(n *model.Node) any {
	f := b.facts(n)
	if f.surroundings != nil {
		return f.surroundings
	}
	fillIn := func(_ search, current any) any {
		if current == nil {
			return b.Value(n)
		}
		return current
	}
	root := b.kind.Root
	f.surroundings, _ = b.search().applyAndRepair(root, b.Value(root), edit{node: n, change: fillIn, adjustable: true})
	return f.surroundings
}

// placed starts from an object that holds a valid value, which keeps the
// surroundings the same for every value of the node that they suit.
func (b *Builder) placed(e edit) Placed {
	object, at := b.search().applyAndRepair(b.kind.Root, b.surroundings(e.node), e)
	write := request.Write{Object: runtime.DeepCopyJSON(object.(request.Object)), Status: b.inStatus(e.node)}
	return Placed{Write: write, At: at}
}
