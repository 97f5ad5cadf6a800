package diff

import (
	"math"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// endpoints compares what a version offers beside its schema.
func (c *comparison) endpoints(was, is *model.Kind) {
	breaks := func(field, cause, message string) {
		c.reportVersion(c.after, is, field, report.Finding{Cause: cause, Message: message, Remedy: fixByNewVersion})
	}
	subresource := func(message string) { breaks(".subresources", "subresource", message) }
	switch storedStatus := was.Root.Child("status") != nil || was.Root.KeepsUnknown(); {
	case was.HasStatus && !is.HasStatus:
		subresource("the status subresource is removed, so writes to it fail")
	case !was.HasStatus && is.HasStatus && storedStatus:
		subresource("the status subresource is added, so a status in an ordinary write is ignored")
	}
	switch old, next := scaleOf(was), scaleOf(is); {
	case old == nil:
	case next == nil:
		subresource("the scale subresource is removed")
	case old.SpecReplicasPath != next.SpecReplicasPath || old.StatusReplicasPath != next.StatusReplicasPath:
		subresource("the scale subresource counts replicas in another field")
	case old.LabelSelectorPath != nil && !ptr.Equal(old.LabelSelectorPath, next.LabelSelectorPath):
		subresource("the scale subresource no longer takes its selector from " + *old.LabelSelectorPath)
	}
	for _, field := range was.Entry.SelectableFields {
		if !slices.Contains(is.Entry.SelectableFields, field) {
			breaks(".selectableFields", "selectable-field", field.JSONPath+" can no longer be used in a field selector")
		}
	}
}

func scaleOf(kind *model.Kind) *apiextv1.CustomResourceSubresourceScale {
	return ptr.Deref(kind.Entry.Subresources, apiextv1.CustomResourceSubresources{}).Scale
}

// scaleField is a field that the scale subresource reads. The server checks it on every write, whatever the schema
// says, and does not excuse a value that was stored before.
type scaleField struct {
	path string
	// counts is set for a number of replicas, and not for the selector.
	counts bool
}

// addedScaleFields returns those that next reads and old does not.
func addedScaleFields(old, next *model.Kind) (fields []scaleField) {
	was, is := scaleOf(old), scaleOf(next)
	if is == nil {
		return nil
	}
	if was == nil {
		fields = []scaleField{{is.SpecReplicasPath, true}, {is.StatusReplicasPath, true}}
	}
	if is.LabelSelectorPath != nil && (was == nil || was.LabelSelectorPath == nil) {
		fields = append(fields, scaleField{path: *is.LabelSelectorPath})
	}
	return fields
}

// addedScaleField reports a field in which the old CRD may have stored what the scale subresource refuses.
func (d *schemaDiff) addedScaleField(field scaleField) {
	old, next := d.change.Old, d.change.Next.Kind()
	path := model.ParsePath(field.path)
	// n is the field, or else the last node on the way to it.
	n := old.Kind().Root
	for len(n.Path) < len(path) && n.Child(path[len(n.Path)]) != nil {
		n = n.Child(path[len(n.Path)])
	}
	rest := path[len(n.Path):]

	f := report.Finding{
		Cause: "subresource", Place: report.Place{Path: path.String()}, Remedy: fixByScan,
		Pos:     d.after.Pos(next.CRD, entryField(next)+".subresources.scale"),
		Message: "the scale subresource now reads the field, which must be a string",
	}
	if field.counts {
		f.Message = "the scale subresource now reads the field, which must be an integer from 0 to 2147483647"
	}
	// No stored object has a field that the old CRD prunes, so only a default can fill it.
	wasPruned := len(rest) > 0 && n.Schema.Type == "object" && !n.IsMap() && !n.KeepsUnknown()
	if wasPruned && !d.defaultSuitsScale(next.Root.Find(path[:len(n.Path)+1]), rest[1:], field) {
		placed, _ := old.Around(n)
		d.report(n, "", d.confirmed(placed, constraint.Minimum, f))
		return
	}
	if wasPruned || len(rest) == 0 && d.suitsScale(n, field) {
		d.straysOnTheWay(n, f)
		return
	}
	for _, value := range []any{int64(-1), int64(math.MaxInt32 + 1), 0.5, "a", nil, []any{}} {
		if w, found := d.change.Confirm(withBelow(old.Builder, n, rest, value), constraint.Minimum); found {
			w.Value = report.Spell(value)
			d.report(n, "", shownBy(w, f))
			return
		}
	}
	d.report(n, "", undecided(f))
}

// straysOnTheWay makes f a warning for each node, n or one above it, at which the old CRD may have let in a value of
// a wrong type. The scale subresource fails on one wherever it lies on its path.
func (d *schemaDiff) straysOnTheWay(n *model.Node, f report.Finding) {
	for at := n; at != nil; at = at.Parent {
		var gaps []string
		for _, stray := range admitted.At(at, d.oldest).Strays() {
			gaps = append(gaps, string(stray.Gap))
		}
		if len(gaps) == 0 {
			continue
		}
		warning := f
		warning.Severity = report.Warning
		warning.Message += ", and " + strings.Join(gaps, " or ") + " may have got through the old schema"
		if at.Path.String() != f.Path {
			warning.Message += " at " + at.Path.String()
		}
		d.report(n, "", warning)
	}
}

// defaultSuitsScale reports whether the scale subresource takes what the default of a new node, if there is such a
// node with one, has at a path below it.
func (d *schemaDiff) defaultSuitsScale(is *model.Node, below model.Path, field scaleField) bool {
	if is == nil || is.Schema.Default == nil {
		return true
	}
	holder, steps := map[string]any{is.Name: d.defaultOf(is)}, slices.Concat(model.Path{is.Name}, below)
	if !field.counts {
		_, _, err := unstructured.NestedString(holder, steps...)
		return err == nil
	}
	replicas, _, err := unstructured.NestedInt64(holder, steps...)
	return err == nil && replicas >= 0 && replicas <= math.MaxInt32
}

// suitsScale reports whether the scale subresource takes every value of n that has its type.
func (d *schemaDiff) suitsScale(n *model.Node, field scaleField) bool {
	for above := n.Parent; above != nil; above = above.Parent {
		if above.Schema.Type != "object" {
			return false
		}
	}
	if n.Schema.Nullable {
		return false
	}
	if !field.counts {
		return n.Schema.Type == "string"
	}
	integers, _ := admitted.At(n, d.oldest).Numbers()
	return n.Schema.Type == "integer" && integers.Within(constraint.Interval{Min: 0, Max: math.MaxInt32})
}

// withBelow returns a write that has value at a path below n, which the schema does not describe.
func withBelow(b *synth.Builder, n *model.Node, below model.Path, value any) synth.Placed {
	if len(below) == 0 {
		return b.With(n, value)
	}
	placed, _ := b.Around(n)
	for _, step := range below {
		placed.At = placed.At.Field(step)
	}
	placed.Object, _ = placed.At.Set(placed.Object, value).(map[string]any)
	return placed
}
