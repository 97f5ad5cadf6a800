package mutate

import (
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutation"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// compile returns an offline apiserver for the kind with changed as the schema
// of the mutant's node, or with no change if that is nil. Unless it is to be
// whole, it has no rule but the one that the mutant is of.
func (b *bench) compile(m mutation.Mutant, changed *mutation.Schema, whole bool) (*admit.Validator, error) {
	var build func(n *model.Node) mutation.Schema
	build = func(n *model.Node) mutation.Schema {
		s := *n.Schema
		if n == m.Node && changed != nil {
			s = *changed
		}
		if n == m.Node.Parent && changed != nil && m.Keyword == mutation.Required {
			s.Required = slices.DeleteFunc(slices.Clone(s.Required), func(name string) bool { return name == m.Node.Name })
		}
		switch {
		case whole:
		case n == m.Node:
			s.XValidations = m.Alone(&s).XValidations
		default:
			s.XValidations = nil
		}
		if len(n.Fields) > 0 {
			s.Properties = make(map[string]mutation.Schema, len(n.Fields))
		}
		for _, field := range n.Fields {
			s.Properties[field.Name] = build(field)
		}
		if n.IsMap() {
			s.AdditionalProperties = &apiextv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(build(n.Elem))}
		} else if n.Elem != nil {
			s.Items = &apiextv1.JSONSchemaPropsOrArray{Schema: new(build(n.Elem))}
		}
		return s
	}
	crd := *b.kind.CRD
	version := crd.Spec.Versions[slices.IndexFunc(crd.Spec.Versions, func(v apiextv1.CustomResourceDefinitionVersion) bool { return v.Name == b.kind.Version })]
	version.Schema = &apiextv1.CustomResourceValidation{OpenAPIV3Schema: new(build(b.kind.Root))}
	crd.Spec.Versions = []apiextv1.CustomResourceDefinitionVersion{version}
	return admit.New(&crd, version.Name, release.Newest)
}
