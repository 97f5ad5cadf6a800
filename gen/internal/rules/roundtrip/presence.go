package roundtrip

import (
	"go/types"
	"reflect"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/decoding"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// checkDropped looks at the zero value that omitempty leaves out, and at null.
func checkDropped(r decoding.Reader) {
	v, n := r.Version, r.Node
	omits := n.Go.OmitEmpty || n.Go.OmitZero
	if !omits || !n.Required && n.Schema.Default == nil && !isWatched(n) {
		return
	}
	zeros := []known.Value{"", int64(0), false, []known.Value{}, map[string]known.Value{}, nil}
	if r.Decoder.Custom || r.Decoder.Typical != nil {
		zeros = append(zeros, "0", "0s", "0001-01-01T00:00:00Z")
	}
	for _, zero := range proof.Filter(r.Admitted(), zeros) {
		if reading := r.Read(zero); reading.Failed() || reading.EncodeError != "" || !reading.Omitted() {
			continue
		}
		t, ok := writeBack(v, n, synth.Candidate{Value: zero})
		cause, message := "", report.Quote(zero)+" is left out when Go writes the object back"
		switch {
		case !ok:
			continue
		case t.refused() && n.Required:
			cause = "a required field with omitempty"
		case t.refused():
			cause = "omitempty under a rule"
		case n.Schema.Default != nil && !reflect.DeepEqual(t.before, t.after):
			cause = "omitempty with a default"
			message += ", so the default makes it " + report.Quote(model.Decode(*n.Schema.Default))
		default:
			continue
		}
		t.report(cause, message, mendDropped(v.Site(n), n, zero))
		return
	}
}

// minimumMarkers has, for each JSON type, the marker that refuses an empty value.
var minimumMarkers = map[string]string{
	"string": fix.Validation + "MinLength=1",
	"array":  fix.Validation + "MinItems=1",
	"object": fix.Validation + "MinProperties=1",
}

func mendDropped(site fix.Site, n *model.Node, zero known.Value) report.Remedy {
	const alwaysWritten = "a required field is always written"
	_, isScalar := n.Go.Base().Underlying().(*types.Basic)
	minimum := minimumMarkers[n.Schema.Type]
	canRefuseEmpty := minimum != "" && (isScalar || n.Elem != nil)
	switch {
	case zero == nil && n.Required:
		return site.Redeclare("", "", alwaysWritten)
	case zero == nil:
		return site.Waive("Go cannot tell null from an absent field, so remove +nullable")
	case n.Go.OmitEmpty && n.Elem != nil && site.IsOwnField():
		return site.Redeclare("", "omitzero",
			"omitzero keeps an empty list or map and leaves out a nil one; or refuse empty ones with "+minimum)
	case canRefuseEmpty && (n.Required || !site.IsOwnField()):
		return fix.Advise(site.Markers(minimum),
			"or keep the empty value: drop omitempty from a required field, and make an optional one a pointer")
	case n.Required:
		return site.Redeclare("", "", alwaysWritten)
	}
	return site.Redeclare("*", "omitempty", "a pointer tells the zero value from an absent field")
}

// checkAdded looks at the zero value that Go writes for an optional field that was absent.
func checkAdded(r decoding.Reader) {
	v, n := r.Version, r.Node
	alwaysThere := n.Required || n.Schema.Default != nil
	staysAbsent := n.Go.OmitZero || n.Go.OmitEmpty && !isStruct(n)
	// A controller fills the status in before it writes one.
	isStatus := v.HasStatus && n.Path.String() == "status"
	if alwaysThere || staysAbsent || isStatus {
		return
	}
	part, _ := probe.PartOf(v.Kind, n)
	added := v.Decoders.DecodeMissing(part)
	// The server drops a null, unless the field is nullable.
	if added.Failed() || added.Omitted() || added.Written == nil && !n.Schema.Nullable {
		return
	}
	if !isWatched(n) && (added.Written == nil || r.Admitted().Surely(added.Written)) {
		return
	}
	if t, ok := writeBack(v, n, synth.Candidate{Missing: true}); ok && t.refused() {
		message := "the field may be absent, but Go writes it back as " + report.Quote(added.Written)
		t.report("an optional field that Go always writes", message, mendAdded(v.Site(n), n))
	}
}

func mendAdded(site fix.Site, n *model.Node) report.Remedy {
	const orRequire = "or mark the field +required"
	switch {
	case !site.IsOwnField():
		return fix.Advise(site.Markers("+required"), "Go always writes this field, so users have to as well")
	case isStruct(n):
		return site.Redeclare("", "omitzero", "omitempty never leaves out a struct, and omitzero does; "+orRequire)
	}
	return site.Redeclare("", "omitempty", orRequire)
}

func isStruct(n *model.Node) bool {
	_, ok := n.Go.Type.Underlying().(*types.Struct)
	return ok
}

// checkUnknownToGo reports a property that the Go struct has no field for.
func checkUnknownToGo(v *rules.Version, n *model.Node) {
	if n.Parent.Go == nil || n.Name == model.Each || !known.For(n.Parent).Objects {
		return
	}
	_, value := v.Builder.Around(n)
	t, ok := writeBack(v, n, synth.Candidate{Value: value})
	if !ok || !t.lost || !t.refused() && reflect.DeepEqual(t.before, t.after) {
		return
	}
	f := t.finding
	f.Cause = "a property that Go lacks"
	f.Message = "the Go type has no such field, so a typed client's update erases it"
	f.Remedy = v.Site(n).Waive("add the field to the Go type, or remove it from the CRD")
	v.Report(n, f)
}
