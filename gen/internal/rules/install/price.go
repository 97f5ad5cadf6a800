package install

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// costFeatures are all that change an estimate.
var costFeatures = []release.Feature{
	release.EqualityCost, release.TrackedSizes, release.IntOrStringCost, release.NameCost, release.GlobalMatchesCost,
}

// pricingReleases returns oldest, and each later release that estimates otherwise than the one before it.
func pricingReleases(oldest release.Release) []release.Release {
	releases := []release.Release{oldest}
	for _, feature := range costFeatures {
		releases = append(releases, max(oldest, feature.Since()))
	}
	slices.Sort(releases)
	return slices.Compact(releases)
}

// subject is a node with rules, as CEL sees it: the types and the largest sizes of all that is in it.
type subject struct {
	node *model.Node
	// bounded are nodes that are taken to hold one element or character at most.
	bounded []*model.Node
	// relevant has the bounds that make a difference to the rules of this node.
	relevant ignoredBounds
	types    map[ignoredBounds]*apiservercel.DeclType
}

// ignoredBounds are the lengths that a release leaves out of its estimate.
type ignoredBounds struct{ intOrString, name bool }

func newSubject(n *model.Node, bounded []*model.Node) *subject {
	s := &subject{node: n, bounded: bounded, types: map[ignoredBounds]*apiservercel.DeclType{}}
	for below := range n.All() {
		if below.Schema.XIntOrString && below.Schema.MaxLength != nil {
			s.relevant.intOrString = true
		}
	}
	s.relevant.name = slices.ContainsFunc(n.AllRules(), readsMetadata)
	return s
}

func readsMetadata(rule apiextv1.ValidationRule) bool {
	return strings.Contains(rule.Rule+rule.MessageExpression, "metadata")
}

// typeOn returns the type of self on a release, or nil if the server refuses the schema or hides it from CEL.
func (s *subject) typeOn(r release.Release) *apiservercel.DeclType {
	ignored := ignoredBounds{
		intOrString: s.relevant.intOrString && !r.Has(release.IntOrStringCost),
		name:        s.relevant.name && !r.Has(release.NameCost),
	}
	if _, known := s.types[ignored]; !known {
		s.types[ignored] = s.declare(ignored)
	}
	return s.types[ignored]
}

func (s *subject) declare(ignored ignoredBounds) *apiservercel.DeclType {
	schema := s.node.Rewrite(func(below *model.Node, props *apiextv1.JSONSchemaProps) {
		switch {
		case slices.Contains(s.bounded, below):
			one := new(int64(1))
			props.MaxItems, props.MaxProperties, props.MaxLength = one, one, one
		case props.XIntOrString && ignored.intOrString:
			props.MaxLength = nil
		}
	})
	structural, err := admit.Structural(schema)
	if err != nil {
		return nil
	}
	if ignored.name {
		resources := structuralschema.Visitor{Structural: func(at *structuralschema.Structural) bool {
			return (at.XEmbeddedResource || at == structural && isResource(s.node)) && unboundNames(at)
		}}
		resources.Visit(structural)
	}
	return celmodel.SchemaDeclType(structural, isResource(s.node))
}

func isResource(n *model.Node) bool { return n.Parent == nil || n.Schema.XEmbeddedResource }

// unboundNames takes the length from the names in a resource's metadata, and reports whether it did. The
// server declares those itself, unless the schema has them all.
func unboundNames(resource *structuralschema.Structural) bool {
	declared := celmodel.WithTypeAndObjectMeta(resource)
	if declared == resource {
		return false
	}
	names := declared.Properties["metadata"].Properties
	for name, field := range names {
		field.ValueValidation = nil
		names[name] = field
	}
	*resource = *declared
	return true
}

// price is what a release estimates for a rule. The cost of the rule is for all copies of its node in
// one object, and that of its message for one.
type price struct{ rule, message float64 }

func (p price) total() float64 { return p.rule + p.message }

// worst returns the figure that is held against the budget of a single expression.
func (p price) worst() float64 { return max(p.rule, p.message) }

func (c compiled) price(r release.Release) price {
	self := c.typeOn(r)
	if self == nil {
		return price{}
	}
	copies, known := maxCopies(c.node, c.bounded)
	if !known {
		// As many as fit in a request, with a comma after each.
		copies = float64(celconfig.MaxRequestSizeBytes / (self.MinSerializedSize + 1))
	}
	e := estimator{release: r, self: self}
	return price{rule: e.cost(c.check) * copies, message: e.cost(c.message)}
}

// estimator gives cel-go the sizes and the costs of calls that one release gives it.
type estimator struct {
	release release.Release
	self    *apiservercel.DeclType
}

func (e estimator) cost(x *expression) float64 {
	if x == nil {
		return 0
	}
	tree := x.tree
	if !e.release.Has(release.TrackedSizes) {
		tree = x.untracked()
	}
	estimate, _ := x.env.EstimateCost(tree, e) // only an option can fail, and there is none
	return float64(estimate.Max)
}

// EstimateSize implements checker.CostEstimator.
func (e estimator) EstimateSize(value checker.AstNode) *checker.SizeEstimate {
	if declared := e.follow(value.Path()); declared != nil {
		return &checker.SizeEstimate{Max: uint64(declared.MaxElements)}
	}
	if !e.release.Has(release.TrackedSizes) && isSizedByTracking(value) {
		return new(checker.UnknownSizeEstimate())
	}
	return nil
}

// follow returns the type at a path. Like the server, it takes any first step for self.
func (e estimator) follow(path []string) *apiservercel.DeclType {
	if len(path) == 0 {
		return nil
	}
	at := e.self
	for _, step := range path[1:] {
		switch field := at.Fields[step]; {
		case step == "@items" || step == "@values":
			at = at.ElemType
		case step == "@keys":
			at = at.KeyType
		case field != nil:
			at = field.Type
		default:
			return nil
		}
		if at == nil {
			return nil
		}
	}
	return at
}

// EstimateCallCost implements checker.CostEstimator.
func (e estimator) EstimateCallCost(
	function, overload string, target *checker.AstNode, args []checker.AstNode,
) *checker.CallEstimate {
	switch {
	case function == forget:
		return &checker.CallEstimate{}
	case function == sizedAs:
		return &checker.CallEstimate{ResultSize: cmp.Or(args[1].ComputedSize(), new(checker.UnknownSizeEstimate()))}
	case overload == overloads.Matches && !e.release.Has(release.GlobalMatchesCost):
		return &checker.CallEstimate{CostEstimate: checker.FixedCostEstimate(1)}
	case function == operators.Equals && !e.release.Has(release.EqualityCost):
		return nil // cel-go then goes by the sizes, as it does for !=
	}
	estimate := (&library.CostEstimator{SizeEstimator: e}).EstimateCallCost(function, overload, target, args)
	if estimate != nil && function == "url" && !e.release.Has(release.EqualityCost) {
		estimate.ResultSize = nil
	}
	return estimate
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
