package conversion

import (
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/conversion/table"
	"github.com/crdsmith/crdsmith/internal/location"
)

// scope converts an object, or one element of a list or a map in it, by one step.
type scope struct {
	*step
	faults *[]*FieldError
	// outer and holder are the scope and the rule that an element belongs to. mapKey is for one that is no item.
	outer  *scope
	holder *rule
	isItem bool
	mapKey string

	// restored is what was kept when the source last left the version that it goes to.
	source   any
	restored kept
	// kept is what the result cannot hold of the source.
	result any
	kept   kept
	// isUnset is set if the element has no value in the other version.
	isUnset bool
}

func (s *scope) convert(rules []rule) {
	var paired, lacked, gained []rule
	for _, r := range rules {
		switch {
		case !r.to.exists():
			lacked = append(lacked, r)
		case !r.from.exists():
			gained = append(gained, r)
		default:
			paired = append(paired, r)
		}
	}
	for _, r := range paired {
		switch r.shape {
		case table.Struct:
			s.copyStruct(r, rules)
		case table.Elements:
			s.convertElements(r, paired)
		case table.Value:
			s.convertValue(r, paired)
		}
	}
	for _, r := range lacked {
		s.keepLacked(r, paired)
	}
	for _, r := range gained {
		if value, ok := s.restore(r, optional{}, paired); ok {
			s.writeIfUnset(r.to, value)
		}
	}
	for _, r := range gained {
		if _, hasParent := get(s.result, parent(r.to.at)).value.(map[string]any); hasParent {
			s.writeIfUnset(r.to, parse(r.to.Fill))
		}
	}
	for _, r := range slices.Backward(paired) {
		if r.shape == table.Struct && len(r.to.at) > 0 {
			s.settleStruct(r)
		}
	}
}

func (s *scope) writeIfUnset(to *side, value optional) {
	if !to.read(s.result).isSet {
		s.result = to.write(s.result, value)
	}
}

// copyStruct copies the fields that no rule is about. So it also copies those of a CRD that is newer than the tables.
func (s *scope) copyStruct(r rule, rules []rule) {
	in := r.from.read(s.source)
	if fields, isObject := in.value.(map[string]any); isObject {
		rest := maps.Clone(fields)
		maps.DeleteFunc(rest, func(name string, _ any) bool {
			from, to := r.from.at.Field(name), r.to.at.Field(name)
			return slices.ContainsFunc(rules, func(other rule) bool {
				return other.from.covers(from) || other.to.covers(to)
			})
		})
		// A field may have moved in already.
		moved, _ := r.to.read(s.result).value.(map[string]any)
		maps.Copy(rest, moved)
		in = some(rest)
	}
	s.result = r.to.write(s.result, in)
}

// settleStruct deals with a struct that was unset, and is there only because a field has moved into it.
func (s *scope) settleStruct(r rule) {
	in, out := r.from.read(s.source), r.to.read(s.result)
	empty := some(map[string]any{})
	before, wasKept := s.restored.Values[r.to.name]
	switch {
	case out.isSet && !in.isSet:
		s.keep(r.from, keptValue{})
	case out.equals(empty) && !in.equals(empty) && wasKept && before.Value == nil:
		s.result = r.to.at.Delete(s.result)
	}
}

func (s *scope) convertValue(r rule, paired []rule) {
	in := r.from.read(s.source)
	out, isRestored := s.restore(r, in, paired)
	if !isRestored {
		var err error
		if out, err = translate(r.from, r.to, in); err != nil {
			s.fail(s.from, s.path(r.from, sourceSide), "does not convert, and is kept in the annotation", err)
		}
	}
	s.write(r.to, out)
	// A failure on the way back is no fault of this conversion: the value is kept, and so does come back.
	if back, _ := translate(r.to, r.from, out); !back.equals(in) {
		s.keepBehind(r, in, out)
	}
}

func (s *scope) write(to *side, value optional) {
	s.result = to.write(s.result, value)
	if !value.isSet && len(to.paths) == 1 && len(to.at) == 0 {
		s.isUnset = true
	}
}

// keepLacked keeps a field that the other version lacks. Of a struct it keeps that it is there, unless a field that
// has moved out of it shows that.
func (s *scope) keepLacked(r rule, paired []rule) {
	in := r.from.read(s.source)
	if _, isObject := in.value.(map[string]any); isObject && r.shape == table.Struct {
		shows := func(other rule) bool { return other.from.covers(r.from.at) && other.from.read(s.source).isSet }
		in = optional{map[string]any{}, !slices.ContainsFunc(paired, shows)}
	}
	if in.isSet {
		s.keep(r.from, keptValue{Value: in.text()})
	}
}

// keepBehind keeps a value for as long as the other version shows out in its place.
func (s *scope) keepBehind(r rule, in, out optional) {
	s.keep(r.from, keptValue{Value: in.text(), Seen: s.fingerprints(r.to, targetSide, out)})
}

func (s *scope) keep(from *side, value keptValue) {
	if s.kept.Values == nil {
		s.kept.Values = map[string]keptValue{}
	}
	s.kept.Values[from.name] = value
}

// restore returns the value that was kept for a rule, unless it is stale. in is what the source shows in its place.
func (s *scope) restore(r rule, in optional, paired []rule) (optional, bool) {
	before, ok := s.restored.Values[r.to.name]
	if !ok {
		return optional{}, false
	}
	isUnchanged := !in.isSet
	if len(before.Seen) > 0 {
		isUnchanged = overlap(before.Seen, s.fingerprints(r.from, sourceSide, in))
	}
	isRemoved := func(other rule) bool {
		return other.shape == table.Struct && r.to.at.HasPrefix(other.to.at) && !other.from.read(s.source).isSet
	}
	isMissing := func(at location.Location) bool { return !get(s.result, at).isSet }
	hasNoHolder := !in.isSet && slices.ContainsFunc(paired, isRemoved) || slices.ContainsFunc(r.to.needs, isMissing)
	if !isUnchanged || hasNoHolder {
		return optional{}, false
	}
	return s.decodeKept(r, before)
}

// decodeKept drops a value that Go cannot read. Anyone who may write the object may write the annotation, and the
// server validates nothing in it.
func (s *scope) decodeKept(r rule, before keptValue) (optional, bool) {
	value, err := parseAsServer(before.Value)
	if err == nil {
		err = s.decodingError(r.to, value)
	}
	if err != nil {
		s.fail(s.to, s.path(r.to, targetSide), "is dropped from the annotation, since Go cannot decode it", err)
		return optional{}, false
	}
	return value, true
}

func (s *scope) fail(version table.Version, path, outcome string, err error) {
	*s.faults = append(*s.faults, &FieldError{version.Name, path, outcome, err})
}
