package install

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// overBudget describes a rule whose cost is factor times a budget, and says what to bound.
func overBudget(v *rules.Version, c compiled, what string, factor float64) problem {
	p := problem{node: c.node, setting: model.Setting{Rule: c.rule().Rule}, overBudget: true}
	p.message = fmt.Sprintf("%s is %.3g times the cost budget of Kubernetes %s; ", what, factor, v.Release)

	drivers := costDrivers(c, v.Release)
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

// costDrivers returns the unbounded nodes that make a rule costly. It bounds them all, and then frees
// one at a time: a driver is one that alone more than doubles the cost.
func costDrivers(c compiled, r release.Release) (drivers []*model.Node) {
	var unbounded []*model.Node
	for above := c.node.Parent; above != nil; above = above.Parent {
		if above.Elem != nil {
			unbounded = append(unbounded, above)
		}
	}
	for n := range c.node.All() {
		mayBeRead := n == c.node || n.Name == model.Each || strings.Contains(c.rule().Rule, n.Name)
		hasSize := n.Elem != nil || n.Schema.XIntOrString || n.Schema.Type == "string" && len(n.Schema.Enum) == 0
		if mayBeRead && hasSize {
			unbounded = append(unbounded, n)
		}
	}
	unbounded = slices.DeleteFunc(unbounded, func(n *model.Node) bool { return maxSize(n.Schema) != nil })

	least := compile(c.node, r, unbounded)[c.index].cost
	for i, n := range unbounded {
		others := slices.Concat(unbounded[:i], unbounded[i+1:])
		if compile(c.node, r, others)[c.index].cost > 2*least {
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
