package conversion

import (
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// maxStuck is how often a conversion may hang or run out of memory before its search ends. Each time takes a second.
const maxStuck = 8

// search looks for the faults on the way from one version to another and back.
type search struct {
	pass     *rules.Pass
	from, to *rules.Version
	route    converter.Route
	// shared and large are what sharedNodes returns.
	shared, large map[*model.Node]bool

	// reported is shared by all searches that start in from.
	reported map[fault]bool
	found    []finding
	// seen has, for each error or refusal, the nodes whose samples have met it.
	seen  map[string][]*model.Node
	tried map[string]bool
	stuck int
	// needed are the optional fields without which the conversion fails, or to refuses its result.
	needed []*model.Node
	// edited has the nodes of to that have been edited, and hidden those of from that edits were made around.
	edited, hidden map[*model.Node]bool
}

func newSearch(pass *rules.Pass, from, to *rules.Version, reported map[fault]bool) *search {
	s := &search{
		pass: pass, from: from, to: to, route: pass.Converter.Route(from.Kind, to.Kind), reported: reported,
		seen: map[string][]*model.Node{}, tried: map[string]bool{},
		edited: map[*model.Node]bool{}, hidden: map[*model.Node]bool{},
	}
	s.shared, s.large = sharedNodes(from.Kind, to.Kind)
	return s
}

// run goes from the simplest objects to the fullest, so that each fault gets a small witness.
func (s *search) run() {
	defer s.report()
	b := s.from.Builder
	smallest, labelled, filled := s.wholes()
	s.try(smallest)
	s.try(labelled)
	nodes := s.nodes()
	for i, n := range nodes {
		if !s.goesOn(fmt.Sprintf("%d of %d fields", i+1, len(nodes))) {
			return
		}
		for _, value := range values(b, n) {
			s.try(sample{object: b.With(n, value).Object, node: n, value: value})
		}
	}
	// An object without a struct lacks its fields too, so those come first.
	for _, n := range slices.Backward(nodes) {
		if n.Name != model.Each && s.goesOn("partial objects") {
			s.tryWithout(n)
		}
	}
	for x := range s.pairs() {
		if !s.goesOn("pairs of values") {
			return
		}
		s.try(x)
	}
	s.try(filled)
}

func (s *search) goesOn(progress string) bool {
	what := fmt.Sprintf("converting %s from %s to %s: %s", s.from.Name, s.from.Version, s.to.Version, progress)
	return s.pass.Continue(what) && s.stuck < maxStuck
}

// store returns what the server keeps of a new object, or nil if it refuses or prunes it.
func (s *search) store(object request.Object) request.Object {
	reply := s.from.Builder.Validator().Store(object, s.writesStatus(object))
	if !reply.Admitted() || len(reply.Unknown) > 0 {
		return nil
	}
	return reply.Stored
}

func (s *search) writesStatus(object request.Object) bool {
	_, hasStatus := object["status"]
	return hasStatus && s.from.HasStatus
}

// isNew reports whether an object has not been tried in that way before.
func (s *search) isNew(way string, object request.Object) bool {
	key := way + known.Identity(object)
	before := s.tried[key]
	s.tried[key] = true
	return !before
}

// withNeeded sets the needed fields, so that a fault which is known does not hide the next.
func (s *search) withNeeded(object request.Object) request.Object {
	if len(s.needed) == 0 {
		return object
	}
	for _, p := range append(places(s.from.Root, nil, object), place{node: s.from.Root}) {
		for _, field := range s.needed {
			if field.Parent != p.node {
				continue
			}
			at := p.at.Field(field.Name)
			if _, isSet := at.Get(object); isSet {
				continue
			}
			if more := at.Set(object, s.from.Builder.Value(field)).(request.Object); s.store(more) != nil {
				object = more
			}
		}
	}
	return object
}

func (s *search) try(x sample) {
	x.object = s.withNeeded(x.object)
	if !s.isNew("whole", x.object) {
		return
	}
	stored := s.store(x.object)
	if stored == nil {
		return
	}
	trip := s.route.Try(stored)
	if s.fails(trip.Failure) {
		s.noteFailure(x, trip.Failure)
	}
	s.noteRefusals(x, trip)
	for _, d := range trip.Differences {
		s.noteDifference(x, trip, d)
	}
	if trip.Failure == nil && !x.mixed {
		s.tryEdits(x, trip)
	}
}

// tryWithout converts a sample that lacks one field, as server-side apply may. The server need not admit it.
func (s *search) tryWithout(n *model.Node) {
	b := s.from.Builder
	placed := b.With(n, b.Value(n))
	stored, at := s.store(s.withNeeded(placed.Object)), placed.At
	if _, present := at.Get(stored); !present {
		return
	}
	partial := at.Delete(stored).(request.Object)
	if !s.isNew("partial", partial) {
		return
	}
	if _, failure := s.route.Convert(partial); s.fails(failure) {
		s.notePartial(n, partial, failure)
	}
}

// fails reports a failure of the conversion itself. A value that Go cannot decode is for the rule poison.
func (s *search) fails(failure *converter.Failure) bool {
	if failure != nil && failure.Stuck() {
		s.stuck++
	}
	return failure != nil && (failure.Outcome != probe.Undecodable || failure.From != s.from.Kind)
}
