package install

import (
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// checkStrayItems reports each scalar that also describes items or values with parts of their own. If the version has
// a CEL rule anywhere, a server without release.StrayItems looks for the CEL type of those parts, and panics. Any server
// may do so as it validates the CRD, if the parts have rules themselves. crashed says that the linked one did.
func checkStrayItems(v *rules.Version, crashed bool) (problems []problem) {
	nodes := slices.Collect(v.Root.All())
	hasRules := func(n *model.Node) bool { return len(n.AllRules()) > 0 }
	isUnserved := !v.Release.Has(release.StrayItems) && slices.ContainsFunc(nodes, hasRules)
	for _, n := range nodes {
		if n.Elem == nil || n.Elem.IsLeaf() || !isScalarToCEL(n) || !isSeenByCEL(n) {
			continue
		}
		var harm string
		switch {
		case crashed && slices.ContainsFunc(slices.Collect(n.Elem.All()), hasRules):
			harm = "the server cannot compile the rules below it"
		case isUnserved:
			harm = "before Kubernetes 1.30.4 the CRD installs and each request for the kind fails"
		default:
			continue
		}
		scalar := "of type " + n.Schema.Type
		if n.Schema.XIntOrString {
			scalar = "an int-or-string"
		}
		p := problem{node: n}
		p.remedy.Fix = "delete the marker that changes its type, or rename an inlined field that has the same JSON name"
		p.message = fmt.Sprintf("this is %s and also a list or a map, so %s; %s", scalar, harm, p.remedy.Fix)
		problems = append(problems, p)
	}
	return problems
}

func isScalarToCEL(n *model.Node) bool {
	return n.Schema.XIntOrString || !slices.Contains([]string{"", "array", "object"}, n.Schema.Type)
}

// isSeenByCEL reports whether all that lies above n is an object, a list or a map to CEL.
func isSeenByCEL(n *model.Node) bool {
	for above := n.Parent; above != nil; above = above.Parent {
		if above.Schema.Type == "" || isScalarToCEL(above) {
			return false
		}
	}
	return true
}
