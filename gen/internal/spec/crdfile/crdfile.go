// Package crdfile reads CustomResourceDefinitions from files and folders.
package crdfile

import (
	"errors"
	"go/token"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/manifest/crdset"
)

// Set is the CRDs of one file or folder.
type Set struct{ *crdset.Set }

// Read reads YAML or JSON files, or all of them in and below folders. It
// passes over other kinds, and fails if it finds no CRD or one name twice.
func Read(paths ...string) (*Set, error) {
	var files []string
	for _, path := range paths {
		found, err := expand(path)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return collect(strings.Join(paths, ", "), files, !slices.Equal(files, paths), manifest.ReadFile)
}

// collect returns the CRDs in the files that path stands for.
func collect[File any](
	path string, files []File, inFolder bool, read func(File) ([]manifest.Object, error),
) (*Set, error) {
	var (
		objects []manifest.Object
		errs    []error
	)
	for _, file := range files {
		found, err := read(file)
		objects = append(objects, found...)
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	set, err := crdset.Pick(path, objects, inFolder)
	if err != nil {
		return nil, err
	}
	return &Set{set}, nil
}

// NodePos returns where the schema of a node was written, or the keyword in it if one is given.
func (s *Set) NodePos(kind *model.Kind, n *model.Node, keyword string) token.Position {
	return s.Pos(kind.CRD, kind.SchemaField(n)+"."+keyword)
}
