// Package model describes an API as plain data: for each kind, a tree that
// pairs the CRD schema with the Go types and the markers that produced it.
// Checks and emitters read the model and never change it.
package model

import (
	"go/token"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// API is every kind of one run.
type API struct {
	// CRDs are sorted by name.
	CRDs []*apiextv1.CustomResourceDefinition
	// Kinds has an entry for each version of each CRD, in the order of CRDs.
	Kinds []*Kind
}

// Package is a Go package that declares one group version.
type Package struct {
	Path string // import path
	Name string
	Dir  string // absolute
}

// Kind is one version of one CRD.
type Kind struct {
	Group, Version, Name, Plural string

	Namespaced, Served, Storage bool
	// HasStatus reports whether the status subresource is on.
	HasStatus bool

	CRD  *apiextv1.CustomResourceDefinition
	Root *Node
	// Package declares the Go type called Name. It is nil for a bare CRD.
	Package *Package
}

// GVK returns the kind's group, version and name.
func (k *Kind) GVK() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: k.Group, Version: k.Version, Kind: k.Name}
}

// APIVersion returns the apiVersion that manifests of this kind carry.
func (k *Kind) APIVersion() string { return k.GVK().GroupVersion().String() }

// Pos is where the kind is declared.
func (k *Kind) Pos() token.Position { return k.Root.Pos }

// FromCRDs builds the model of bare CRDs: its nodes have no Go type, marker or position.
func FromCRDs(crds ...*apiextv1.CustomResourceDefinition) *API {
	api := &API{CRDs: crds}
	for _, crd := range crds {
		for _, v := range crd.Spec.Versions {
			kind := &Kind{
				Group: crd.Spec.Group, Version: v.Name, Name: crd.Spec.Names.Kind, Plural: crd.Spec.Names.Plural,
				Namespaced: crd.Spec.Scope == apiextv1.NamespaceScoped,
				Served:     v.Served,
				Storage:    v.Storage,
				HasStatus:  v.Subresources != nil && v.Subresources.Status != nil,
				CRD:        crd,
			}
			root := &apiextv1.JSONSchemaProps{}
			if v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
				root = v.Schema.OpenAPIV3Schema.DeepCopy()
			}
			kind.Root = newNode(nil, "", nil, root)
			api.Kinds = append(api.Kinds, kind)
		}
	}
	return api
}

// CountsReplicas reports whether the kind's scale subresource reads a number of replicas from n.
func (k *Kind) CountsReplicas(n *Node) bool {
	for _, v := range k.CRD.Spec.Versions {
		if v.Name == k.Version && v.Subresources != nil && v.Subresources.Scale != nil {
			scale, path := v.Subresources.Scale, "."+n.Path.String()
			return path == scale.SpecReplicasPath || path == scale.StatusReplicasPath
		}
	}
	return false
}
