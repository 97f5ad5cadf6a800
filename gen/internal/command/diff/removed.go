package diff

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/operators"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

// removedRules warns of each rule that is gone while nothing else refuses what it did. That breaks no stored object,
// but whoever reads the objects may count on it. It is the search for a new rule's witness, with the sides swapped.
func (v *versions) removedRules(p pair) {
	backwards := &versions{comparison: v.comparison, old: v.next, next: v.old}
	swapped := pair{old: p.next, next: p.old}
	has := split(p.next.Schema, "")
	for _, c := range split(p.old.Schema, "") {
		rule := c.rule()
		if rule == nil || isKept(*rule, p.next.Schema.XValidations) || implied(swapped, has, c) {
			continue
		}
		tries, _ := backwards.suspects(swapped, c)
		witness, found := backwards.search(swapped, backwards.constraintCheck(swapped, c), tries)
		if !found {
			continue
		}
		f := witness
		f.Refusal = "" // it is the old CRD that refuses
		f.Message = fmt.Sprintf("rule %s is removed, so the new CRD admits what the old one refuses: %s",
			c.value(), witness.Refusal)
		f.Pos = v.before.NodePos(v.old.Kind(), p.old, c.at)
		v.report(report.Warning, p.next, "", "removed-rule", "keep it, unless nothing counts on it", f)
	}
}

// isKept reports whether one of rules is old itself, or old with more alternatives.
func isKept(old apiextv1.ValidationRule, rules apiextv1.ValidationRules) bool {
	had := alternatives(old)
	return slices.ContainsFunc(rules, func(rule apiextv1.ValidationRule) bool {
		has := alternatives(rule)
		lost := slices.ContainsFunc(had, func(one string) bool { return one == "" || !slices.Contains(has, one) })
		return rule.Rule == old.Rule || !lost
	})
}

func alternatives(rule apiextv1.ValidationRule) []string {
	e, ok := automata.ParseRule(rule.Rule)
	if !ok {
		return []string{rule.Rule}
	}
	return spellings(operands(e, operators.LogicalOr))
}
