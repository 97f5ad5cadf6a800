// Package crdfile reads CustomResourceDefinitions from files and folders.
package crdfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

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
	set := &Set{sources: map[string]manifest.Object{}}
	byName := map[string]*apiextv1.CustomResourceDefinition{}
	var errs []error
	for _, file := range files {
		objects, err := manifest.ReadFile(file)
		errs = append(errs, err)
		for _, o := range objects {
			if o.Kind() != "CustomResourceDefinition" || isPatch(o) && file != path {
				continue
			}
			crd, err := decode(o)
			if first, twice := set.sources[o.Name()]; err == nil && twice {
				err = &manifest.Error{Pos: o.Pos("metadata.name"), Message: fmt.Sprintf("CRD %s is already defined at %s", o.Name(), first.Pos("metadata.name"))}
			}
			if err != nil {
				errs = append(errs, err)
				continue
			}
			set.sources[crd.Name], byName[crd.Name] = o, crd
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if len(byName) == 0 {
		return nil, fmt.Errorf("%s holds no CustomResourceDefinition", path)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		set.CRDs = append(set.CRDs, byName[name])
	}
	return set, nil
}

func expand(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	var files []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
			files = append(files, filepath.Join(path, name))
		}
		return err
	})
	return files, err
}

// isPatch spots the kustomize patches that kubebuilder keeps beside its CRDs.
func isPatch(o manifest.Object) bool {
	spec, _ := o.Content["spec"].(map[string]any)
	return spec["names"] == nil && spec["group"] == nil
}

func decode(o manifest.Object) (*apiextv1.CustomResourceDefinition, error) {
	fail := func(path, message string) error { return &manifest.Error{Pos: o.Pos(path), Message: message} }
	if want := apiextv1.SchemeGroupVersion.String(); o.APIVersion() != want {
		return nil, fail("apiVersion", fmt.Sprintf("apiVersion is %q; a CRD needs %s", o.APIVersion(), want))
	}
	data, err := json.Marshal(o.Content)
	if err != nil {
		return nil, fail("", err.Error())
	}
	crd := &apiextv1.CustomResourceDefinition{}
	if err := utiljson.Unmarshal(data, crd); err != nil {
		return nil, fail("", fmt.Sprintf("CRD %s: %v", o.Name(), err))
	}
	if crd.Name == "" || crd.Spec.Group == "" || crd.Spec.Names.Kind == "" || crd.Spec.Names.Plural == "" || len(crd.Spec.Versions) == 0 {
		return nil, fail("spec", "a CRD needs metadata.name, spec.group, spec.names.kind, spec.names.plural and spec.versions")
	}
	for i, v := range crd.Spec.Versions {
		if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
			return nil, fail(fmt.Sprintf("spec.versions[%d]", i), fmt.Sprintf("version %s of CRD %s has no schema.openAPIV3Schema", v.Name, crd.Name))
		}
	}
	apiextv1.SetObjectDefaults_CustomResourceDefinition(crd)
	return crd, nil
}

// Pos returns where a path in a CRD's own manifest, such as spec.scope, was written.
func (s *Set) Pos(crd *apiextv1.CustomResourceDefinition, path string) token.Position {
	return s.sources[crd.Name].Pos(path)
}

// NodePos returns where the schema of a node was written, or the keyword in it if one is given.
func (s *Set) NodePos(kind *model.Kind, n *model.Node, keyword string) token.Position {
	return s.Pos(kind.CRD, kind.SchemaField(n)+"."+keyword)
}
