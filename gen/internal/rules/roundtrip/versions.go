package roundtrip

import (
	"fmt"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// checkOtherVersions reports what v admits and another version prunes, in a CRD without conversion.
func checkOtherVersions(v *rules.Version) {
	if len(v.Resource.Versions) == 1 || v.Resource.Converts() {
		return
	}
	for n := range v.Root.All() {
		if n.InMeta() {
			continue
		}
		lacksField := func(k *model.Kind) bool { return !k.Keeps(n) }
		other := versionThatPrunes(v, lacksField)
		if other != nil && other.Keeps(n.Parent) {
			_, value := v.Builder.Around(n)
			reportPruned(v, n, value, other, "this field")
		}
		if other != nil || !n.KeepsUnknown() {
			continue
		}
		dropsUnknown := func(k *model.Kind) bool {
			same := k.Counterpart(n)
			return same != nil && !same.KeepsUnknown() && !same.IsMap()
		}
		if other := versionThatPrunes(v, dropsUnknown); other != nil {
			value := v.Builder.Having(n, map[string]known.Value{unknownField: "a"})
			reportPruned(v, n, value, other, "the unknown fields that this version keeps")
		}
	}
}

// versionThatPrunes returns the storage version if prunes holds for it, or else one in which a Go client writes.
func versionThatPrunes(v *rules.Version, prunes func(*model.Kind) bool) (found *model.Kind) {
	for _, k := range v.Resource.Versions {
		isWritten := k.Served && k.Package != nil
		if k != v.Kind && (k.Storage || isWritten && found == nil) && prunes(k) {
			found = k
		}
	}
	return found
}

func reportPruned(v *rules.Version, n *model.Node, value known.Value, other *model.Kind, what string) {
	a, admitted := v.Admit(n, synth.Candidate{Value: value})
	if !admitted {
		return
	}
	f := report.Finding{Value: report.Spell(value), Witness: a.Witness}
	f.Cause = "a field that version " + other.Version + " lacks"
	f.Message = fmt.Sprintf("nothing converts between the versions, so an update through %s erases %s",
		other.Version, what)
	if other.Storage {
		f.Message = fmt.Sprintf("nothing converts between the versions, so the storage version %s prunes %s",
			other.Version, what)
	}
	f.Remedy = v.Site(n).Waive("give version " + other.Version + " the same field, or implement conversion")
	v.Report(n, f)
}
