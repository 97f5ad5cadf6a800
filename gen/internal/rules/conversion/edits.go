package conversion

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/text"
)

// stay is an object during its stay in the other version.
//
// Nothing says which fields that version lacks, or which list stands for which. Both are learnt from the conversion:
// without its annotations, an object comes back with only what is visible there. The rest was hidden.
type stay struct {
	sample
	converter.Trip
	visible request.Object
	// hidden has the hidden values as its Before.
	hidden []converter.Difference
}

// edit is an update in the other version. A nil value removes what is at the place.
type edit struct {
	place
	verb string
}

func (e edit) String() string { return e.at.String() + " is " + e.verb }

// tryEdits edits each field of the other version once, and every field around a hidden one that is met the first time.
func (s *search) tryEdits(x sample, trip converter.Trip) {
	st, ok := s.stayOf(x, trip)
	if !ok {
		return
	}
	var fresh []converter.Difference
	for _, h := range st.hidden {
		if !s.hidden[h.Node] {
			fresh = append(fresh, h)
		}
		s.hidden[h.Node] = true
	}
	for _, p := range places(s.to.Root, nil, trip.There) {
		if len(fresh) > 0 || !s.edited[p.node] {
			s.tryAt(st, p)
		}
		s.edited[p.node] = true
	}
	for _, h := range fresh {
		for depth := range h.At {
			if list := s.from.Root.At(h.At[:depth]); list != nil && list.IsList() {
				s.tryAmongItems(x, list, h.At[:depth])
			}
		}
	}
}

// tryAmongItems makes the edits again, once a list around a hidden field has two items that differ throughout.
func (s *search) tryAmongItems(x sample, list *model.Node, at location.Location) {
	first, ok := at.Index(0).Get(x.object)
	if !ok {
		return
	}
	b := s.from.Builder
	least, _ := list.SizeRange()
	for _, item := range []any{withScalars(b, list.Elem, first), first} {
		object := at.Set(x.object, distinctItems(b, list, item, max(least, 2))).(request.Object)
		stored := s.store(object)
		if stored == nil {
			continue
		}
		trip := s.route.Try(stored)
		st, ok := s.stayOf(sample{object: object, node: list}, trip)
		if !ok {
			continue
		}
		if s.isNew("among items", object) {
			for _, p := range places(s.to.Root, nil, trip.There) {
				s.tryAt(st, p)
			}
		}
		return
	}
}

// stayOf reports false if the conversion keeps nothing in annotations. An edited object is then like any other.
func (s *search) stayOf(x sample, trip converter.Trip) (stay, bool) {
	if trip.Failure != nil {
		return stay{}, false
	}
	bare := withAnnotationsOf(x.object, trip.There)
	if maps.Equal(annotations(bare), annotations(trip.There)) {
		return stay{}, false
	}
	visible, failure := s.route.Back().Convert(bare)
	if failure != nil {
		return stay{}, false
	}
	hidden := slices.DeleteFunc(s.route.Compare(trip.Back, visible), func(d converter.Difference) bool {
		return d.Node.InMeta() || d.Before == nil
	})
	return stay{x, trip, visible, hidden}, true
}

func annotations(object request.Object) map[string]string {
	return (&unstructured.Unstructured{Object: object}).GetAnnotations()
}

func withAnnotationsOf(source, object request.Object) request.Object {
	at := location.Location{}.Field("metadata").Field("annotations")
	if own, ok := at.Get(source); ok {
		return at.Set(object, own).(request.Object)
	}
	return at.Delete(object).(request.Object)
}

func (s *search) tryAt(st stay, p place) {
	b := s.to.Builder
	to := func(value any, verb string) edit { return edit{place{p.node, p.at, value}, verb} }
	edits := []edit{to(nil, "removed")}
	if isScalar(p.node) {
		if value := another(b, p.node, p.value); value != nil {
			edits = append(edits, to(value, "changed"))
		}
	}
	if items, _ := p.value.([]any); len(items) > 0 && p.node.Elem != nil {
		edits = append(edits, to(slices.Concat([]any{newItem(b, p.node, items)}, items), "given a new first item"))
		if len(items) > 1 {
			edits = append(edits, to(rotated(items), "reordered"))
		}
	}
	for _, field := range p.node.Fields {
		if _, isSet := p.at.Field(field.Name).Get(st.There); !isSet && !s.edited[field] && isScalar(field) {
			edits = append(edits, edit{place{field, p.at.Field(field.Name), b.Value(field)}, "set"})
		}
	}
	for _, e := range edits {
		s.tryEdit(st, e)
	}
}

// update returns what the other version stores after an edit, or nil if it refuses that.
func (s *search) update(st stay, e edit) request.Object {
	next := e.at.Delete(st.There)
	if e.value != nil {
		next = e.at.Set(st.There, e.value)
	}
	inStatus := s.to.HasStatus && e.at[0].Name == "status"
	reply := s.to.Builder.Validator().Replace(st.There, next.(request.Object), inStatus)
	if !reply.Admitted() {
		return nil
	}
	return reply.Stored
}

func (s *search) tryEdit(st stay, e edit) {
	edited := s.update(st, e)
	if edited == nil || s.stuck >= maxStuck {
		return
	}
	back := s.route.Back()
	bare := withAnnotationsOf(st.object, edited)
	visible, failure := back.Convert(bare)
	if failure != nil {
		return // that is no fault of the edit's, and the search in the other direction meets it
	}
	returned, failure := back.Convert(edited)
	note := func(n *model.Node, sort, message string) {
		f := report.Finding{Message: fmt.Sprintf("after %s in %s, %s", e, s.to.Version, message)}
		f.Edited, f.Returned = edited, returned
		s.note(fault{n, converter.Edits, sort}, st.object, f)
	}
	if s.fails(failure) && !s.isKnown(gist(failure.Error), sample{mixed: true}) {
		note(st.node, gist(failure.Error), text.Clip(failure.String(), 500))
	}
	if failure != nil {
		return
	}
	effects := slices.DeleteFunc(s.route.Compare(st.visible, visible), func(d converter.Difference) bool {
		return d.Node.InMeta()
	})
	if len(effects) > 0 && len(s.undone(st, edited, visible, returned)) > 0 {
		note(culprit(effects, returned), "an edit is undone", "the edit is undone")
		return
	}
	for _, h := range st.hidden {
		if d, ok := s.strayed(st, h, effects, visible, returned); ok {
			note(h.Node, "a hidden value does not stay", fmt.Sprintf("at %s, %s", d.At, d))
		}
	}
}

// undone returns where, in the other version, an edit does not show when the object is read again, though it would
// with no annotation.
func (s *search) undone(st stay, edited, visible, returned request.Object) []converter.Difference {
	again, failure := s.route.Convert(returned)
	if failure != nil {
		return nil
	}
	differences := s.route.Back().Compare(withAnnotationsOf(st.object, edited), again)
	if len(differences) == 0 || len(s.route.Compare(withAnnotationsOf(st.object, st.Back), returned)) == 0 {
		return differences
	}
	plain, failure := s.route.Convert(visible)
	if failure != nil {
		return nil
	}
	// What differs without any annotation, or has not been edited, is for the property lossless.
	return slices.DeleteFunc(differences, func(d converter.Difference) bool {
		original, _ := d.At.Get(st.There)
		expected, _ := d.At.Get(plain)
		return reflect.DeepEqual(d.After, expected) || reflect.DeepEqual(d.Before, original)
	})
}

// culprit returns the field whose value comes back from the annotation, in spite of an edit with these effects.
func culprit(effects []converter.Difference, returned request.Object) *model.Node {
	for _, d := range effects {
		if got, _ := d.At.Get(returned); !reflect.DeepEqual(got, d.After) {
			return d.Node
		}
	}
	return effects[0].Node
}

// strayed returns what has become of a hidden value, if it has not stayed with its own item.
func (s *search) strayed(
	st stay, h converter.Difference, effects []converter.Difference, visible, returned request.Object,
) (converter.Difference, bool) {
	at, ok := s.follow(h.At, st.visible, visible)
	if !ok {
		return converter.Difference{}, false
	}
	// An edit of the value itself, or the removal of what holds it, makes it stale.
	was, _ := h.At.Get(st.visible)
	is, _ := at.Get(visible)
	_, hadHolder := h.At[:len(at)-1].Get(st.visible)
	_, hasHolder := at[:len(at)-1].Get(visible)
	isRemoved := slices.ContainsFunc(effects, func(d converter.Difference) bool {
		return d.After == nil && h.At.HasPrefix(d.At)
	})
	if !reflect.DeepEqual(was, is) || hadHolder && !hasHolder || isRemoved && slices.Equal(at, h.At) {
		return converter.Difference{}, false
	}
	got, _ := at.Get(returned)
	if len(s.route.CompareAt(h.Node, at, h.Before, got)) == 0 {
		return converter.Difference{}, false
	}
	// A value that no longer suits the object has to go, as the member of a union does. So has one that would now
	// show in the other version, where nobody has asked for it.
	restored := at.Set(returned, h.Before).(request.Object)
	if s.store(returned) != nil && s.store(restored) == nil || s.showDifferently(st, returned, restored) {
		return converter.Difference{}, false
	}
	return converter.Difference{At: at, Before: h.Before, After: got}, true
}

// showDifferently reports whether the other version's own fields tell two objects apart.
func (s *search) showDifferently(st stay, a, b request.Object) bool {
	var shown [2]request.Object
	for i, object := range []request.Object{a, b} {
		converted, failure := s.route.Convert(withAnnotationsOf(st.object, object))
		if failure != nil {
			return false
		}
		shown[i] = withAnnotationsOf(st.object, converted)
	}
	return len(s.route.Back().Compare(shown[0], shown[1])) > 0
}

// follow returns where a location of one object is in another whose items have moved. It reports false if an item
// is gone, or cannot be told from the others.
func (s *search) follow(at location.Location, before, after request.Object) (moved location.Location, ok bool) {
	for depth, step := range at {
		list := s.from.Root.At(at[:depth])
		if list == nil || !list.IsList() {
			moved = append(moved, step)
			continue
		}
		item, _ := at[:depth+1].Get(before)
		was, is := matches(list, item, at[:depth], before), matches(list, item, moved, after)
		if len(was) != 1 || len(is) != 1 {
			return nil, false
		}
		moved = moved.Index(is[0])
	}
	return moved, true
}

// matches returns the indexes at which the list at a location has an item.
func matches(list *model.Node, item any, at location.Location, object request.Object) (indexes []int) {
	value, _ := at.Get(object)
	items, _ := value.([]any)
	for i, other := range items {
		if converter.SameItem(list, item, other) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
