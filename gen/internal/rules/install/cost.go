package install

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// overBudget describes a rule whose cost is factor times a budget, and says what to bound.
func overBudget(v *rules.Version, c compiled, r release.Release, what string, factor float64) problem {
	p := problem{node: c.node, setting: model.Setting{Rule: c.rule().Rule}, from: r, overBudget: true}
	p.message = fmt.Sprintf("%s is %.3g times the cost budget of Kubernetes %s; ", what, factor, r)
	if reason, way := blameRelease(c, r); reason != "" {
		p.message += reason + ": " + way
		p.remedy.Fix = way
		return p
	}

	drivers := costDrivers(c, r)
	if len(drivers) == 0 {
		p.message += "lower the bounds on what it reads and on the lists around it, or simplify it"
		p.remedy.Fix = "use " + fix.Validation + "MaxItems=16"
		return p
	}
	var advice []string
	for _, n := range drivers {
		sort, marker := bound(n)
		advice = append(advice, fmt.Sprintf("%s is an unbounded %s: add %s", n.Path, sort, onField(n, marker)))
	}
	p.message += strings.Join(advice, "; ")

	first := drivers[0]
	if _, marker := bound(first); first.Schema.XIntOrString {
		p.remedy.Fix = "use " + onField(first, marker)
	} else {
		p.remedy = v.Site(first).Markers(marker)
	}
	return p
}

// blameRelease says so if a rule is costly because of how r estimates it, and what to write instead.
func blameRelease(c compiled, r release.Release) (reason, way string) {
	// Each change is to blame if the estimate on r's side of it is more than twice that on the other.
	isWorseWithout := func(f release.Feature) bool {
		return !r.Has(f) && c.price(f.Since()-1).worst() > 2*c.price(f.Since()).worst()
	}
	isWorseWith := func(f release.Feature) bool {
		return r.Has(f) && c.price(f.Since()).worst() > 2*c.price(f.Since()-1).worst()
	}
	switch {
	case isWorseWithout(release.EqualityCost):
		return "== on quantities, URLs and addresses has no bound before Kubernetes " +
				release.EqualityCost.Since().String(),
			"write a.compareTo(b) == 0 for quantities, and compare the others as strings"
	case isWorseWithout(release.TrackedSizes):
		return "optional values and the result of dyn() have no bound before Kubernetes " +
				release.TrackedSizes.Since().String(),
			"test the field with has(), and then read it directly"
	case isWorseWith(release.TrackedSizes):
		return "the variable of optMap and optFlatMap has no bound from Kubernetes " +
				release.TrackedSizes.Since().String(),
			"test the field with has(), and then read it directly"
	case isWorseWithout(release.NameCost) && c.price(release.Newest).worst() <= validation.StaticEstimatedCostLimit:
		return "metadata.name counts as 3 MiB long before Kubernetes " + release.NameCost.Since().String(),
			"read the name outside any loop, or only its size()"
	}
	return "", ""
}

// costDrivers returns the unbounded nodes that make a rule costly. It bounds them all, and then frees
// one at a time: a driver is one that alone more than doubles the cost.
func costDrivers(c compiled, r release.Release) (drivers []*model.Node) {
	var unbounded []*model.Node
	for above := c.node.Parent; above != nil; above = above.Parent {
		if above.Elem != nil {
			unbounded = append(unbounded, above)
		}
	}
	source := c.rule().Rule + c.rule().MessageExpression
	for n := range c.node.All() {
		mayBeRead := n == c.node || n.Name == model.Each || strings.Contains(source, n.Name)
		hasSize := n.Elem != nil || n.Schema.XIntOrString || n.Schema.Type == "string" && len(n.Schema.Enum) == 0
		if mayBeRead && hasSize {
			unbounded = append(unbounded, n)
		}
	}
	unbounded = slices.DeleteFunc(unbounded, func(n *model.Node) bool { return maxSize(n.Schema) != nil })

	costWith := func(bounded []*model.Node) float64 {
		c.subject = newSubject(c.node, bounded)
		return c.price(r).worst()
	}
	least := costWith(unbounded)
	for i, n := range unbounded {
		others := slices.Concat(unbounded[:i], unbounded[i+1:])
		if costWith(others) > 2*least {
			drivers = append(drivers, n)
		}
	}
	return drivers
}

// bound returns what sort of value n is, and the marker that bounds it.
func bound(n *model.Node) (sort, marker string) {
	switch {
	case n.IsList():
		return "list", fix.Validation + "MaxItems=64"
	case n.IsMap():
		return "map", fix.Validation + "MaxProperties=64"
	case n.Schema.XIntOrString:
		sort = "int-or-string, whose maxLength counts only from Kubernetes " + release.IntOrStringCost.Since().String()
		return sort, fix.Validation + "Pattern=... in place of the rule"
	}
	return "string", fix.Validation + "MaxLength=256"
}

// onField spells a marker for n as it would stand on the Go field that holds n.
func onField(n *model.Node, marker string) string {
	if n.Name == model.Each {
		return "+crdsmith:at=[*] " + marker
	}
	return marker
}
