// Package admit is the offline apiserver. It judges custom resources with the server's own code: pruning,
// defaulting, schema, list types, CEL rules and ratcheting.
package admit

import (
	"fmt"
	"slices"
	"sync/atomic"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// Validator judges objects of one version of one CRD. It is safe for concurrent use, and never changes its input.
type Validator struct {
	namespaced bool
	strict     bool
	converted  bool
	structural *structuralschema.Structural
	defaults   *structuralschema.Structural
	// embedding is the schema if it embeds a resource. Otherwise it is nil, which spares the search for metadata.
	embedding *structuralschema.Structural
	create    rest.RESTCreateStrategy
	update    rest.RESTUpdateStrategy
	status    rest.RESTUpdateStrategy
	// wideRules are those that the strategies lack.
	wideRules *cel.Validator
	// statusKeywords is nil without a status subresource, or a schema for it.
	statusKeywords validation.SchemaValidator
	hasStatus      bool
	// unratcheted is set to judge status writes as a release without release.StatusRatcheting does.
	unratcheted *StoredRules
	// lastCreation is shared with the copies of v, which admit a create without unknown fields alike.
	lastCreation *atomic.Pointer[creation]
}

// New compiles one version of crd. It does not check that the CRD would install.
//
// The release decides which formats are enforced, and what passes for an integer. In all else, such as its
// wording and the ratcheting of status writes, the validator behaves as release.Newest does.
func New(crd *apiextv1.CustomResourceDefinition, version string, r release.Release) (*Validator, error) {
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextv1.CustomResourceDefinitionVersion) bool {
		return v.Name == version && v.Schema != nil && v.Schema.OpenAPIV3Schema != nil
	})
	if i < 0 {
		return nil, fmt.Errorf("CRD %s has no schema for version %s", crd.Name, version)
	}
	validator, err := compile(crd, &crd.Spec.Versions[i], r)
	if err != nil {
		return nil, fmt.Errorf("CRD %s, version %s: %w", crd.Name, version, err)
	}
	return validator, nil
}

// HasStatus reports whether the version has the status subresource.
func (v *Validator) HasStatus() bool { return v.hasStatus }

// Strict returns a validator that refuses unknown fields, as a server does for kubectl, where v prunes them.
func (v *Validator) Strict() *Validator {
	strict := *v
	strict.strict = true
	return &strict
}

// Converted returns a validator for objects that are stored in another version. The server gives such an object the
// defaults of that version only, so the defaults of this one count as a change in its next update.
func (v *Validator) Converted() *Validator {
	converted := *v
	converted.converted = true
	return &converted
}

func compile(
	crd *apiextv1.CustomResourceDefinition, version *apiextv1.CustomResourceDefinitionVersion, r release.Release,
) (*Validator, error) {
	props, err := internalSchema(version.Schema.OpenAPIV3Schema)
	if err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(props)
	if err != nil {
		return nil, err
	}
	if err := defaulting.PruneDefaults(structural); err != nil {
		return nil, err
	}
	whole, err := schemaValidator(props, r)
	if err != nil {
		return nil, err
	}
	sub, err := internalSubresources(version.Subresources)
	if err != nil {
		return nil, err
	}
	var status validation.SchemaValidator
	statusProps, described := props.Properties["status"]
	if described && sub.Status != nil {
		status, err = schemaValidator(&statusProps, r)
		if err != nil {
			return nil, err
		}
	}
	namespaced := crd.Spec.Scope == apiextv1.NamespaceScoped
	gvk := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
	forStrategy, wideRules := splitRules(structural)
	strategy := customresource.NewStrategy(nil, namespaced, gvk, whole, status, forStrategy, sub.Status, sub.Scale, nil)
	return &Validator{
		namespaced: namespaced,
		structural: structural,
		defaults:   Defaults(structural),
		embedding:  ifEmbedding(structural),
		wideRules:  wideRules,
		create:     strategy,
		update:     strategy,
		status:     customresource.NewStatusStrategy(strategy),

		statusKeywords: status,
		hasStatus:      sub.Status != nil,
		lastCreation:   &atomic.Pointer[creation]{},
	}, nil
}

func ifEmbedding(s *structuralschema.Structural) (embedding *structuralschema.Structural) {
	visitor := structuralschema.Visitor{Structural: func(below *structuralschema.Structural) (changed bool) {
		if below.XEmbeddedResource {
			embedding = s
		}
		return false
	}}
	visitor.Visit(s)
	return embedding
}

func internalSubresources(in *apiextv1.CustomResourceSubresources) (*apiextensions.CustomResourceSubresources, error) {
	out := &apiextensions.CustomResourceSubresources{}
	if in == nil {
		return out, nil
	}
	err := apiextv1.Convert_v1_CustomResourceSubresources_To_apiextensions_CustomResourceSubresources(in, out, nil)
	return out, err
}
