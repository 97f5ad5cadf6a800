package conversion

import (
	"slices"

	"github.com/crdsmith/crdsmith/internal/location"
)

// end is one of the two versions of a step.
type end bool

const (
	sourceSide end = false
	targetSide end = true
)

func (r *rule) side(e end) *side {
	if e == targetSide {
		return r.to
	}
	return r.from
}

// fingerprints returns digests by which to tell that a value has not been edited: one of the value as it is, and one
// of what a server and a Go client make of it. So a default, or 24h written back as 24h0m0s, is no edit.
func (s *scope) fingerprints(of *side, e end, value optional) []string {
	settled := of.withDefaults(value)
	if written, err := s.throughGo(of, e, settled); err == nil {
		settled = written
	}
	return slices.Compact([]string{value.digest(), settled.digest()})
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(digest string) bool { return slices.Contains(b, digest) })
}

// throughGo returns a value as a Go client writes it back, in an object that holds nothing else.
func (s *scope) throughGo(of *side, e end, value optional) (optional, error) {
	var doc any
	if len(of.at) > 0 || len(of.paths) > 1 {
		doc = parent(of.paths[0]).Set(nil, map[string]any{})
	}
	object, at := s.enclose(e, of.write(doc, value))
	version := s.from
	if e == targetSide {
		version = s.to
	}
	written, err := version.ThroughGo(object)
	return of.read(get(parse(written).value, at).value), err
}

// decodingError returns why Go cannot read a value of the target version.
func (s *scope) decodingError(of *side, value optional) error {
	_, err := s.throughGo(of, targetSide, value)
	if err == nil {
		return nil
	}
	// A struct that decodes itself may refuse to be without its other fields. That says nothing of this one.
	if _, anyway := s.throughGo(of, targetSide, optional{}); anyway != nil {
		return nil
	}
	return err
}

// enclose returns the smallest object that holds the scope's element, and where that is in it.
func (s *scope) enclose(e end, element any) (object any, at location.Location) {
	if s.outer == nil {
		return element, nil
	}
	var holder any = map[string]any{s.mapKey: element}
	key := s.mapKey
	if s.isItem {
		holder, key = []any{element}, "0"
	}
	place := s.holder.side(e).at
	object, at = s.outer.enclose(e, place.Set(nil, holder))
	return object, slices.Concat(at, place).Key(key)
}

// path names a side in the whole object.
func (s *scope) path(of *side, e end) string {
	at := of.paths[0]
	for inner := s; inner.outer != nil; inner = inner.outer {
		at = slices.Concat(inner.holder.side(e).at, location.Location{anyElement}, at)
	}
	return at.String()
}
