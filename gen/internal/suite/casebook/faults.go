package casebook

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// knownFault is a place where the Go type is known to fail.
type knownFault struct {
	path model.Path
	// present says whether it fails on an object that has a value there, or on one that lacks it.
	present bool
}

// SkipRoundTrip turns off the Go round trip for the cases that would hit a known fault.
// If spec.size has a waived poison finding, cases that set spec.size still go to the apiserver, but are not
// decoded. If the witness lacks the field, the cases that leave it out are skipped instead.
func (b *Book) SkipRoundTrip(path model.Path, witness request.Object) {
	present := witness == nil || b.hits(witness, knownFault{path, true})
	b.faults = append(b.faults, knownFault{path, present})
}

func (b *Book) skipsRoundTrip(c *Case) bool {
	hit := func(fault knownFault) bool { return b.hits(c.Reply.Stored, fault) }
	return c.Reply.Admitted() && slices.ContainsFunc(b.faults, hit)
}

// hits reports whether an object has the parent of the fault's path, and in it a value or none, as the fault needs.
func (b *Book) hits(object request.Object, fault knownFault) bool {
	if len(fault.path) == 0 {
		return true
	}
	root, last := b.Kind().Root, len(fault.path)-1
	parent, step := root.Find(fault.path[:last]), fault.path[last]
	asNeeded := func(value any) bool { return (value != nil) == fault.present }
	for n, value := range root.Values(object) {
		if n == parent && value != nil && slices.ContainsFunc(valuesAt(n, value, step), asNeeded) {
			return true
		}
	}
	return false
}

// valuesAt returns what lies one step down in a value of n. A field need not be in the schema, and is nil if missing.
func valuesAt(n *model.Node, value any, step string) (values []any) {
	if step != model.Each {
		fields, _ := value.(request.Object)
		return []any{fields[step]}
	}
	for part := range n.Parts(value) {
		values = append(values, part.Value)
	}
	return values
}
