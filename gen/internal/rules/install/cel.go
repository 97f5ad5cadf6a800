package install

import (
	"fmt"
	"regexp"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// compiled is one CEL rule of a node, as the oldest release sees it.
type compiled struct {
	node  *model.Node
	index int
	// err is the compiler's, and cost the estimate for all copies of the node in one object.
	err  string
	cost float64
}

func (c compiled) rule() apiextv1.ValidationRule { return c.node.AllRules()[c.index] }

// checkCEL returns the rules that the oldest release does not compile, or finds too costly.
func checkCEL(v *rules.Version) (problems []problem) {
	var total float64
	var costliest compiled
	for n := range v.Root.All() {
		for _, c := range compile(n, v.Release, nil) {
			switch {
			case c.err != "":
				problems = append(problems, uncompiled(v, c))
			case c.cost > validation.StaticEstimatedCostLimit:
				const what = "the rule's estimated cost"
				problems = append(problems, overBudget(v, c, what, c.cost/validation.StaticEstimatedCostLimit))
			default:
				total += c.cost
				if c.cost > costliest.cost {
					costliest = c
				}
			}
		}
	}
	if total > validation.StaticEstimatedCRDCostLimit {
		const what = "this is the costliest rule, and the estimate for all rules together"
		problems = append(problems, overBudget(v, costliest, what, total/validation.StaticEstimatedCRDCostLimit))
	}
	return problems
}

func uncompiled(v *rules.Version, c compiled) problem {
	rule := c.rule()
	p := problem{node: c.node, setting: model.Setting{Rule: rule.Rule}}
	p.message = fmt.Sprintf("on Kubernetes %s, %s", v.Release, c.err)
	p.explainCurlyQuote(v, rule)
	if word, ok := refusal.ReservedWord(c.err); ok {
		escaped := "__" + word + "__"
		p.message += fmt.Sprintf("\n%s is a reserved word, which compiles only from Kubernetes %s: write %s",
			word, release.ReservedWordFields.Since(), escaped)
		selection := regexp.MustCompile(`(\.\??)` + word + `\b`)
		p.remedy = v.Site(c.node).Rewrite(rule, selection.ReplaceAllString(rule.Rule, "${1}"+escaped))
	}
	return p
}

// compile compiles the rules of n as if the nodes in bounded held one element or character at most.
// It returns nothing for a schema that the server refuses for other reasons.
func compile(n *model.Node, r release.Release, bounded []*model.Node) (all []compiled) {
	if len(n.AllRules()) == 0 {
		return nil
	}
	schema := n.Rewrite(func(below *model.Node, s *apiextv1.JSONSchemaProps) {
		if slices.Contains(bounded, below) {
			one := new(int64(1))
			s.MaxItems, s.MaxProperties, s.MaxLength = one, one, one
		} else if s.XIntOrString && !r.Has(release.IntOrStringCost) {
			s.MaxLength = nil
		}
	})
	schema.XValidations = n.AllRules()
	s, err := admit.Structural(schema)
	if err != nil {
		return nil
	}
	declType := celmodel.SchemaDeclType(s, n.Parent == nil || s.XEmbeddedResource)
	env := environment.MustBaseEnvSet(r.CompatibilityVersion())
	results, err := cel.Compile(s, declType, celconfig.PerCallLimit, env, cel.NewExpressionsEnvLoader())
	if err != nil {
		return nil
	}
	for i, result := range results {
		copies, known := maxCopies(n, bounded)
		if !known {
			copies = float64(result.MaxCardinality) // as many as fit in a request
		}
		c := compiled{node: n, index: i, cost: float64(result.MaxCost) * copies}
		if result.Error != nil {
			c.err = result.Error.Detail
		} else if result.MessageExpressionError != nil {
			c.err = result.MessageExpressionError.Detail
		}
		all = append(all, c)
	}
	return all
}

// maxCopies returns how many values of n an object can hold, unless a list or a map above it has no bound.
func maxCopies(n *model.Node, bounded []*model.Node) (copies float64, known bool) {
	copies = 1
	for above := n.Parent; above != nil; above = above.Parent {
		if above.Elem == nil || slices.Contains(bounded, above) {
			continue
		}
		bound := maxSize(above.Schema)
		if bound == nil {
			return 0, false
		}
		copies *= float64(*bound)
	}
	return copies, true
}

func maxSize(s *apiextv1.JSONSchemaProps) *int64 {
	switch s.Type {
	case "array":
		return s.MaxItems
	case "object":
		return s.MaxProperties
	case "string":
		return s.MaxLength
	}
	return nil
}
