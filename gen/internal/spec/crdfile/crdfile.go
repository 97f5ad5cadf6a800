// Package crdfile reads CustomResourceDefinitions from files and folders.
package crdfile

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/manifest"
)

// Set is the CRDs of one file or folder.
type Set struct {
	// CRDs are sorted by name, and defaulted as the apiserver would.
	CRDs []*apiextv1.CustomResourceDefinition

	sources map[string]manifest.Object
}

// Read reads a YAML or JSON file, or all of them in and below a folder. It
// passes over other kinds, and fails if it finds no CRD or one name twice.
func Read(path string) (*Set, error) {
	files, err := expand(path)
	if err != nil {
		return nil, err
	}
	return collect(path, files, !slices.Contains(files, path), manifest.ReadFile)
}

// collect returns the CRDs in the files that path stands for.
func collect[File any](
	path string, files []File, inFolder bool, read func(File) ([]manifest.Object, error),
) (*Set, error) {
	set := &Set{sources: map[string]manifest.Object{}}
	var errs []error
	for _, file := range files {
		objects, err := read(file)
		errs = append(errs, err)
		for _, o := range objects {
			if o.Kind() != "CustomResourceDefinition" || inFolder && isPatch(o) {
				continue
			}
			errs = append(errs, set.add(o))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if len(set.CRDs) == 0 {
		return nil, fmt.Errorf("%s holds no CustomResourceDefinition", path)
	}
	slices.SortFunc(set.CRDs, func(a, b *apiextv1.CustomResourceDefinition) int { return cmp.Compare(a.Name, b.Name) })
	return set, nil
}

func (s *Set) add(o manifest.Object) error {
	crd, err := decode(o)
	if err != nil {
		return err
	}
	if first, twice := s.sources[crd.Name]; twice {
		return errorAt(o, "metadata.name", "CRD %s is already defined at %s", crd.Name, first.Pos("metadata.name"))
	}
	s.sources[crd.Name] = o
	s.CRDs = append(s.CRDs, crd)
	return nil
}

func errorAt(o manifest.Object, field, format string, args ...any) error {
	return &manifest.Error{Pos: o.Pos(field), Message: fmt.Sprintf(format, args...)}
}

// isPatch spots the kustomize patches that kubebuilder keeps beside its CRDs.
func isPatch(o manifest.Object) bool {
	spec, _ := o.Content["spec"].(map[string]any)
	return spec["names"] == nil && spec["group"] == nil
}

func decode(o manifest.Object) (*apiextv1.CustomResourceDefinition, error) {
	if want := apiextv1.SchemeGroupVersion.String(); o.APIVersion() != want {
		return nil, errorAt(o, "apiVersion", "apiVersion is %q; a CRD needs %s", o.APIVersion(), want)
	}
	data, err := json.Marshal(o.Content)
	if err != nil {
		return nil, errorAt(o, "", "%v", err)
	}
	crd := &apiextv1.CustomResourceDefinition{}
	if err := json.Unmarshal(data, crd); err != nil {
		return nil, errorAt(o, "", "CRD %s: %v", o.Name(), err)
	}
	names := []string{crd.Name, crd.Spec.Group, crd.Spec.Names.Kind, crd.Spec.Names.Plural}
	if slices.Contains(names, "") || len(crd.Spec.Versions) == 0 {
		return nil, errorAt(o, "spec",
			"a CRD needs metadata.name, spec.group, spec.names.kind, spec.names.plural and spec.versions")
	}
	for i, v := range crd.Spec.Versions {
		if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
			field := fmt.Sprintf("spec.versions[%d]", i)
			return nil, errorAt(o, field, "version %s of CRD %s has no schema.openAPIV3Schema", v.Name, crd.Name)
		}
	}
	apiextv1.SetObjectDefaults_CustomResourceDefinition(crd)
	return crd, nil
}

// Content returns a CRD's manifest as it was written, with the keys that decoding drops.
func (s *Set) Content(crd *apiextv1.CustomResourceDefinition) map[string]any {
	return s.sources[crd.Name].Content
}

// Pos returns where a field of a CRD's own manifest, such as spec.scope, was written.
func (s *Set) Pos(crd *apiextv1.CustomResourceDefinition, field string) token.Position {
	return s.sources[crd.Name].Pos(field)
}

// NodePos returns where the schema of a node was written, or the keyword in it if one is given.
func (s *Set) NodePos(kind *model.Kind, n *model.Node, keyword string) token.Position {
	return s.Pos(kind.CRD, kind.SchemaField(n)+"."+keyword)
}
