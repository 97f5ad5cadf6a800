// Package crdset picks the CustomResourceDefinitions out of manifests.
package crdset

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/internal/manifest"
)

// Set is the CRDs of one file or folder.
type Set struct {
	// CRDs are sorted by name, and defaulted as the apiserver would.
	CRDs []*apiextv1.CustomResourceDefinition

	sources map[string]manifest.Object
}

// Pick returns the CRDs among the objects of the file or folder called name. It passes over other kinds, and in
// a folder over patches. It fails if it finds no CRD, or one name twice.
func Pick(name string, objects []manifest.Object, isFolder bool) (*Set, error) {
	set := &Set{sources: map[string]manifest.Object{}}
	var errs []error
	for _, o := range objects {
		if o.Kind() != "CustomResourceDefinition" || isFolder && isPatch(o) {
			continue
		}
		errs = append(errs, set.add(o))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if len(set.CRDs) == 0 {
		return nil, fmt.Errorf("%s holds no CustomResourceDefinition", name)
	}
	slices.SortFunc(set.CRDs, func(a, b *apiextv1.CustomResourceDefinition) int { return cmp.Compare(a.Name, b.Name) })
	return set, nil
}

// ReadFS returns the CRDs in and below some folders.
func ReadFS(folders ...fs.FS) (*Set, error) {
	var objects []manifest.Object
	for _, folder := range folders {
		found, err := readFolder(folder)
		if err != nil {
			return nil, fmt.Errorf("reading CRDs%s: %w", whereFrom(folder), err)
		}
		objects = append(objects, found...)
	}
	return Pick("the folder", objects, true)
}

// whereFrom names an os.DirFS, whose errors leave its path out. A test runs in its package's folder, so a
// relative path is often wrong.
func whereFrom(folder fs.FS) string {
	if reflect.TypeOf(folder) != reflect.TypeOf(os.DirFS("")) {
		return ""
	}
	path, _ := filepath.Abs(fmt.Sprint(folder))
	return " from " + path
}

func readFolder(folder fs.FS) (objects []manifest.Object, _ error) {
	names, err := manifest.Search{Recursive: true}.In(folder)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		found, err := readFile(folder, name)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func readFile(folder fs.FS, name string) ([]manifest.Object, error) {
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := manifest.ReadText(name, file, manifest.MaxSize)
	if err != nil {
		return nil, err
	}
	return manifest.Parse(name, data)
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

// Pos returns where a field of a CRD's own manifest, such as spec.scope, was written.
func (s *Set) Pos(crd *apiextv1.CustomResourceDefinition, field string) token.Position {
	return s.sources[crd.Name].Pos(field)
}

// Content returns a CRD's manifest as it was written, with the keys that decoding drops.
func (s *Set) Content(crd *apiextv1.CustomResourceDefinition) map[string]any {
	return s.sources[crd.Name].Content
}

// Written returns a field of a CRD's own manifest as raw JSON, without the server's defaults, or nil.
func (s *Set) Written(crd *apiextv1.CustomResourceDefinition, fields ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(s.sources[crd.Name].Content, fields...)
	return value
}
