package conversion

import (
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/conversion/table"
	"github.com/crdsmith/crdsmith/internal/location"
)

// convertElements converts each item of a list or value of a map, with what was kept for that very one.
func (s *scope) convertElements(r rule, paired []rule) {
	in := r.from.read(s.source)
	steps := elements(in.value)
	whole, isRestored := s.restore(r, in, paired)
	_, isList := in.value.([]any)
	_, isMap := in.value.(map[string]any)
	blank := scope{step: s.step, faults: s.faults, outer: s, holder: &r, isItem: isList}
	restored := blank.match(s.restored.Elements[r.to.name], in.value, steps)

	var done []scope
	var doneAt []location.Step
	items, entries := []any{}, map[string]any{}
	for i, step := range steps {
		element := blank
		element.mapKey = step.Name
		element.source, element.restored = get(in.value, location.Location{step}).value, restored[i]
		element.convert(r.rules)
		if !element.isUnset {
			done, doneAt = append(done, element), append(doneAt, step)
			items, entries[step.Name] = append(items, element.result), element.result
		}
	}
	out := some(entries)
	switch {
	case isRestored:
		// The elements were still converted, since they may have values of their own to keep.
		out = whole
	case isMap:
		s.restoreHiddenEntries(r, entries)
	case len(steps) == 0:
		out = in
	case isList:
		out = some(items)
	}
	s.write(r.to, out)
	if len(done) < len(steps) {
		// An element that the other version cannot show has no place there, so all are kept in one piece.
		s.keepBehind(r, in, out)
	}
	s.keepElements(r.from, done, doneAt)
}

// restoreHiddenEntries adds to an edited map the entries that the source's version could not show, and has not set
// since. The hidden items of an edited list stay dropped, since they have no place in it.
func (s *scope) restoreHiddenEntries(r rule, entries map[string]any) {
	before, ok := s.restored.Values[r.to.name]
	if !ok || r.rules[0].shape != table.Value {
		return
	}
	whole, _ := s.decodeKept(r, before)
	earlier, _ := whole.value.(map[string]any)
	for key, value := range earlier {
		shown, _ := translate(r.rules[0].to, r.rules[0].from, some(value))
		if _, isSet := entries[key]; !isSet && !shown.isSet {
			entries[key] = value
		}
	}
}

// keepElements also lists an item that has nothing to keep, if it shares its keys with one that has.
func (s *scope) keepElements(from *side, done []scope, at []location.Step) {
	if !slices.ContainsFunc(done, func(element scope) bool { return !element.kept.isEmpty() }) {
		return
	}
	keys, isWanted := make([]string, len(done)), map[string]bool{}
	for i, element := range done {
		keys[i] = element.key(targetSide, at[i], element.result)
		isWanted[keys[i]] = isWanted[keys[i]] || !element.kept.isEmpty()
	}
	for i, element := range done {
		if !isWanted[keys[i]] {
			continue
		}
		if s.kept.Elements == nil {
			s.kept.Elements = map[string][]keptElement{}
		}
		entry := keptElement{keys[i], element.seen(targetSide, element.result), element.kept}
		s.kept.Elements[from.name] = append(s.kept.Elements[from.name], entry)
	}
}

// key returns what an element is known by across edits, or "" for an item of a list without keys.
func (s *scope) key(e end, at location.Step, element any) string {
	of := s.holder.side(e)
	if !s.isItem {
		return some(at.Name).digest()
	}
	if len(of.keys) == 0 {
		return ""
	}
	element = of.withDefaults(some(element)).value
	var keysAlone any = map[string]any{}
	for _, key := range of.keys {
		if value, ok := key.Get(element); ok {
			keysAlone = key.Set(keysAlone, value)
		}
	}
	// A key of 1m that a Go client writes back as 1m0s is the same key.
	if written, err := s.throughGo(s.wholeElement(e), e, some(keysAlone)); err == nil {
		element = written.value
	}
	values := make([]any, len(of.keys))
	for i, key := range of.keys {
		// A Go client may write a zero for an unset key, or leave one out.
		if value := get(element, key); value.value != nil && !isZero(value) {
			values[i] = value.value
		}
	}
	return some(values).digest()
}

func isZero(o optional) bool {
	return reflect.ValueOf(o.value).IsZero() || string(o.text()) == "0"
}

// seen returns the fingerprints of a list's item.
func (s *scope) seen(e end, element any) []string {
	if !s.isItem {
		return nil
	}
	return s.fingerprints(s.wholeElement(e), e, some(element))
}

// wholeElement returns a side that stands for all of the scope's element.
func (s *scope) wholeElement(e end) *side {
	whole := *s.holder.side(e)
	whole.paths, whole.at = []location.Location{nil}, nil
	return &whole
}

// match returns what was kept for each element. Items that are as they were come first. Then an edited one gets
// what is left for its keys, if there is no doubt about which that is.
func (s *scope) match(entries []keptElement, holder any, steps []location.Step) []kept {
	found := make([]kept, len(steps))
	if len(entries) == 0 {
		return found
	}
	left := map[string][]keptElement{}
	for _, entry := range entries {
		left[entry.Key] = append(left[entry.Key], entry)
	}
	edited := map[string][]int{}
	for i, step := range steps {
		element := get(holder, location.Location{step}).value
		key := s.key(sourceSide, step, element)
		if len(left[key]) == 0 {
			continue
		}
		seen := s.seen(sourceSide, element)
		j := slices.IndexFunc(left[key], func(entry keptElement) bool { return overlap(entry.Seen, seen) })
		if j < 0 {
			edited[key] = append(edited[key], i)
			continue
		}
		found[i] = left[key][j].kept
		left[key] = slices.Delete(left[key], j, j+1)
	}
	for key, indexes := range edited {
		if key != "" && len(indexes) == 1 && len(left[key]) == 1 {
			found[indexes[0]] = left[key][0].kept
		}
	}
	return found
}
