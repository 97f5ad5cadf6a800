package roundtrip

import (
	"fmt"
	"go/types"
	"maps"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/decoding"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// This file has the data that one side has room for and the other has not.

// unknownField is a name that no schema is likely to have.
const unknownField = "unknownField"

// checkUnknownToGo reports a property that the Go struct has no field for.
func checkUnknownToGo(v *rules.Version, n *model.Node) {
	if n.Parent.Go == nil || n.Name == model.Each || !known.For(n.Parent).Objects {
		return
	}
	// The first value is often the default, which the server puts back.
	_, first := v.Builder.Around(n)
	for _, value := range append([]known.Value{first}, v.Builder.Values(n)...) {
		t, ok := writeBack(v, n, synth.Candidate{Value: value})
		if !ok || !t.lost || !t.refused() && reflect.DeepEqual(t.before, t.after) {
			continue
		}
		f := t.finding
		f.Cause = "a property that Go lacks"
		f.Message = "the Go type has no such field, so a typed client's update erases it"
		f.Remedy = v.Site(n).Waive("add the field to the Go type, or remove it from the CRD")
		if holder := n.NotInlined; holder != nil {
			f.Cause = "a named field that only the schema inlines"
			f.Message = fmt.Sprintf("the schema inlines the fields of %s, but encoding/json inlines only an embedded "+
				"struct with no name in its tag, so a typed client's update erases this one", holder.Name())
			f.Remedy = v.Site(n).Embed(holder, "or give the field a name in its tag, and drop the option inline")
			f.Pos = f.At
		}
		v.Report(n, f)
		return
	}
}

// checkUndescribed reports a field that the server keeps although no property names it, and that Go drops.
func checkUndescribed(v *rules.Version, n *model.Node) {
	_, isMap := n.Go.Base().Underlying().(*types.Map)
	decoder := known.For(n)
	if n.Schema.Type != "object" && n.Schema.Type != "" || decoder.Raw || isMap && !decoder.Custom {
		return
	}
	kept := map[string]known.Value{}
	switch {
	case n.IsMap() && !isMap:
		kept[unknownField] = v.Builder.Value(n.Elem)
	case v.KeepsUnknown(n):
		kept[unknownField] = "a"
	}
	if n.Schema.XEmbeddedResource {
		kept["apiVersion"], kept["kind"], kept["metadata"] = "v1", "ConfigMap", map[string]known.Value{"name": "a"}
	}
	if len(kept) == 0 {
		return
	}
	t, ok := writeBack(v, n, synth.Candidate{Value: v.Builder.Having(n, kept)})
	if !ok || t.unencodable {
		return
	}
	after, _ := t.after.(map[string]known.Value)
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		if _, survives := after[name]; !survives {
			message := fmt.Sprintf("the server keeps the field %s, but %s drops it, so an update erases it",
				name, decoder.Name)
			const advice = "declare the field as a runtime.RawExtension or an apiextensionsv1.JSON, " +
				"or remove the marker that keeps more than Go has fields for"
			t.report("kept fields that Go drops", message, v.Site(n).Waive(advice))
			return
		}
	}
}

// checkMetadata reports a nested metav1.ObjectMeta whose labels the server prunes, as controller-gen has it by default.
func checkMetadata(v *rules.Version, n *model.Node) {
	if n.Go.Name() != known.ObjectMeta || n.Child("labels") != nil {
		return
	}
	value := v.Builder.Having(n, map[string]known.Value{"labels": map[string]known.Value{"app": "a"}})
	placed := v.Builder.With(n, value)
	reply := v.Builder.Store(placed)
	if _, survives := placed.At.Field("labels").Get(reply.Stored); survives || !reply.Admitted() {
		return
	}
	v.Report(n, report.Finding{
		Cause:   PrunedMetadata,
		Message: "Go has labels and annotations here, but the schema does not, so the server prunes them",
		Value:   report.Spell(value), Witness: rules.WitnessOf(placed),
		Remedy: v.Site(n).Waive("set crd.generateEmbeddedObjectMeta in crdsmith.yaml, " +
			"or pass crd:generateEmbeddedObjectMeta=true to controller-gen"),
	})
}

// PrunedMetadata is the cause of the one finding whose witness has a field that the server prunes.
const PrunedMetadata = "nested metadata that is pruned"

// checkLength reports a Go array under a schema that admits another number of items. Go cuts or pads the list.
func checkLength(r decoding.Reader) {
	const longest = 10_000 // items that are worth building
	v, n := r.Version, r.Node
	array, isArray := n.Go.Base().Underlying().(*types.Array)
	if !isArray || r.Decoder.Custom || !n.IsList() || n.Elem == nil {
		return
	}
	length := int(array.Len())
	least, most := n.SizeRange()
	for _, size := range []int{max(least, length+1), min(most, length-1), least} {
		if size < least || size > min(most, longest) || size == length {
			continue
		}
		t, ok := writeBack(v, n, synth.Candidate{Value: v.Builder.Sized(n, size)})
		if !ok {
			continue
		}
		site := v.Site(n)
		bounds := site.Markers(
			fmt.Sprintf("%sMinItems=%d", fix.Validation, length), fmt.Sprintf("%sMaxItems=%d", fix.Validation, length))
		message := fmt.Sprintf("a list of %d is admitted, but Go's array writes back %d items", size, length)
		remedy := fix.Advise(site.Removing(bounds, "minItems", "maxItems"), "or use a slice")
		t.report("an array of another length", message, remedy)
		return
	}
}
