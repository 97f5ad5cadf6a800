package diff

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/narrowing"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// negligibleCost is what a rule may add to a write unnoticed: a ten-thousandth of the budget. Without it, every
// has(self.x) would be a warning in a CRD that has one costly rule.
const negligibleCost = celconfig.RuntimeCELCostBudget / 10_000

// provedRule is a new rule that is true of all that the old schema admits. The server still refuses an object on
// which it takes too long to find that out.
type provedRule struct {
	constraint.Constraint
	// widened is the old rule that it keeps as an alternative, if there is one.
	widened *constraint.Constraint
}

// proved notes a rule for costs, unless it starts with one that is gone: then the rest never runs on an old object.
func (d *schemaDiff) proved(c constraint.Constraint, gone []constraint.Constraint) {
	rule := provedRule{Constraint: c}
	for _, old := range rulesAmong(gone) {
		was, is := alternatives(old), alternatives(c)
		if len(was) > 0 && slices.Equal(was, is[:min(len(was), len(is))]) {
			return
		}
		if widens(c.Rule().Rule, old.Rule().Rule) {
			rule.widened = &old
		}
	}
	d.provedRules = append(d.provedRules, rule)
}

func alternatives(c constraint.Constraint) (printed []string) {
	var operands []ast.Expr
	if tree, parses := celexpr.Parse(c.Rule().Rule); parses {
		operands = celexpr.Operands(tree, operators.LogicalOr)
	}
	for _, operand := range operands {
		printed = append(printed, celexpr.Print(operand))
	}
	if slices.Contains(printed, "") {
		return nil
	}
	return printed
}

// costs warns of each proved rule that may run out of cost on an object that the old CRD stores.
func (d *schemaDiff) costs(roots narrowing.Pair) {
	if len(d.provedRules) == 0 {
		return
	}
	sized := withOldSizes(d.change.Next.Kind(), roots)
	after := install.RunningCosts(sized)
	var total float64
	for _, costs := range after {
		for _, cost := range costs {
			total += cost.All
		}
	}
	for _, rule := range d.provedRules {
		n := sized.Find(rule.Node.Path)
		cost := costOf(rule.Rule(), n, after)
		added := cost.All
		if old := rule.widened; old != nil {
			added -= costOf(old.Rule(), old.Node, install.RunningCosts(old.Node)).All
		}
		var limit string
		switch {
		case added <= negligibleCost:
			continue
		case cost.Once > celconfig.PerCallLimit:
			limit = "the cost limit of one rule"
		case total > celconfig.RuntimeCELCostBudget:
			limit = "the cost budget of all rules"
		default:
			continue
		}
		d.report(rule.Node, rule.Path(), report.Finding{
			Severity: report.Warning, Cause: "rule-cost",
			Message: fmt.Sprintf("rule %s is new, and true of all that the old CRD admits; "+
				"cannot decide whether a large object exceeds %s, and is refused", argument(rule.Constraint), limit),
			Remedy: fix("run `crdsmith scan`, which runs the rules on the stored objects"),
		})
	}
}

func costOf(
	rule apiextv1.ValidationRule, n *model.Node, costs map[*model.Node][]install.RunningCost,
) install.RunningCost {
	i := slices.IndexFunc(n.AllRules(), func(other apiextv1.ValidationRule) bool { return other.Rule == rule.Rule })
	return costs[n][i]
}

// withOldSizes returns the new schema, with no value larger than it can be in an object that the old CRD stores.
func withOldSizes(next *model.Kind, roots narrowing.Pair) *model.Node {
	olds := map[*model.Node][]*model.Node{}
	// absent has the nodes that no such object has.
	absent := map[*model.Node]bool{}
	var pairUp func(narrowing.Pair)
	pairUp = func(p narrowing.Pair) {
		olds[p.Next] = append(olds[p.Next], p.Old)
		for _, below := range p.Below() {
			pairUp(below)
		}
		for _, is := range p.Next.Fields {
			absent[is] = olds[is] == nil && is.Schema.Default == nil && !p.Old.KeepsUnknown()
		}
	}
	pairUp(roots)

	sized := next.Rewrite(func(n *model.Node, s *apiextv1.JSONSchemaProps) {
		n.AddGuards(s)
		absent[n] = absent[n] || absent[n.Parent]
		if absent[n] {
			none := new(int64(0))
			s.MaxItems, s.MaxProperties, s.MaxLength = none, none, none
			s.MinItems, s.MinLength, s.XValidations = nil, nil, nil // a minimum of 1 would now read as a guard
		} else if len(olds[n]) == 1 {
			old := olds[n][0].Schema
			s.MaxItems = lower(s.MaxItems, old.MaxItems)
			s.MaxProperties = lower(s.MaxProperties, old.MaxProperties)
			s.MaxLength = lower(s.MaxLength, old.MaxLength)
		}
	})
	return model.FromCRDs(sized).Kinds[0].Root
}

// lower returns the lower of two bounds, either of which may be missing.
func lower(a, b *int64) *int64 {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}
