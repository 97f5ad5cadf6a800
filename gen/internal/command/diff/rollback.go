package diff

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/poison"
	"github.com/crdsmith/crdsmith/gen/internal/rules/roundtrip"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gitref"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// RollbackRule is the rule of Rollback's findings.
const RollbackRule = "rollback"

// The causes of Rollback's findings.
const (
	causePoison = "rollback-poison"
	causeUpdate = "rollback-update"
)

// Rollback asks what happens if the old controller comes back while the new CRDs stay: which of the objects that
// those admit it cannot decode, or damages in an update. That is check, for the old Go types and the new CRDs.
type Rollback struct {
	Before, After *crdfile.Set
	Oldest        release.Release
	// Types names the old release's API packages: a folder or git:REF:PATH, either of which may end in /..., or else
	// a pattern that go list resolves in the working directory.
	Types    string
	Progress func(string)
}

// Find returns what stands in the way. A fault that the old CRD allowed as well is a warning.
func (r Rollback) Find(ctx context.Context) (report.List, error) {
	scratch, err := os.MkdirTemp("", "crdsmith-rollback-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	r.Progress("loading the old Go types")
	p, err := r.load(ctx, scratch)
	if err != nil {
		// Not wrapped: a fault in the old source is no finding, but keeps the question from being answered.
		return nil, errors.New("--rollback: " + err.Error())
	}
	p.Progress = r.Progress
	checked, err := p.CheckBy(ctx, poison.Rule, roundtrip.Rule)
	if err != nil {
		return nil, fmt.Errorf("--rollback: %w", err)
	}

	var found report.List
	faults := slices.Concat(checked.Findings, checked.Waived)
	old := model.FromCRDs(r.Before.CRDs...)
	for _, is := range p.Kinds {
		i := slices.IndexFunc(old.Resources, func(o *model.Resource) bool { return o.CRD.Name == is.CRD.Name })
		if i < 0 {
			continue // the old controller does not know the kind
		}
		v := rollbackVersion{Rollback: r, was: old.Resources[i].Version(is.Version), is: is}
		found = append(found, v.find(faults, checked.Fields)...)
	}
	return found, nil
}

func (r Rollback) load(ctx context.Context, scratch string) (*project.Project, error) {
	dir, pattern, err := locate(ctx, r.Types, scratch)
	if err != nil {
		return nil, err
	}
	cfg := config.Default(dir)
	cfg.MinKubernetesVersion = r.Oldest.String()
	p, err := project.WithCRDs(cfg, dir, []string{pattern}, r.After)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(p.Kinds, func(k *model.Kind) bool { return k.Served && k.Package != nil }) {
		return nil, fmt.Errorf("%s has no Go type for a version that the new CRDs serve", r.Types)
	}
	return p, nil
}

// locate returns where to run the go command, and with which pattern. The old types are usually in another module
// than the working directory.
func locate(ctx context.Context, types, scratch string) (dir, pattern string, err error) {
	folder, withSubfolders := strings.CutSuffix(types, "...")
	ref, isGit, err := gitref.Parse(folder)
	if err != nil {
		return "", "", err
	}
	if isGit {
		root, within, err := ref.Export(ctx, scratch)
		if err != nil {
			return "", "", err
		}
		folder = filepath.Join(root, within)
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		if isGit {
			return "", "", fmt.Errorf("%s: the commit has no such folder", ref)
		}
		dir, err := os.Getwd()
		return dir, types, err
	}
	dir, err = filepath.Abs(folder)
	if withSubfolders {
		return dir, "./...", err
	}
	return dir, ".", err
}

// rollbackVersion is one version of a CRD that both releases have.
type rollbackVersion struct {
	Rollback
	// is has the new schema and the old Go types, if there are any. was is nil for a new version.
	was, is *model.Kind
}

func (v rollbackVersion) find(faults report.List, fields []report.Field) (found report.List) {
	if v.is.Package == nil {
		return v.withoutTypes()
	}
	here := func(p report.Place) *model.Node {
		if p.Kind != v.is.Name || p.Version != v.is.Version {
			return nil
		}
		return v.nodeAt(p.Path)
	}
	oldStores := v.oldJudge()
	// lost has the fields that Go lacks. All that is below one goes with it.
	var lost []*model.Node
	for _, f := range faults {
		if n := here(f.Place); n != nil && harmsStoredObjects(f) {
			found = append(found, v.reword(n, f, oldStores(n, f.Witness)))
			if n.Go == nil {
				lost = append(lost, n)
			}
		}
	}
	for _, field := range fields {
		n := here(field.Place)
		if n == nil || field.Verdict != report.Tested || !v.hasChanged(n) {
			continue
		}
		if !slices.ContainsFunc(lost, func(outer *model.Node) bool { return isWithin(n, outer) }) {
			found = append(found, report.Finding{
				Rule: RollbackRule, Severity: report.Warning, Cause: causePoison, Place: field.Place,
				Pos:     v.After.NodePos(v.is, n, ""),
				Message: "cannot decide whether the old controller reads all that is admitted now: " + field.Reason,
				Remedy:  fixBeforeRollback,
			})
		}
	}
	return found
}

// harmsStoredObjects leaves out a value that is only spelt differently, which is a warning of round-trip, and
// metadata that the server never stores.
func harmsStoredObjects(f report.Finding) bool {
	if f.Rule == roundtrip.Rule.Name {
		return f.Severity == report.Error && f.Cause != roundtrip.PrunedMetadata
	}
	return f.Rule == poison.Rule.Name
}

// isWithin reports whether n is outer, or lies below it.
func isWithin(n, outer *model.Node) bool { return n == outer || n != nil && isWithin(n.Parent, outer) }

// nodeAt finds a node by the text of its path, in which a dot may also be part of a name.
func (v rollbackVersion) nodeAt(path string) *model.Node {
	if n := v.is.Root.Find(model.ParsePath(path)); n != nil {
		return n
	}
	for n := range v.is.Root.All() {
		if n.Path.String() == path {
			return n
		}
	}
	return nil
}

// withoutTypes warns of a version whose objects the old controller may meet, and that could not be checked.
func (v rollbackVersion) withoutTypes() report.List {
	f := report.Finding{
		Rule: RollbackRule, Severity: report.Warning, Cause: causeUpdate,
		Place: report.Place{Kind: v.is.Name, Version: v.is.Version},
		Pos:   v.After.Pos(v.is.CRD, entryField(v.is)),
	}
	hasTypes := func(k *model.Kind) bool { return k.Package != nil }
	switch {
	case v.was == nil && (v.is.Served || v.is.Storage):
		f.Message = "the version is new; cannot decide what the old controller does to objects that are written in it"
		f.Remedy = fix("keep the new release's conversion webhook running, or write no object in this version")
	case v.is.Storage && !slices.ContainsFunc(v.is.Resource.Versions, hasTypes):
		f.Message = "the old packages have no Go type for the kind; cannot decide what the old controller does"
		f.Remedy = fix("name all API packages of the old release, with a pattern that ends in /...")
	default:
		return nil
	}
	return report.List{f}
}

var fixBeforeRollback = report.Remedy{
	Fix:    "before a rollback, run `crdsmith scan --crds OLD` on the old Go types, and repair what it names",
	Advice: "Before a rollback, `crdsmith scan --crds OLD` on the old Go types finds the objects to repair.",
}

// reword turns a finding of check about n into one about the new CRD.
func (v rollbackVersion) reword(n *model.Node, f report.Finding, isOld bool) report.Finding {
	out := report.Finding{
		Rule: RollbackRule, Severity: f.Severity, Cause: causeUpdate, Place: f.Place, Pos: v.After.NodePos(v.is, n, ""),
		Value: f.Value, Witness: f.Witness, Others: f.Others, Remedy: fixBeforeRollback,
	}
	out.Refusal = "" // that is for an answer to the object itself
	harm := "the old controller cannot write the object back"
	if f.Rule == poison.Rule.Name {
		out.Cause, harm = causePoison, "the old controller cannot list the kind"
	}
	if !isOld {
		out.Message = "after a rollback, " + harm + ": " + f.Message
		return out
	}
	// An API may have hundreds of these. Unlike check's message, its cause lets text show them as one.
	out.Severity = report.Warning
	out.Message = harm + ", as under the old CRD: " + f.Cause
	if v.hasChanged(n) {
		out.Message += "; cannot decide whether the change of the field adds more such objects"
	}
	return out
}

func (v rollbackVersion) hasChanged(n *model.Node) bool {
	if v.was == nil {
		return true
	}
	was := v.was.Root.Find(n.Path)
	undocumented := func(n *model.Node) *apiextv1.JSONSchemaProps {
		return n.Rewrite(func(n *model.Node, s *apiextv1.JSONSchemaProps) {
			s.Description = ""
			n.AddGuards(s)
		})
	}
	return was == nil || !reflect.DeepEqual(undocumented(was), undocumented(n))
}

// oldJudge returns a function that reports whether the old CRD stores what the object of a witness has at n. It may
// prune the rest, such as a new field that is required.
func (v rollbackVersion) oldJudge() func(n *model.Node, w report.Witness) bool {
	var validator *admit.Validator
	if v.was != nil {
		validator, _ = admit.New(v.was.CRD, v.was.Version, v.Oldest) // a CRD that does not compile admits nothing
	}
	return func(n *model.Node, w report.Witness) bool {
		if validator == nil || w.Object == nil {
			return false
		}
		bearsOnNode := func(pruned location.Location) bool {
			at := v.is.Root.At(pruned)
			return at == nil || isWithin(at, n) || isWithin(n, at)
		}
		reply, err := validator.Send(request.Write{Object: w.Object, Old: w.OldObject, Status: w.Subresource != ""})
		return err == nil && reply.Admitted() && !slices.ContainsFunc(reply.Unknown, bearsOnNode)
	}
}
