package roundtrip

import (
	"fmt"
	"go/types"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/decoding"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Twins are two items of a set or a map list that the server tells apart and Go does not, such as 4h and 4h0m0s.
// Go writes both back alike, and the server refuses the duplicate.

// reportRespeltTwins reports the first value that has its own respelling for a twin.
func reportRespeltTwins(r decoding.Reader, readings []decoding.Reading) bool {
	for _, reading := range readings[:min(len(readings), maxHarmless)] {
		if !isRespelt(reading) || reading.Written == nil {
			continue
		}
		if t, ok := writeTwins(r.Version, r.Node, reading.Value, synth.Candidate{Value: reading.Written}); ok {
			message := describe(reading) + ", so a list that has both gets a duplicate"
			t.report(r.Decoder.Name+" respelt into a duplicate", message, holdCanonical(r, reading))
			return true
		}
	}
	return false
}

// checkZeroTwin reports an optional field in a set's item of which Go cannot tell the zero value from none.
func checkZeroTwin(r decoding.Reader) {
	v, n := r.Version, r.Node
	if n.Required || n.Schema.Default != nil || identified(n) == nil {
		return
	}
	for _, zero := range zeroValues(r) {
		t, ok := writeTwins(v, n, zero, synth.Candidate{Missing: true})
		if !ok {
			continue
		}
		remedy := v.Site(n).Waive("mark the field +required, or make the list atomic")
		if _, isScalar := n.Go.Type.Underlying().(*types.Basic); isScalar {
			remedy = v.Site(n).Redeclare("*", "omitempty", "a pointer tells the zero value from an absent field")
		}
		message := fmt.Sprintf("Go cannot tell %s from an absent field, so a set that has both gets a duplicate",
			report.Quote(zero))
		t.report("a zero value in the item of a set", message, remedy)
		return
	}
}

// identified returns the nearest set or map list whose items n helps to tell apart, or nil.
func identified(n *model.Node) *model.Node {
	for list := n.Parent; list != nil; list = list.Parent {
		below := n.Path[len(list.Path):]
		isKey := len(below) == 2 && slices.Contains(list.Schema.XListMapKeys, n.Name)
		if isKey || ptr.Deref(list.Schema.XListType, "") == "set" {
			return list
		}
	}
	return nil
}

// writeTwins runs a list through Go in which two items differ at n alone. It reports whether they come back as
// duplicates, which the server refuses.
func writeTwins(v *rules.Version, n *model.Node, value known.Value, other synth.Candidate) (*trip, bool) {
	list := identified(n)
	if list == nil || rules.HangsValidation(n, value) {
		return nil, false
	}
	first, second := v.Builder.With(n, value), v.Builder.Place(n, other)
	found, _ := first.At[:len(list.Path)].Get(first.Object)
	items, _ := found.([]known.Value)
	twin, _ := second.At[:len(list.Path)+1].Get(second.Object)
	t, ok := writeBack(v, list, synth.Candidate{Value: append(items, twin)})
	if !ok || !t.refused() || v.Builder.Duplicates(list, t.after) == 0 {
		return nil, false
	}
	t.node, t.finding.Value = n, report.Spell(value)
	return t, true
}

// checkTwinKeys reports two keys of a map that Go reads as one, such as 01 and 1. One of their values is lost.
func checkTwinKeys(v *rules.Version, n *model.Node) {
	r, ok := decoding.KeyType(v, n)
	if !ok || !r.Decoder.Custom && r.Decoder.Typical == nil {
		return // plain strings are kept as they are
	}
	tries := 0
	for _, candidate := range append([]known.Value{"01", "A"}, proof.EncoderCandidates(r.Admitted(), r.Decoder)...) {
		if known.IsCostlyQuantity(candidate) {
			continue
		}
		reading := r.Read(candidate)
		if reading.Stuck() || tries == maxHarmless {
			return
		}
		key := report.Spell(candidate)
		written, _ := reading.Written.(map[string]known.Value)
		if _, isKept := written[key]; isKept || len(written) == 0 {
			continue
		}
		tries++
		twin := slices.Collect(maps.Keys(written))[0]
		both := v.Builder.Entry(n, key)
		both[twin] = both[key]
		t, ok := writeBack(v, n, synth.Candidate{Value: both})
		if ok && !t.unencodable {
			message := fmt.Sprintf("Go reads the keys %q and %q as one, so an update erases a value", key, twin)
			t.report(r.Decoder.Name+" merges keys", message, v.Site(n).Waive("admit only the keys that Go writes"))
			return
		}
	}
}
