package scan

import (
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// validators are the forms of one version's schema that a judge needs.
type validators struct {
	// whole is the version as a server has it, and withoutRules is the same without CEL.
	whole, withoutRules *admit.Validator
	// keywords also lacks the status subresource, so that a create covers the status. It keeps the scale checks.
	keywords *admit.Validator
	rules    *admit.StoredRules
	// rulesWithoutFieldPaths reports each rule where it stands. It is nil if rules does so too.
	rulesWithoutFieldPaths *admit.StoredRules
}

// compileValidators compiles a version for objects that are stored in the version storedIn.
func compileValidators(kind *model.Kind, storedIn string) (v validators, err error) {
	compile := func(crd *apiextv1.CustomResourceDefinition) (*admit.Validator, error) {
		validator, err := admit.New(crd, kind.Version, release.Newest)
		if err != nil || storedIn == kind.Version {
			return validator, err
		}
		return validator.Converted(), nil
	}
	if v.whole, err = compile(kind.Rewrite((*model.Node).AddGuards)); err != nil {
		return v, err
	}
	v.rules = v.whole.StoredRules()
	if v.withoutRules, err = compile(kind.Rewrite(dropRules)); err != nil {
		return v, err
	}
	withoutStatus := kind.Rewrite(dropRules)
	if sub := kind.Entry.Subresources; sub != nil {
		withoutStatus.Spec.Versions[0].Subresources = &apiextv1.CustomResourceSubresources{Scale: sub.Scale}
	}
	if v.keywords, err = compile(withoutStatus); err != nil {
		return v, err
	}
	if !hasFieldPaths(kind.Root) {
		return v, nil
	}
	withoutFieldPaths, err := compile(kind.Rewrite(dropFieldPaths))
	if err != nil {
		return v, err
	}
	v.rulesWithoutFieldPaths = withoutFieldPaths.StoredRules()
	return v, nil
}

func dropRules(n *model.Node, s *apiextv1.JSONSchemaProps) {
	n.AddGuards(s)
	s.XValidations = nil
}

func dropFieldPaths(n *model.Node, s *apiextv1.JSONSchemaProps) {
	n.AddGuards(s)
	s.XValidations = slices.Clone(s.XValidations)
	for i := range s.XValidations {
		s.XValidations[i].FieldPath = ""
	}
}

func hasFieldPaths(root *model.Node) bool {
	for n := range root.All() {
		if slices.ContainsFunc(n.AllRules(), func(r apiextv1.ValidationRule) bool { return r.FieldPath != "" }) {
			return true
		}
	}
	return false
}

// pruner is a version that prunes and defaults an object on its way to or from etcd, and validates nothing.
type pruner struct {
	version string
	schema  *admit.Validator
}

// compilePruner returns nil for no version.
func compilePruner(kind *model.Kind) (*pruner, error) {
	if kind == nil {
		return nil, nil
	}
	schema, err := admit.New(kind.Rewrite(dropRules), kind.Version, release.Newest)
	if err != nil {
		return nil, err
	}
	return &pruner{kind.Version, schema}, nil
}

// unknown returns the fields of an object that p prunes. A nil p prunes none.
func (p *pruner) unknown(object request.Object) []location.Location {
	if p == nil {
		return nil
	}
	return p.schema.Read(object).Unknown
}

func immutableNodes(root *model.Node) map[*model.Node]bool {
	immutable := map[*model.Node]bool{}
	for n := range root.All() {
		for _, rule := range n.Schema.XValidations {
			for _, path := range celexpr.Unchanged(rule.Rule) {
				if node := n.Find(path); node != nil {
					immutable[node] = true
				}
			}
		}
	}
	return immutable
}
