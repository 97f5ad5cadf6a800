package install

import (
	"encoding/json"
	"fmt"
	"regexp"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/memo"
)

// compileAll returns every rule at or below root, as release r reads it.
func compileAll(root *model.Node, r release.Release) (all []compiled) {
	// An API repeats a few schemas with rules many times, above all an integer with its guard.
	var alike memo.Map[string, []compiled]
	for n := range root.All() {
		if len(n.AllRules()) == 0 {
			continue
		}
		s := newSubject(n, nil)
		if !n.IsLeaf() || isResource(n) {
			all = append(all, s.compile(r)...)
			continue
		}
		schema := n.GuardedSchema()
		schema.Description = ""
		key, _ := json.Marshal(schema) // a schema always encodes
		for _, c := range alike.Get(string(key), func() []compiled { return s.compile(r) }) {
			c.subject = s
			all = append(all, c)
		}
	}
	return all
}

// checkCEL returns the rules that some release from the oldest on does not compile, or finds too
// costly. Each problem is that of the first such release.
func checkCEL(v *rules.Version) (problems []problem) {
	all := compileAll(v.Root, v.Release)
	for _, c := range all {
		if c.err != nil {
			problems = append(problems, uncompiled(v, c))
		} else if c.reliesOnLeniency() {
			problems = append(problems, uncompiledLater(v, c)...)
		}
	}
	return append(problems, checkCosts(v, all)...)
}

func checkCosts(v *rules.Version, all []compiled) (problems []problem) {
	totalReported := false
	for _, r := range pricingReleases(v.Release) {
		var total, highest float64
		var costliest compiled
		var affordable []compiled
		for _, c := range all {
			p := c.price(r)
			if p.worst() > validation.StaticEstimatedCostLimit {
				what := "the rule's estimated cost"
				if p.message > p.rule {
					what = "the estimated cost of the rule's messageExpression"
				}
				problems = append(problems, overBudget(v, c, r, what, p.worst()/validation.StaticEstimatedCostLimit))
				continue
			}
			affordable = append(affordable, c)
			total += p.total()
			if p.total() > highest {
				costliest, highest = c, p.total()
			}
		}
		all = affordable
		if total > validation.StaticEstimatedCRDCostLimit && !totalReported {
			const what = "this is the costliest rule, and the estimate for all rules together"
			problems = append(problems, overBudget(v, costliest, r, what, total/validation.StaticEstimatedCRDCostLimit))
			totalReported = true
		}
	}
	return problems
}

// errorOn returns why release r does not compile the rule, or nil if it does.
func (c compiled) errorOn(r release.Release) error { return c.compile(r)[c.index].err }

func notCompiledOn(r release.Release, c compiled, err error) problem {
	return problem{
		node: c.node, setting: model.Setting{Rule: c.rule().Rule}, from: r,
		message: fmt.Sprintf("on Kubernetes %s, %v", r, err),
	}
}

// uncompiled describes a rule that the oldest release does not compile, and names the first that does.
func uncompiled(v *rules.Version, c compiled) problem {
	p := notCompiledOn(v.Release, c, c.err)
	p.explainCurlyQuote(v, c.rule())
	if word, ok := refusal.ReservedWord(c.err.Error()); ok && !v.Release.Has(release.ReservedWordFields) {
		escaped := "__" + word + "__"
		p.message += fmt.Sprintf("\n%s is a reserved word, which compiles only from Kubernetes %s: write %s",
			word, release.ReservedWordFields.Since(), escaped)
		selection := regexp.MustCompile(`(\.\??)` + word + `\b`)
		p.remedy = v.Site(c.node).Rewrite(c.rule(), selection.ReplaceAllString(c.rule().Rule, "${1}"+escaped))
		return p
	}
	for r := v.Release + 1; r <= release.Newest; r++ {
		if c.errorOn(r) == nil {
			p.note = fmt.Sprintf("\nthe rule compiles from Kubernetes %s", r)
			p.remedy.Fix = "reword the rule, or " + requireRelease(r)
			break
		}
	}
	return p
}

// uncompiledLater describes a rule that compiles only until some release.
func uncompiledLater(v *rules.Version, c compiled) []problem {
	for r := v.Release + 1; r <= release.Newest; r++ {
		if err := c.errorOn(r); err != nil {
			return []problem{notCompiledOn(r, c, err)}
		}
	}
	return nil
}
