package roundtrip

import (
	"go/types"
	"reflect"
	"slices"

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
	// The scale subresource takes a missing count for 0 in the status, but not in the spec.
	isScaled := v.CountsReplicas(n) && n.Path[0] == "spec"
	if !omits || !n.Required && n.Schema.Default == nil && !isScaled && !isWatched(n) {
		return
	}
	for _, zero := range zeroValues(r) {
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
		case isScaled && t.after == nil && zero != nil:
			cause = "omitempty on the replicas of a scale subresource"
			message += ", and reading the scale subresource fails without it"
		default:
			continue
		}
		t.report(cause, message, mendDropped(v.Site(n), n, zero))
		return
	}
}

// plainZeros are the values that the zero value of a plain Go type stands for.
var plainZeros = []known.Value{"", int64(0), false, []known.Value{}, map[string]known.Value{}, nil}

// zeroValues returns the values that the node may admit, and that Go may read as a zero value.
func zeroValues(r decoding.Reader) []known.Value {
	zeros := plainZeros
	if r.Decoder.Custom || r.Decoder.Typical != nil {
		zeros = append(slices.Clip(zeros), "0", "0s", "0001-01-01T00:00:00Z")
	}
	return proof.Filter(r.Admitted(), zeros)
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
	staysAbsent := n.Go.OmitZero || n.Go.OmitEmpty && !isNeverEmpty(n)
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
	t, ok := writeBack(v, n, synth.Candidate{Missing: true})
	if !ok {
		return
	}
	message := "the field may be absent, but Go writes it back as " + report.Quote(added.Written)
	if t.refused() {
		t.report("an optional field that Go always writes", message, mendAdded(v.Site(n), n))
	} else if below, value := lateDefault(n, t.after); below != nil {
		message += describeLateDefault(below, value)
		t.report("a default below an absent struct", message, mendLateDefault(v, n))
	}
}

// lateDefault returns a node in a stored value of n that has a default other than Go's zero, with its value.
// The server applied no such default while n was absent.
func lateDefault(n *model.Node, stored known.Value) (*model.Node, known.Value) {
	for below, value := range n.Values(stored) {
		if below.Schema.Default == nil {
			continue
		}
		given := model.Decode(*below.Schema.Default)
		if !slices.ContainsFunc(plainZeros, func(zero known.Value) bool { return reflect.DeepEqual(zero, given) }) {
			return below, value
		}
	}
	return nil, nil
}

func describeLateDefault(n *model.Node, stored known.Value) string {
	given := model.Decode(*n.Schema.Default)
	if reflect.DeepEqual(given, stored) {
		return ", so " + n.Path.String() + " changes from unset to its default of " + report.Quote(given)
	}
	return ", so " + n.Path.String() + " never gets its default of " + report.Quote(given)
}

func mendLateDefault(v *rules.Version, n *model.Node) report.Remedy {
	// The server validates a default before it applies those below it.
	emptyIsValid := len(n.Schema.Required) == 0 && len(n.Schema.XValidations) == 0 &&
		v.Builder.Valid(n, map[string]known.Value{})
	if emptyIsValid {
		return fix.Advise(v.Site(n).Markers("+kubebuilder:default={}"), "the defaults below it then apply at once")
	}
	return mendAdded(v.Site(n), n)
}

func mendAdded(site fix.Site, n *model.Node) report.Remedy {
	const orRequire = "or mark the field +required"
	switch {
	case !site.IsOwnField():
		return fix.Advise(site.Markers("+required"), "Go always writes this field, so users have to as well")
	case isNeverEmpty(n):
		return site.Redeclare("", "omitzero", "omitempty never leaves out this type, and omitzero does; "+orRequire)
	}
	return site.Redeclare("", "omitempty", orRequire)
}

// isNeverEmpty reports whether omitempty has no effect on the Go type of n.
func isNeverEmpty(n *model.Node) bool {
	switch n.Go.Type.Underlying().(type) {
	case *types.Struct, *types.Array:
		return true
	}
	return false
}
