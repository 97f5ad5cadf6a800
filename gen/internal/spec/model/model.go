// Package model describes an API as plain data: for each kind, a tree that
// pairs the CRD schema with the Go types and the markers that produced it.
// Checks and emitters read the model and never change it.
package model

import (
	"go/token"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/memo"
)

// API is every kind of one run.
type API struct {
	// CRDs are sorted by name.
	CRDs []*apiextv1.CustomResourceDefinition
	// Resources pairs each CRD with its versions, in the same order.
	Resources []*Resource
	// Kinds has the versions of all resources, in the same order.
	Kinds []*Kind
}

// Resource is one CRD with all its versions.
type Resource struct {
	CRD *apiextv1.CustomResourceDefinition
	// Versions are in the order of the CRD's.
	Versions []*Kind
	// HasConverter is set if the project has code that converts between them.
	HasConverter bool
}

// Version returns the version with that name, or nil.
func (r *Resource) Version(name string) *Kind {
	for _, kind := range r.Versions {
		if kind.Version == name {
			return kind
		}
	}
	return nil
}

// Package is a Go package that declares one group version.
type Package struct {
	Path string // import path
	Name string
	Dir  string // absolute
	// Registrations are the variables by which the package tells Go clients its group and version.
	Registrations []Registration
}

// Registration is a variable such as SchemeGroupVersion. A part that is no constant is empty.
type Registration struct {
	Name string
	Pos  token.Position
	schema.GroupVersion
}

// Kind is one version of one CRD.
type Kind struct {
	Group, Version, Name, Plural string

	Namespaced, Served, Storage bool
	// HasStatus reports whether the status subresource is on.
	HasStatus bool

	Resource *Resource
	CRD      *apiextv1.CustomResourceDefinition
	// Entry is this version in the CRD's spec.versions.
	Entry *apiextv1.CustomResourceDefinitionVersion
	Root  *Node
	// Package declares the Go type called Name. It is nil for a bare CRD.
	Package *Package
	// Markers stand on that type itself. Unlike those of Root, none is inherited.
	Markers []Marker

	validators memo.Fallible[release.Release, *admit.Validator]
}

// MarkerPos returns where the kind's marker number i of type T is, or no position if it has none such.
func MarkerPos[T any](k *Kind, i int) token.Position {
	for _, m := range k.Markers {
		if _, ok := m.Value.(T); !ok {
			continue
		}
		if i == 0 {
			return m.Pos
		}
		i--
	}
	return token.Position{}
}

// GVK returns the kind's group, version and name.
func (k *Kind) GVK() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: k.Group, Version: k.Version, Kind: k.Name}
}

// APIVersion returns the apiVersion that manifests of this kind carry.
func (k *Kind) APIVersion() string { return k.GVK().GroupVersion().String() }

// Pos is where the kind is declared.
func (k *Kind) Pos() token.Position { return k.Root.Pos }

// CountsReplicas reports whether the kind's scale subresource reads a number of replicas from n.
func (k *Kind) CountsReplicas(n *Node) bool {
	sub := k.Entry.Subresources
	if sub == nil || sub.Scale == nil {
		return false
	}
	path := "." + n.Path.String()
	return path == sub.Scale.SpecReplicasPath || path == sub.Scale.StatusReplicasPath
}

// FromCRDs builds the model of bare CRDs: its nodes have no Go type, marker or position.
func FromCRDs(crds ...*apiextv1.CustomResourceDefinition) *API {
	api := &API{CRDs: crds}
	for _, crd := range crds {
		resource := &Resource{CRD: crd}
		for i := range crd.Spec.Versions {
			resource.Versions = append(resource.Versions, newKind(resource, &crd.Spec.Versions[i]))
		}
		api.Resources = append(api.Resources, resource)
		api.Kinds = append(api.Kinds, resource.Versions...)
	}
	return api
}

func newKind(resource *Resource, entry *apiextv1.CustomResourceDefinitionVersion) *Kind {
	root := &apiextv1.JSONSchemaProps{}
	if entry.Schema != nil && entry.Schema.OpenAPIV3Schema != nil {
		root = entry.Schema.OpenAPIV3Schema.DeepCopy()
	}
	spec := &resource.CRD.Spec
	return &Kind{
		Group:      spec.Group,
		Version:    entry.Name,
		Name:       spec.Names.Kind,
		Plural:     spec.Names.Plural,
		Namespaced: spec.Scope == apiextv1.NamespaceScoped,
		Served:     entry.Served,
		Storage:    entry.Storage,
		HasStatus:  entry.Subresources != nil && entry.Subresources.Status != nil,
		Resource:   resource,
		CRD:        resource.CRD,
		Entry:      entry,
		Root:       newNode(nil, "", nil, root),
	}
}
