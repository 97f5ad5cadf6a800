// Package admit judges custom resources offline, with the apiserver's own
// code: pruning, defaulting, schema, list types, CEL rules and ratcheting.
package admit

import (
	"context"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
)

// Object is a manifest as k8s.io/apimachinery/pkg/util/json decodes it: whole numbers are int64.
type Object = map[string]any

// Result is the apiserver's answer to one write.
type Result struct {
	// Object is what the server would store: pruned and defaulted. The input is never changed.
	Object Object
	// Errors is empty if the write is admitted.
	Errors field.ErrorList
	// Unknown lists the pruned fields. Strict field validation, kubectl's default, refuses them.
	Unknown []string
}

// Admitted reports whether the server takes the write.
func (r Result) Admitted() bool { return len(r.Errors) == 0 }

// Validator judges objects of one version of one CRD. It is safe for concurrent use.
type Validator struct {
	namespaced bool
	structural *structuralschema.Structural
	create     rest.RESTCreateStrategy
	update     rest.RESTUpdateStrategy
	status     rest.RESTUpdateStrategy
}

// New compiles one version of crd. It does not check that the CRD would install.
func New(crd *apiextv1.CustomResourceDefinition, version string) (*Validator, error) {
	for i := range crd.Spec.Versions {
		if v := &crd.Spec.Versions[i]; v.Name == version && v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
			validator, err := compile(crd, v)
			if err != nil {
				return nil, fmt.Errorf("CRD %s, version %s: %w", crd.Name, version, err)
			}
			return validator, nil
		}
	}
	return nil, fmt.Errorf("CRD %s has no schema for version %s", crd.Name, version)
}

// Structural converts a schema to the form that the apiserver's CEL, pruning and defaulting code takes.
func Structural(s *apiextv1.JSONSchemaProps) (*structuralschema.Structural, error) {
	_, structural, err := convert(s)
	return structural, err
}

func convert(s *apiextv1.JSONSchemaProps) (*apiextensions.JSONSchemaProps, *structuralschema.Structural, error) {
	props := &apiextensions.JSONSchemaProps{}
	if err := apiextv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(s, props, nil); err != nil {
		return nil, nil, err
	}
	structural, err := structuralschema.NewStructural(props)
	return props, structural, err
}

func compile(crd *apiextv1.CustomResourceDefinition, v *apiextv1.CustomResourceDefinitionVersion) (*Validator, error) {
	props, structural, err := convert(v.Schema.OpenAPIV3Schema)
	if err != nil {
		return nil, err
	}
	if err := defaulting.PruneDefaults(structural); err != nil {
		return nil, err
	}
	whole, _, err := validation.NewSchemaValidator(props)
	if err != nil {
		return nil, err
	}
	var sub apiextensions.CustomResourceSubresources
	if v.Subresources != nil {
		if err := apiextv1.Convert_v1_CustomResourceSubresources_To_apiextensions_CustomResourceSubresources(v.Subresources, &sub, nil); err != nil {
			return nil, err
		}
	}
	var status validation.SchemaValidator
	if s, ok := props.Properties["status"]; ok && sub.Status != nil {
		if status, _, err = validation.NewSchemaValidator(&s); err != nil {
			return nil, err
		}
	}
	namespaced := crd.Spec.Scope == apiextv1.NamespaceScoped
	gvk := schema.GroupVersionKind{Group: crd.Spec.Group, Version: v.Name, Kind: crd.Spec.Names.Kind}
	strategy := customresource.NewStrategy(nil, namespaced, gvk, whole, status, structural, sub.Status, sub.Scale, nil)
	return &Validator{
		namespaced: namespaced,
		structural: structural,
		create:     strategy,
		update:     strategy,
		status:     customresource.NewStatusStrategy(strategy),
	}, nil
}

// Create judges a new object. With the status subresource on, status is dropped.
func (v *Validator) Create(obj Object) Result {
	u, result := v.decode(obj)
	if !result.Admitted() {
		return result
	}
	if u.GetName() == "" && u.GetGenerateName() != "" {
		u.SetName(v.create.GenerateName(u.GetGenerateName()))
	}
	ctx := context.Background()
	v.create.PrepareForCreate(ctx, u)
	result.Errors = v.create.Validate(ctx, u)
	return result
}

// Update judges obj as the successor of the stored object old, which need not be valid.
func (v *Validator) Update(old, obj Object) Result { return v.replace(v.update, old, obj) }

// UpdateStatus judges a write of obj to the status subresource of old.
func (v *Validator) UpdateStatus(old, obj Object) Result { return v.replace(v.status, old, obj) }

func (v *Validator) replace(strategy rest.RESTUpdateStrategy, old, obj Object) Result {
	stored, result := v.decode(old)
	if !result.Admitted() {
		return result
	}
	u, result := v.decode(obj)
	if !result.Admitted() {
		return result
	}
	// Storage, not validation, is what fills in and compares these.
	if stored.GetResourceVersion() == "" {
		stored.SetResourceVersion("1")
	}
	u.SetResourceVersion(stored.GetResourceVersion())
	u.SetGeneration(stored.GetGeneration())
	u.SetUID(stored.GetUID())
	u.SetCreationTimestamp(stored.GetCreationTimestamp())

	ctx := context.Background()
	strategy.PrepareForUpdate(ctx, u, stored)
	result.Errors, result.Object = strategy.ValidateUpdate(ctx, u, stored), u.Object
	return result
}

// decode does what the apiserver's codec does to a request body.
func (v *Validator) decode(obj Object) (*unstructured.Unstructured, Result) {
	u := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(obj)}
	result := Result{Object: u.Object}
	fieldErr, unknown := objectmeta.CoerceWithOptions(nil, u.Object, v.structural, true, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if fieldErr != nil {
		result.Errors = field.ErrorList{fieldErr}
		return u, result
	}
	unknown = append(unknown, pruning.PruneWithOptions(u.Object, v.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	result.Unknown = unknown
	defaulting.PruneNonNullableNullsWithoutDefaults(u.Object, v.structural)
	defaulting.Default(u.Object, v.structural)
	if !v.namespaced {
		u.SetNamespace("")
	} else if u.GetNamespace() == "" {
		u.SetNamespace("default")
	}
	return u, result
}
