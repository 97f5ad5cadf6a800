package casebook

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// knownFault is a place where the Go type is known to fail.
type knownFault struct {
	path model.Path
	// present says whether it fails on an object that has a value there, or on one that lacks it.
	present bool
}

// AddFault notes a fault that a waiver or check: warn lets pass. It lies in a value at path or, if the witness has
// none there, in leaving that out.
func (b *Book) AddFault(path model.Path, witness request.Object) {
	present := witness == nil || b.hits(witness, knownFault{path, true})
	b.faults = append(b.faults, knownFault{path, present})
}

// HasFaults reports whether AddFault has been called.
func (b *Book) HasFaults() bool { return len(b.faults) > 0 }

// ThroughGo decodes an object into the kind's Go type, and encodes it again. It returns nil if Go cannot.
type ThroughGo func(request.Object) (request.Object, error)

// SkipRoundTrips turns off the trip through Go for the admitted cases that meet a fault, and counts both sorts.
// If a uint at spec.size has a waived poison finding, the case that sets -1 is skipped, and the one that sets 1 is
// not. Nor is a case that fails away from any known fault: that is for the suite to report.
func (b *Book) SkipRoundTrips(through ThroughGo) (skipped, admitted int, err error) {
	for n := range b.Kind().Root.All() {
		for _, c := range b.Cases[n] {
			if !c.Reply.Admitted() {
				continue
			}
			admitted++
			stored := c.shortened()
			if !slices.ContainsFunc(b.faults, func(fault knownFault) bool { return b.hits(stored, fault) }) {
				continue
			}
			written, err := through(stored)
			if err != nil {
				return 0, 0, err
			}
			c.raw = written == nil || dropsUnknown(b.Kind().Root, stored, written) ||
				!b.Validator().Strict().Replace(stored, written, c.status).Admitted()
			if c.raw {
				skipped++
			}
		}
	}
	return skipped, admitted, nil
}

// enoughItems is how many items of a list at its maxItems show what Go makes of them all.
const enoughItems = 20

// shortened returns what the server has stored for a case. Of a long list that was derived it keeps the start,
// since the items are made alike.
func (c *Case) shortened() request.Object {
	value, _ := c.Path.Get(c.Reply.Stored)
	list, _ := value.([]any)
	least, _ := c.Node.SizeRange()
	keep := max(least, enoughItems)
	if c.Example || len(list) <= keep {
		return c.Reply.Stored
	}
	return c.Path.Set(c.Reply.Stored, list[:keep]).(request.Object)
}

// dropsUnknown reports whether a value of n has a field that Go has none for, which the suite's strict decoder refuses.
func dropsUnknown(n *model.Node, stored, written any) bool {
	fields, _ := stored.(request.Object)
	for name := range fields {
		at := location.Location{}.Field(name)
		_, kept := at.Get(written)
		if child := n.At(at); !kept && (child == nil || child.Go == nil) {
			return true
		}
	}
	for part := range n.Parts(stored) {
		inner, _ := location.Location{part.Step}.Get(written)
		if dropsUnknown(part.Node, part.Value, inner) {
			return true
		}
	}
	return false
}

// hits reports whether an object has the parent of the fault's path, and in it a value or none, as the fault needs.
func (b *Book) hits(object request.Object, fault knownFault) bool {
	if len(fault.path) == 0 {
		return true
	}
	return fault.isMetBelow(b.Kind().Root, object, fault.path)
}

// isMetBelow follows the rest of the fault's path, which is not empty, from a value of n.
func (f knownFault) isMetBelow(n *model.Node, value any, rest model.Path) bool {
	if n == nil || value == nil {
		return false
	}
	return slices.ContainsFunc(valuesAt(n, value, rest[0]), func(inner any) bool {
		if len(rest) == 1 {
			return (inner != nil) == f.present
		}
		return f.isMetBelow(n.Find(rest[:1]), inner, rest[1:])
	})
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
