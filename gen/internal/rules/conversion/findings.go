package conversion

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/text"
)

// fault is what gets one finding.
type fault struct {
	node     *model.Node
	property string
	// sort tells the faults of one property apart, and quotes no value.
	sort string
}

// The sorts of a fault in lossless.
const (
	lost    = "a value is lost"
	changed = "a value changes"
	respelt = "a value is respelt"
)

type finding struct {
	fault
	report.Finding
}

var advice = map[string]string{
	converter.Converts: "make the conversion take this object, or refuse it in the schema; if it needs what main " +
		"sets up, do that in a function " + converter.SetUpName + "()",
	converter.Admitted: "make the conversion give a value that the other version admits, or make the schemas agree",
	converter.Lossless: "keep what the other version cannot hold in an annotation",
	converter.Edits:    "restore only what the other version cannot hold, and find each list item by its key",
}

// note keeps f, unless its fault has a finding.
func (s *search) note(at fault, object request.Object, f report.Finding) {
	if s.reported[at] {
		return
	}
	s.reported[at] = true
	f.Object, f.ToVersion, f.Property = object, s.to.Version, at.property
	if s.writesStatus(object) {
		f.Subresource = "status"
	}
	f.Message = at.property + ": " + f.Message
	f.Cause = fmt.Sprintf("%s from %s to %s: %s", at.property, s.from.Version, s.to.Version, at.sort)
	f.Remedy = s.from.Site(at.node).Waive(advice[at.property])
	s.found = append(s.found, finding{at, f})
}

// report gives a struct that is lost altogether one finding, in place of one for each field.
func (s *search) report() {
	indexOfLoss := func(n *model.Node) int {
		return slices.IndexFunc(s.found, func(f finding) bool { return f.fault == fault{n, converter.Lossless, lost} })
	}
	for _, n := range slices.Backward(s.nodes()) {
		survives := func(field *model.Node) bool { return indexOfLoss(field) < 0 }
		if len(n.Fields) == 0 || s.to.Root.Find(n.Path) != nil || slices.ContainsFunc(n.Fields, survives) {
			continue
		}
		first := s.found[indexOfLoss(n.Fields[0])]
		first.node, first.Remedy = n, s.from.Site(n).Waive(advice[converter.Lossless])
		s.found = slices.DeleteFunc(s.found, func(f finding) bool {
			return f.sort == lost && (f.node == n || f.node.Parent == n)
		})
		s.found = append(s.found, first)
	}
	for _, f := range s.found {
		s.from.Report(f.node, f.Finding)
	}
}

// isKnown reports whether an earlier sample has met the same trouble for the same reason, and remembers this one.
// A sample has all that the samples of the nodes above it have.
func (s *search) isKnown(trouble string, x sample) bool {
	earlier := s.seen[trouble]
	if x.mixed && len(earlier) > 0 || slices.ContainsFunc(earlier, x.node.IsIn) {
		return true
	}
	s.seen[trouble] = append(earlier, x.node)
	return false
}

var quotedOrNumber = regexp.MustCompile(`"[^"]*"|\B-\d+|(^|[^:\w])\d+`)

// gist returns a message without the values that it may quote. It keeps the number of a line.
func gist(message string) string {
	return text.Clip(quotedOrNumber.ReplaceAllString(message, "${1}_"), 200)
}

func (s *search) noteFailure(x sample, failure *converter.Failure) {
	sort := gist(failure.Error)
	if s.isKnown(sort, x) {
		return
	}
	f := report.Finding{Message: text.Clip(failure.String(), 500)}
	n := x.node
	if unset := s.unsetCause(x, failure); unset != nil {
		n, f.Message = unset, "when this is unset, "+f.Message
		s.needed = append(s.needed, unset)
	} else if set := s.setCause(x, failure); set != nil {
		n, f.Value = set.node, report.Spell(set.value)
	} else if x.value != nil {
		f.Value = report.Spell(x.value)
	}
	s.note(fault{n, converter.Converts, sort}, x.object, f)
}

// ends reports whether a failure does not happen with another object.
func (s *search) ends(failure *converter.Failure, object any) bool {
	other := s.route.Try(s.from.Builder.Validator().Read(object.(request.Object)).Stored).Failure
	return other == nil || gist(other.Error) != gist(failure.Error)
}

// unsetCause returns a field, in what x was built for, that ends a failure once it is set.
func (s *search) unsetCause(x sample, failure *converter.Failure) *model.Node {
	if failure.Stuck() {
		return nil
	}
	root := s.from.Root
	for _, p := range append(places(root, nil, x.object), place{root, nil, x.object}) {
		for _, field := range p.node.Fields {
			at := p.at.Field(field.Name)
			_, isSet := at.Get(x.object)
			isCandidate := !isSet && !field.InMeta() && field.IsIn(x.node)
			if isCandidate && s.ends(failure, at.Set(x.object, s.from.Builder.Value(field))) {
				return field
			}
		}
	}
	return nil
}

// setCause returns a scalar, in what x was built for, without which a failure ends.
func (s *search) setCause(x sample, failure *converter.Failure) *place {
	for _, p := range places(s.from.Root, nil, x.object) {
		isCandidate := isScalar(p.node) && p.node != x.node && p.node.IsIn(x.node) && !failure.Stuck()
		if isCandidate && s.ends(failure, p.at.Delete(x.object)) {
			return &p
		}
	}
	return nil
}

func (s *search) notePartial(n *model.Node, partial request.Object, failure *converter.Failure) {
	sort := gist(failure.Error)
	if s.isKnown(sort, sample{node: n, mixed: true}) {
		return
	}
	s.note(fault{n, converter.Converts, sort}, partial, report.Finding{
		Message: "without this, as under server-side apply, " + text.Clip(failure.String(), 500),
	})
}

func (s *search) noteRefusals(x sample, trip converter.Trip) {
	for _, cause := range trip.Refused {
		// The server adds remarks of no place to some refusals.
		if cause.Field == "" && len(trip.Refused) > 1 {
			continue
		}
		sort := "refused: " + string(cause.Reason)
		s.noteRefusal(x, trip, cause.Location, sort, s.to.Version+" refuses the result: "+cause.Brief())
	}
	for _, at := range trip.Pruned {
		s.noteRefusal(x, trip, at, "pruned", fmt.Sprintf("%s prunes %s from the result", s.to.Version, at))
	}
}

// noteRefusal blames the field with the same path as in the result, or else the one that x was built for.
func (s *search) noteRefusal(x sample, trip converter.Trip, at location.Location, sort, message string) {
	target, n := nearest(s.to.Root, at), s.from.Root.At(at)
	trouble := sort + " at " + target.Path.String()
	if sort == "pruned" && len(at) > 0 {
		trouble += " " + at[len(at)-1].Name
	}
	if s.isKnown(trouble, sample{mixed: true}) {
		return
	}
	f := report.Finding{Message: message}
	_, wasThere := at.Get(x.object)
	refused, _ := at.Get(trip.There)
	hasMovedThere := !wasThere && x.value != nil && reflect.DeepEqual(refused, x.value)
	switch {
	case n != nil && n.Parent != nil && !hasMovedThere:
		if _, isSet := at.Get(x.object); !isSet && n.Name != model.Each {
			s.needed = append(s.needed, n)
		}
	case x.node.Parent != nil:
		n = x.node
	default:
		n = nearest(s.from.Root, at)
	}
	if n == x.node && x.value != nil {
		f.Value = report.Spell(x.value)
	}
	s.note(fault{n, converter.Admitted, sort}, x.object, f)
}

// nearest returns the deepest node on the way to a location.
func nearest(root *model.Node, at location.Location) *model.Node { return root.At(root.Described(at)) }

func (s *search) noteDifference(x sample, trip converter.Trip, d converter.Difference) {
	f := report.Finding{Message: fmt.Sprintf("on the way to %s and back, %s", s.to.Version, d)}
	f.Returned = trip.Back
	if d.Before != nil {
		f.Value = report.Spell(d.Before)
	}
	at := fault{d.Node, converter.Lossless, changed}
	switch {
	case d.Respelt && d.At[0].Name == "status":
		return // no tool holds a status to a manifest
	case d.Respelt:
		at.sort, f.Severity = respelt, report.Warning
	case d.After == nil:
		at.sort = lost
	}
	// One error is enough for a field: a dropped one also changes to its default.
	if !s.reported[fault{d.Node, at.property, lost}] && !s.reported[fault{d.Node, at.property, changed}] {
		s.note(at, x.object, f)
	}
}
