package adopt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// KeepEdits compares the project's CRDs with what its markers give, since a script may change them after the
// generator. What lies outside the schemas becomes a patch. A schema may as well be stale, so that gets a warning.
func (p *Proposal) KeepEdits() {
	var made *model.API
	edits := map[string][]operation{}
	for _, folder := range p.Config.Output.CRDs {
		committed := p.readCommitted(folder.Dir)
		if committed == nil {
			continue
		}
		if made == nil {
			plain := *p.Config
			plain.Harden = false
			loaded, err := project.Load(&plain)
			if err != nil {
				return // The check that follows says why.
			}
			made = loaded.API
		}
		for _, is := range made.CRDs {
			hasName := func(crd *apiextv1.CustomResourceDefinition) bool { return crd.Name == is.Name }
			i := slices.IndexFunc(committed.CRDs, hasName)
			if i < 0 {
				continue
			}
			was := committed.CRDs[i]
			pos, operations := committed.Pos(was, "spec"), operationsTo(committed, was, is)
			if earlier, isCopy := edits[is.Name]; !isCopy {
				edits[is.Name] = operations
				p.addPatch(is.Name, operations)
			} else if !sameJSON(earlier, operations) {
				p.Warnings.Warnf(pos, "this copy of the CRD has other metadata, versions or conversion than the "+
					"first, which generate undoes: patches hold for every folder")
			}
			p.Warnings = append(p.Warnings, otherEdits(pos, was, is)...)
		}
	}
}

// readCommitted returns nil if the folder has no CRDs to compare.
func (p *Proposal) readCommitted(folder config.Folder) *crdfile.Set {
	committed, err := crdfile.Read(p.Config.Abs(folder))
	if err == nil {
		return committed
	}
	if files, _ := filepath.Glob(filepath.Join(p.Config.Abs(folder), crdFiles)); len(files) > 0 {
		p.Warnings.Warnf(token.Position{Filename: files[0], Line: 1, Column: 1}, "init cannot read the CRDs in this "+
			"folder, and generate undoes what a script has made of them; for a chart's templates, use output.helm")
	}
	return nil
}

// addPatch lets the CRDs that need the same operations share a patch.
func (p *Proposal) addPatch(name string, operations []operation) {
	if len(operations) == 0 {
		return
	}
	spelt, _ := yaml.Marshal(operations) // They were read from YAML.
	for i, patch := range p.Config.Patches {
		if patch.Patch == string(spelt) {
			p.Config.Patches[i].Target.Name += "|" + name
			return
		}
	}
	p.Config.Patches = append(p.Config.Patches, config.Patch{Patch: string(spelt), Target: config.Target{Name: name}})
}

// operation is one of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	From  string `json:"from,omitempty"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// operationsTo returns what gives is the labels, the annotations, the conversion and the order of versions of was.
func operationsTo(committed *crdfile.Set, was, is *apiextv1.CustomResourceDefinition) []operation {
	annotations := maps.Clone(was.Annotations)
	delete(annotations, "controller-gen.kubebuilder.io/version")
	operations := additions("/metadata/annotations", annotations, is.Annotations)
	labels := additions("/metadata/labels", was.Labels, is.Labels)
	if len(labels) > 0 && len(is.Labels) == 0 {
		labels = []operation{{Op: "add", Path: "/metadata/labels", Value: was.Labels}}
	}
	operations = append(operations, labels...)
	if conversion := committed.Written(was, "spec", "conversion"); conversion != nil && is.Spec.Conversion == nil {
		operations = append(operations, operation{Op: "add", Path: "/spec/conversion", Value: conversion})
	}
	return append(operations, moves(versionNames(is), versionNames(was))...)
}

func additions(path string, wanted, present map[string]string) (operations []operation) {
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if _, has := present[key]; !has {
			at := path + "/" + escape.Replace(key)
			operations = append(operations, operation{Op: "add", Path: at, Value: wanted[key]})
		}
	}
	return operations
}

func versionNames(crd *apiextv1.CustomResourceDefinition) (names []string) {
	for _, version := range crd.Spec.Versions {
		names = append(names, version.Name)
	}
	return names
}

// moves puts the versions in another order. Each move has a test, which fails once a new version shifts the others.
func moves(present, wanted []string) (operations []operation) {
	if !slices.Equal(union(present, nil), slices.Sorted(slices.Values(wanted))) {
		return nil
	}
	at := func(i int) string { return fmt.Sprintf("/spec/versions/%d", i) }
	for to, name := range wanted {
		if from := slices.Index(present, name); from != to {
			operations = append(operations,
				operation{Op: "test", Path: at(from) + "/name", Value: name},
				operation{Op: "move", From: at(from), Path: at(to)})
			present = slices.Insert(slices.Delete(present, from, from+1), to, name)
		}
	}
	return operations
}

// otherEdits warns of the differences that no patch has taken up, but for those in descriptions.
func otherEdits(pos token.Position, was, is *apiextv1.CustomResourceDefinition) (warnings report.List) {
	var places []string
	if !reflect.DeepEqual(was.Spec.Names, is.Spec.Names) || was.Spec.Scope != is.Spec.Scope {
		places = append(places, "its names or its scope")
	}
	now := model.FromCRDs(is).Resources[0]
	for _, old := range model.FromCRDs(was).Kinds {
		next := now.Version(old.Version)
		if next == nil {
			places = append(places, old.Version)
			continue
		}
		oldEntry, nextEntry := *old.Entry, *next.Entry
		oldEntry.Schema, nextEntry.Schema = nil, nil
		if !sameJSON(oldEntry, nextEntry) {
			places = append(places, "the settings of "+old.Version)
		}
		for _, path := range differences(old.Root, next.Root) {
			places = append(places, strings.TrimSpace(old.Version+" "+path))
		}
	}
	if len(places) > 0 {
		warnings.Warnf(pos, "this CRD differs from what its markers give, at %s; if a script edits it, "+
			"put that under patches in %s, or generate undoes it", text.Abridge(places, 3), config.FileName)
	}
	return warnings
}

// differences returns the paths at which old has a field or a keyword that next has not.
func differences(old, next *model.Node) (paths []string) {
	own := func(n *model.Node) apiextv1.JSONSchemaProps {
		s := *n.Schema
		s.Description, s.Properties, s.Items, s.AdditionalProperties = "", nil, nil, nil
		return s
	}
	if next == nil || !sameJSON(own(old), own(next)) {
		return []string{old.Path.String()}
	}
	for _, field := range old.Fields {
		paths = append(paths, differences(field, next.Child(field.Name))...)
	}
	if old.Elem != nil {
		paths = append(paths, differences(old.Elem, next.Elem)...)
	}
	return paths
}

func sameJSON[T any](a, b T) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}
