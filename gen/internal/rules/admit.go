package rules

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/memo"
)

// Admission is a manifest that the apiserver admits.
type Admission struct {
	synth.Placed
	// Stored is what the server keeps of it.
	Stored  request.Object
	Witness report.Witness
}

// Admit builds a whole manifest around a candidate for n, and reports whether the server admits it
// with nothing pruned.
func (v *Version) Admit(n *model.Node, c synth.Candidate) (Admission, bool) {
	if HangsValidation(n, c.Value) {
		return Admission{}, false
	}
	// The builder judges as the newest server does. An older one may take a value that it refuses.
	feature, dependsOnRelease := strictness(n, c.Value)
	olderMayAdmit := dependsOnRelease && !v.Release.Has(feature)
	if c.Value != nil && !c.AsKey && !olderMayAdmit && !v.Builder.Valid(n, c.Value) {
		return Admission{}, false
	}

	placed := v.Builder.Place(n, c)
	witness, reply := WitnessOf(placed), v.Builder.Store(placed)
	if !reply.Admitted() && olderMayAdmit {
		witness.AdmittedBefore = feature.Since().String()
		reply = v.validatorOf(feature.Since()-1).Store(placed.Object, placed.Status)
	}
	hasUnknownFormat := !n.IsNumber() && !admit.KnowsFormat(v.Release, "string", n.Schema.Format)
	if reply.Admitted() && hasUnknownFormat {
		witness.AdmittedFrom = v.admittedFrom(placed)
	}
	return Admission{placed, reply.Stored, witness}, reply.Admitted() && len(reply.Unknown) == 0
}

// strictness returns the feature with which servers may have begun to refuse value at n, if there is one.
func strictness(n *model.Node, value known.Value) (release.Feature, bool) {
	s := n.Schema
	if n.IsNumber() {
		_, isFloat := value.(float64)
		return release.NumberFormats, isFloat || s.Format == "int32" || s.Format == "float"
	}
	return release.StringOnlyFormats, s.Format != "" && s.Type != "string"
}

// admittedFrom returns the first release that admits a manifest, unless the oldest supported one does. A format opens
// a field to other types, such as a string to lists, only once the server knows that format.
func (v *Version) admittedFrom(placed synth.Placed) string {
	first := v.Release
	for first < release.Newest && !v.validatorOf(first).Store(placed.Object, placed.Status).Admitted() {
		first++
	}
	if first == v.Release {
		return ""
	}
	return first.String()
}

func (v *Version) validatorOf(r release.Release) *admit.Validator {
	return v.lenient.Get(r, func() *admit.Validator {
		// This cannot fail, as the builder has compiled the same schema.
		validator, _ := admit.New(v.CRD, v.Version, r)
		return validator
	})
}

// KeepsUnknown reports whether the server stores the fields of n that the schema does not describe.
func (v *Version) KeepsUnknown(n *model.Node) bool {
	return n.KeepsUnknown() || v.CRD.Spec.PreserveUnknownFields
}

// WitnessOf returns the request that writes a manifest.
func WitnessOf(placed synth.Placed) report.Witness {
	w := report.Witness{Object: placed.Object, OldObject: placed.Old}
	if placed.Status && (placed.Old == nil || slices.Contains(placed.Updates(), true)) {
		w.Subresource = "status"
	}
	return w
}

// HangsValidation reports whether a CEL rule may parse value as a quantity with so large an exponent
// that it never returns. Validation runs in this process, where there is no stopping it.
func HangsValidation(n *model.Node, value known.Value) bool {
	return known.IsCostlyQuantity(value) && celexpr.ParsesQuantities(n)
}

// Source returns the schema and the CEL rules that decide what is admitted at n.
func (v *Version) Source(n *model.Node) admitted.Source {
	source := admitted.At(n, v.Release)
	if v.CountsReplicas(n) {
		return source.AsReplicas()
	}
	return source
}

// Values returns what a source admits. It is worked out once for all sources that are alike.
func (v *Version) Values(source admitted.Source) admitted.Values {
	return Shared[memo.Map[string, admitted.Values]](v).Get(source.Key(), source.Values)
}
