package install

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
)

// compiler compiles rules as one Kubernetes release does.
type compiler struct {
	release *version.Version
	env     *environment.EnvSet
}

type compiled struct {
	err  string
	cost float64
}

// checkRules reports the rules that release does not compile, or finds too costly.
func checkRules(kind *model.Kind, release *version.Version) []Problem {
	// A server compiles new rules in the environment of the release before it.
	c := compiler{release: release, env: environment.MustBaseEnvSet(release.SubtractMinor(1))}
	var problems []Problem
	var total, highest float64
	var costliest func() Problem
	for node := range kind.Root.All() {
		for i, result := range c.compile(node, nil) {
			rule := node.AllRules()[i].Rule
			overBudget := func(what string, factor float64) Problem {
				advice, fix, culprit := c.blame(node, i)
				p := problemAt(kind, node, rule, "%s is %.3g times the cost budget of Kubernetes %s; %s", what, factor, release, advice)
				p.Fix, p.Culprit = fix, culprit
				return p
			}
			switch {
			case result.err != "":
				problems = append(problems, problemAt(kind, node, rule, "on Kubernetes %s, %s%s", release, result.err, reservedWordHint(result.err)))
			case result.cost > validation.StaticEstimatedCostLimit:
				problems = append(problems, overBudget("the rule's estimated cost", result.cost/validation.StaticEstimatedCostLimit))
			default:
				if total += result.cost; result.cost > highest {
					highest = result.cost
					costliest = func() Problem {
						return overBudget("this is the costliest rule, and the estimate for all rules together", total/validation.StaticEstimatedCRDCostLimit)
					}
				}
			}
		}
	}
	if total > validation.StaticEstimatedCRDCostLimit {
		problems = append(problems, costliest())
	}
	return problems
}

var reservedField = regexp.MustCompile(`undefined field '(as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)'`)

func reservedWordHint(compileError string) string {
	if m := reservedField.FindStringSubmatch(compileError); m != nil {
		return fmt.Sprintf("\n%s is a reserved word, which compiles only from Kubernetes 1.32: write __%[1]s__", m[1])
	}
	return ""
}

// compile compiles node's rules as if the nodes in bounded held one element at
// most. It returns nothing for a schema that the server refuses for other reasons.
func (c compiler) compile(node *model.Node, bounded []*model.Node) []compiled {
	if len(node.AllRules()) == 0 {
		return nil
	}
	schema := *node.Schema
	schema.XValidations = node.AllRules()
	s, err := admit.Structural(&schema)
	if err != nil {
		return nil
	}
	c.adjust(s, node, bounded)
	declType := celmodel.SchemaDeclType(s, node.Parent == nil || s.XEmbeddedResource)
	results, err := cel.Compile(s, declType, celconfig.PerCallLimit, c.env, cel.NewExpressionsEnvLoader())
	if err != nil {
		return nil
	}
	copies := 1.0
	for above := node.Parent; above != nil; above = above.Parent {
		if above.Elem != nil && !slices.Contains(bounded, above) {
			copies *= sizeBound(above.Schema)
		}
	}
	out := make([]compiled, len(results))
	for i, r := range results {
		out[i].cost = float64(r.MaxCost) * copies
		if math.IsInf(copies, 1) || math.IsNaN(copies) {
			out[i].cost = float64(r.MaxCost) * float64(r.MaxCardinality)
		}
		if r.Error != nil {
			out[i].err = r.Error.Detail
		} else if r.MessageExpressionError != nil {
			out[i].err = r.MessageExpressionError.Detail
		}
	}
	return out
}

// adjust edits the bounds in s, the structural form of node, to the ones that the estimate is to see.
func (c compiler) adjust(s *structuralschema.Structural, node *model.Node, bounded []*model.Node) {
	if slices.Contains(bounded, node) {
		one := new(int64(1))
		s.ValueValidation = &structuralschema.ValueValidation{MaxItems: one, MaxProperties: one, MaxLength: one}
	} else if s.XIntOrString && s.ValueValidation != nil && c.release.LessThan(version.MajorMinor(1, 34)) {
		s.ValueValidation.MaxLength = nil
	}
	for _, field := range node.Fields {
		child := s.Properties[field.Name]
		c.adjust(&child, field, bounded)
		s.Properties[field.Name] = child
	}
	if node.Elem != nil && s.Items != nil {
		c.adjust(s.Items, node.Elem, bounded)
	} else if node.Elem != nil {
		c.adjust(s.AdditionalProperties.Structural, node.Elem, bounded)
	}
}

func sizeBound(s *apiextv1.JSONSchemaProps) float64 {
	bound := map[string]*int64{"array": s.MaxItems, "object": s.MaxProperties, "string": s.MaxLength}[s.Type]
	if bound == nil {
		return math.Inf(1)
	}
	return float64(*bound)
}

// blame finds the unbounded values that drive a rule's cost, by bounding all the others.
func (c compiler) blame(node *model.Node, rule int) (advice, fix string, culprit *model.Node) {
	var suspects []*model.Node
	for above := node.Parent; above != nil; above = above.Parent {
		if above.Elem != nil {
			suspects = append(suspects, above)
		}
	}
	for n := range node.All() {
		named := n == node || n.Name == model.Each || strings.Contains(node.AllRules()[rule].Rule, n.Name)
		if named && (n.Elem != nil || n.Schema.XIntOrString || n.Schema.Type == "string" && len(n.Schema.Enum) == 0) {
			suspects = append(suspects, n)
		}
	}
	suspects = slices.DeleteFunc(suspects, func(n *model.Node) bool { return !math.IsInf(sizeBound(n.Schema), 1) })

	floor := c.compile(node, suspects)[rule].cost
	var culprits, fixes []string
	for i, n := range suspects {
		if c.compile(node, slices.Delete(slices.Clone(suspects), i, i+1))[rule].cost > 2*floor {
			what, marker := remedy(n)
			culprits = append(culprits, fmt.Sprintf("%s is an unbounded %s: add %s", n.Path, what, marker))
			fixes, culprit = append(fixes, marker), cmp.Or(culprit, n)
		}
	}
	if len(culprits) == 0 {
		return "lower the bounds on what it reads and on the lists around it, or simplify it", "+kubebuilder:validation:MaxItems=16", nil
	}
	return strings.Join(culprits, "; "), fixes[0], culprit
}

func remedy(n *model.Node) (what, marker string) {
	switch {
	case n.IsList():
		what, marker = "list", "+kubebuilder:validation:MaxItems=64"
	case n.IsMap():
		what, marker = "map", "+kubebuilder:validation:MaxProperties=64"
	case n.Schema.XIntOrString:
		what, marker = "int-or-string, whose maxLength counts only from Kubernetes 1.34", "+kubebuilder:validation:Pattern=... in place of the rule"
	default:
		what, marker = "string", "+kubebuilder:validation:MaxLength=256"
	}
	if n.Name == model.Each {
		marker = "+crdsmith:at=[*] " + marker
	}
	return what, marker
}
