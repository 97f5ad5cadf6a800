package celexpr

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types/ref"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Subject is a node that a rule reads, or the keys of a map node.
type Subject struct {
	Node *model.Node
	Keys bool
}

// Use is what a rule holds a subject against.
type Use struct {
	Subject
	Strings []string
	Numbers []float64
	// Sizes are the lengths that the subject's own is compared with.
	Sizes []int
	// Separators are the texts at which it is split. The sizes and constants may then be about its parts.
	Separators []string
	// Patterns are the regular expressions that it must match.
	Patterns []string
	// Functions are those that it is passed to.
	Functions []string
	// Peers are the subjects that it is compared with.
	Peers []Subject
}

// Uses lists what a rule on n reads, in the order of the rule's text.
func Uses(n *model.Node, rule string) []*Use {
	e, ok := Parse(rule)
	if !ok {
		return nil
	}
	w := &walker{}
	self := w.read(Subject{Node: n})
	w.walk(e, scope{"self": self, "oldSelf": self})
	return w.uses
}

// origin is what the value of an expression is computed from.
type origin struct {
	values, sizes []*Use
	constants     []ref.Val
}

func (o origin) and(p origin) origin {
	return origin{
		values:    slices.Concat(o.values, p.values),
		sizes:     slices.Concat(o.sizes, p.sizes),
		constants: slices.Concat(o.constants, p.constants),
	}
}

// scope maps the variables of a rule to what they stand for.
type scope map[string]origin

// walker collects the uses of one rule.
type walker struct{ uses []*Use }

// use returns the one Use of a subject, and adds it if it is new.
func (w *walker) use(s Subject) *Use {
	if i := slices.IndexFunc(w.uses, func(u *Use) bool { return u.Subject == s }); i >= 0 {
		return w.uses[i]
	}
	w.uses = append(w.uses, &Use{Subject: s})
	return w.uses[len(w.uses)-1]
}

// read notes that the rule reads the subject's value.
func (w *walker) read(s Subject) origin { return origin{values: []*Use{w.use(s)}} }

func (w *walker) walk(e ast.Expr, vars scope) (out origin) {
	switch e.Kind() {
	case ast.LiteralKind:
		out.constants = []ref.Val{e.AsLiteral()}
	case ast.IdentKind:
		out = vars[e.AsIdent()]
	case ast.SelectKind:
		out = w.field(w.walk(e.AsSelect().Operand(), vars), e.AsSelect().FieldName())
	case ast.ListKind:
		for _, element := range e.AsList().Elements() {
			out = out.and(w.walk(element, vars))
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			out = out.and(w.walk(entry.AsMapEntry().Key(), vars)).and(w.walk(entry.AsMapEntry().Value(), vars))
		}
	case ast.CallKind:
		out = w.call(e, vars)
	default:
	}
	return out
}

func (w *walker) field(of origin, name string) (out origin) {
	name = fieldName(name)
	for _, u := range of.values {
		n := u.Node
		switch child := n.Child(name); {
		case child != nil:
			out = out.and(w.read(Subject{Node: child}))
		case n.IsMap():
			keys := w.use(Subject{Node: n, Keys: true})
			keys.Strings = append(keys.Strings, name)
			out = out.and(w.read(Subject{Node: n.Elem}))
		case name == "name" && slices.Equal(n.Path, model.Path{"metadata"}):
			out = out.and(w.objectName(n))
		}
	}
	return out
}

// objectName stands for metadata.name, which rules can read though the schema lacks it.
func (w *walker) objectName(metadata *model.Node) origin {
	for _, u := range w.uses {
		if u.Node.Parent == metadata {
			return w.read(u.Subject)
		}
	}
	return w.read(Subject{Node: &model.Node{
		Name: "name", Path: metadata.Path.Child("name"), Parent: metadata, Required: true, Schema: ObjectName(),
	}})
}

// ObjectName returns what the apiserver asks of metadata.name, whatever the CRD says.
func ObjectName() *apiextv1.JSONSchemaProps {
	return &apiextv1.JSONSchemaProps{
		Type: "string", MaxLength: new(int64(253)),
		Pattern: `^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`,
	}
}

// elements returns what a loop over o, or an index into it, yields. Of a map, a loop yields keys.
func (w *walker) elements(o origin, keys bool) origin {
	out := origin{constants: o.constants}
	for _, u := range o.values {
		switch {
		case u.Keys || u.Node.Elem == nil:
			out.values = append(out.values, u)
		case keys && u.Node.IsMap():
			out = out.and(w.read(Subject{Node: u.Node, Keys: true}))
		default:
			out = out.and(w.read(Subject{Node: u.Node.Elem}))
		}
	}
	return out
}
