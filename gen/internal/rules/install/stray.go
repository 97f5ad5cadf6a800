package install

import (
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// checkStrayItems reports each node that describes items or values although its type has none, where that harms. CEL
// has no type for them. If the version has a rule anywhere, a server without release.StrayItems looks for one, and
// panics. Any server may do so as it validates the CRD, if they have rules themselves; panicked says that ours did.
func checkStrayItems(v *rules.Version, panicked bool) (problems []problem) {
	isUnserved := !v.Release.Has(release.StrayItems) && hasRules(v.Root)
	for n := range v.Root.All() {
		if !hasStrayItems(n) || !isSeenByCEL(n) {
			continue
		}
		var harm string
		switch {
		case panicked && hasRules(n.Elem):
			harm = "the server fails on the rules below it, and drops the request that installs the CRD"
		case isUnserved && (!n.Elem.IsLeaf() || hasRules(n.Elem)):
			harm = "before Kubernetes 1.30.4 the CRD installs and each request for the kind fails"
		default:
			continue
		}
		collection, other := "map", "of type "+n.Schema.Type
		if n.IsList() {
			collection = "list"
		}
		if n.Schema.XIntOrString {
			other = "an int-or-string"
		}
		p := problem{node: n, message: fmt.Sprintf("this %s is also %s, so %s", collection, other, harm)}
		p.remedy.Fix = "delete the marker that changes its type, or rename an inlined field that has the same JSON name"
		problems = append(problems, p)
	}
	return problems
}

// hasRules reports whether there is a rule at or below n.
func hasRules(n *model.Node) bool {
	for below := range n.All() {
		if len(below.AllRules()) > 0 {
			return true
		}
	}
	return false
}

func hasStrayItems(n *model.Node) bool {
	return n.Elem != nil && hasScalarType(n) || n.Schema.Type == "object" && n.IsList()
}

func hasScalarType(n *model.Node) bool {
	return n.Schema.XIntOrString || !slices.Contains([]string{"", "array", "object"}, n.Schema.Type)
}

// isSeenByCEL reports whether all that lies above n is an object, a list or a map to CEL.
func isSeenByCEL(n *model.Node) bool {
	for above := n.Parent; above != nil; above = above.Parent {
		if above.Schema.Type == "" || hasScalarType(above) || hasStrayItems(above) {
			return false
		}
	}
	return true
}
