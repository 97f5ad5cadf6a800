package diff

import (
	"reflect"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/poison"
	"github.com/crdsmith/crdsmith/gen/internal/rules/roundtrip"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// rollbackVersion is one version of a CRD that both releases have.
type rollbackVersion struct {
	Rollback
	// is has the new schema and the old Go types, if there are any. was is nil for a new version.
	was, is *model.Kind
}

// judge picks the version's findings out of those of the old types with the new CRDs. The earlier ones are those of
// round-trip with the old CRDs.
func (v rollbackVersion) judge(checked *report.Report, earlier report.List) (found report.List) {
	if v.is.Package == nil {
		return v.withoutTypes()
	}
	here := func(p report.Place) *model.Node {
		if p.Group != v.is.Group || p.Kind != v.is.Name || p.Version != v.is.Version {
			return nil
		}
		return v.nodeAt(p.Path)
	}
	oldStores := v.oldJudge()
	// lost has the fields that Go lacks. All that is below one goes with it.
	var lost []*model.Node
	for _, f := range checked.Findings {
		n, isPoison := here(f.Place), f.Rule == poison.Rule.Name
		if n == nil || !isPoison && !harmsUpdates(f) {
			continue
		}
		isSame := func(other report.Finding) bool { return other.Place == f.Place && other.Cause == f.Cause }
		isOld := (isPoison || slices.ContainsFunc(earlier, isSame)) && oldStores(n, f.Witness)
		found = append(found, v.reword(n, f, isOld))
		if n.Go == nil {
			lost = append(lost, n)
		}
	}
	for _, field := range checked.Fields {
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

// harmsUpdates picks the findings of round-trip, but not a value that is only spelt differently, which is a warning
// there, nor metadata that the server never stores.
func harmsUpdates(f report.Finding) bool {
	return f.Rule == roundtrip.Rule.Name && f.Severity == report.Error && f.Cause != roundtrip.PrunedMetadata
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
		Place: report.Place{Group: v.is.Group, Kind: v.is.Name, Version: v.is.Version},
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
