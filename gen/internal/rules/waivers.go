package rules

import (
	"go/token"
	"path/filepath"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/suiterun/sourceline"
)

// Waivers are those of the crdsmith.yaml in Dir.
type Waivers struct {
	Dir  string
	List []config.Waiver
	// Kinds are those of the API.
	Kinds []*model.Kind
}

// For returns a waiver that covers f and no other finding.
func (ws Waivers) For(f report.Finding, reason string) config.Waiver {
	w := config.Waiver{Rule: f.Rule, Kind: f.Kind, Version: f.Version, Path: f.Path, Cause: f.Cause, Reason: reason}
	if f.Kind == "" {
		w.Source = ws.sourceOf(f.Pos)
	}
	isNamesake := func(k *model.Kind) bool { return k.Name == f.Kind && k.Group != f.Group }
	if slices.ContainsFunc(ws.Kinds, isNamesake) {
		w.Group = f.Group
	}
	return w
}

// CoverMarker reports whether a waiver covers a finding that belongs to no kind.
func (ws Waivers) CoverMarker(f report.Finding) bool {
	return len(ws.covering(finding{Finding: f})) > 0
}

// covering returns the waivers that cover f: those of the list, and the markers at its node. One for
// a list or a map covers the elements too, unless it names a cause, and so one finding.
func (ws Waivers) covering(f finding) (matching []config.Waiver) {
	var alike []config.Waiver
	for _, w := range ws.List {
		sameKind := w.Kind == f.Kind && (w.Group == "" || w.Group == f.Group) &&
			(w.Version == "" || w.Version == f.Version)
		if w.Rule == f.Rule && sameKind && (w.Cause == "" || w.Cause == f.Cause) {
			alike = append(alike, w)
		}
	}
	if f.node == nil {
		return slices.DeleteFunc(alike, func(w config.Waiver) bool { return w.Source != ws.sourceOf(f.Pos) })
	}
	for n := f.node; ; n = n.Parent {
		for w, m := range model.Markers[marker.Waive](n) {
			if w.Rule == f.Rule {
				matching = append(matching, config.Waiver{Reason: w.Reason, Pos: m.Pos})
			}
		}
		for _, w := range alike {
			if n.Path.Matches(w.Path) && (w.Cause == "" || n == f.node) {
				matching = append(matching, w)
			}
		}
		if n.Name != model.Each {
			return matching
		}
	}
}

// sourceOf names the declaration below a marker, as in api/v1/types.go#Spec.Replicas. Unlike a line
// number, that outlasts edits elsewhere in the file.
func (ws Waivers) sourceOf(marker token.Position) string {
	name, err := filepath.Rel(ws.Dir, marker.Filename)
	if err != nil || !filepath.IsLocal(name) {
		name = filepath.Base(marker.Filename) // A dependency lies elsewhere on each machine.
	}
	name = filepath.ToSlash(name)
	file, err := sourceline.Read(marker.Filename)
	if err != nil {
		return name
	}
	if declaration, _ := file.Of(marker.Line); declaration != "" {
		return name + "#" + declaration
	}
	return name
}
