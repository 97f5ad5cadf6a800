package rules

import (
	"fmt"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// maxWatched is how many respelt values of a node are written back just because a rule above may mind.
const maxWatched = 16

// checkRoundTrip looks for admitted values of n that Go writes back differently, and judges the difference.
func (k *kindRun) checkRoundTrip(n *model.Node) {
	switch {
	case n.Parent == nil || isMetadata(n):
	case n.Go == nil:
		k.checkUnknownToGo(n)
	default:
		s := k.ownType(n)
		k.checkRespelling(s)
		if n.Name != model.Each {
			k.checkDropped(s)
			k.checkAdded(s)
		}
	}
}

// respelt returns the sample values that decode, and are written back as something else or not at all.
func (k *kindRun) respelt(s subject) []sample {
	return k.samples.get(k.key(s), func() (found []sample) {
		if !s.decoder.Custom && s.decoder.Typical == nil {
			return nil // plain JSON types are written as they are read
		}
		for _, value := range slices.Concat(s.extra, proof.EncoderCandidates(k.admittedBy(s.source), s.decoder)) {
			if text, ok := value.(string); ok && known.HugeExponent.MatchString(text) {
				continue
			}
			if o := s.run(value); o.stuck() {
				break
			} else if !o.failed() && (o.EncodeError != "" || o.written != absent{} && !reflect.DeepEqual(o.written, value)) {
				found = append(found, sample{value, o})
			}
		}
		if len(found) > 0 && found[0].EncodeError == "" {
			first := found[0]
			if short, ok := k.shrink(s, first, func(other sample) bool {
				return !other.failed() && other.EncodeError == "" && other.Changed == first.Changed &&
					other.written != absent{} && !reflect.DeepEqual(other.written, other.value)
			}); ok {
				found = slices.Insert(found, 0, short)
			}
		}
		return found
	})
}

// fraction matches a time with parts of a second, which metav1.Time has no room for by design.
var fraction = regexp.MustCompile(`:\d\d[.,]\d`)

func (k *kindRun) checkRespelling(s subject) {
	n, site, name := s.node, k.project.At(s.node), s.decoder.Name
	samples := k.respelt(s)
	if len(samples) == 0 || k.builder() == nil {
		return
	}
	hold := func(syntaxes map[string]fix.Syntax, advice string) report.Remedy {
		if syntax, ok := syntaxes[name]; ok && len(n.Schema.Enum) == 0 {
			return site.Hold(syntax)
		}
		return site.Waive(report.RoundTrip, advice)
	}
	const keepSpelling = "use a type that keeps the spelling, as those of crdsmith's apis/scalar do"
	canonical := func() report.Remedy {
		r := hold(fix.Canonical, keepSpelling)
		if r.Advice == "" {
			r.Advice = "this admits only Go's own spelling, and so refuses values that may be stored; or " + keepSpelling
		}
		return r
	}

	watched, admitted := maxWatched, k.admittedBy(s.source)
	if !isWatched(n) {
		watched = 0
	}
	for _, sm := range samples {
		refusedHere := sm.EncodeError == "" && !admitted.Surely(sm.written) && !k.builder().Valid(n, sm.written)
		changed := sm.Changed && (name != known.Time || !fraction.MatchString(spell(sm.value)))
		if !refusedHere && !changed && sm.EncodeError == "" {
			if watched--; watched < 0 {
				continue
			}
		}
		trip, ok := k.writeBack(n, sm)
		says := fmt.Sprintf("%s is written back as %s", quote(sm.value), quote(sm.written))
		switch {
		case !ok:
			continue
		case sm.EncodeError != "":
			k.reportTrip(trip, name+" cannot encode", quote(sm.value)+" decodes, but cannot be encoded again: "+sm.EncodeError,
				site.Waive(report.RoundTrip, "make the encoder of "+name+" take all that its decoder does"))
		case trip.refusal != nil && refusedHere:
			k.reportTrip(trip, name+" writes what the schema refuses", says+trip.refused(),
				hold(fix.Standard, "widen the constraint to admit what Go writes, or "+keepSpelling))
		case trip.refusal != nil:
			k.reportTrip(trip, name+" respelt under a rule", says+trip.refused(), canonical())
		case changed:
			k.reportTrip(trip, name+" changes the meaning", says+", which means something else",
				hold(fix.Standard, "refuse such values, or make the encoder of "+name+" keep all that its decoder reads"))
		default:
			continue
		}
		return
	}

	// Nobody keeps a status in Git, or spells base64 in a way of their own.
	if !n.IsLeaf() || n.Path[0] == "status" || name == known.Bytes {
		return
	}
	for _, sm := range samples[:min(len(samples), maxWatched)] {
		if a, ok := k.admit(n, sm.value, false); ok && sm.written != nil {
			k.report(n, report.Finding{
				Rule: report.RoundTrip, Severity: report.Warning, Value: spell(sm.value), Witness: a.witness(), Cause: name + " respells",
				Message: fmt.Sprintf("%s is written back as %s, which a GitOps tool takes for drift", quote(sm.value), quote(sm.written)),
				Remedy:  canonical(),
			})
			return
		}
	}
}

// checkDropped looks at the zero value that omitempty leaves out, and at null.
func (k *kindRun) checkDropped(s subject) {
	n := s.node
	if !n.Go.OmitEmpty && !n.Go.OmitZero || !n.Required && n.Schema.Default == nil && !isWatched(n) {
		return
	}
	zeros := []known.Value{"", int64(0), false, []known.Value{}, map[string]known.Value{}, nil}
	if s.decoder.Custom || s.decoder.Typical != nil {
		zeros = append(zeros, "0", "0s", "0001-01-01T00:00:00Z")
	}
	for _, zero := range proof.Filter(k.admittedBy(s.source), zeros) {
		sm := sample{zero, s.run(zero)}
		if sm.failed() || sm.EncodeError != "" || sm.written != (absent{}) {
			continue
		}
		trip, ok := k.writeBack(n, sm)
		says, remedy := quote(zero)+" is left out when Go writes the object back", k.project.At(n).Dropped
		switch {
		case !ok:
			continue
		case trip.refusal != nil && n.Required:
			k.reportTrip(trip, "a required field with omitempty", says+trip.refused(), remedy(zero == nil))
		case trip.refusal != nil:
			k.reportTrip(trip, "omitempty under a rule", says+trip.refused(), remedy(zero == nil))
		case n.Schema.Default != nil && !reflect.DeepEqual(trip.before, trip.after):
			k.reportTrip(trip, "omitempty with a default", says+", so the default makes it "+quote(synth.Decode(*n.Schema.Default)), remedy(zero == nil))
		default:
			continue
		}
		return
	}
}

// checkAdded looks at the zero value that Go writes for an optional field that was absent.
func (k *kindRun) checkAdded(s subject) {
	n := s.node
	_, isStruct := n.Go.Type.Underlying().(*types.Struct)
	// A controller fills the status in before it writes one.
	if n.Required || n.Schema.Default != nil || n.Go.OmitZero || n.Go.OmitEmpty && !isStruct || k.kind.HasStatus && n.Path.String() == "status" {
		return
	}
	sm := sample{absent{}, s.run(absent{})}
	if sm.failed() || sm.written == (absent{}) || sm.written == nil && !n.Schema.Nullable || k.builder() == nil {
		return
	}
	if !isWatched(n) && (sm.written == nil || k.admittedBy(s.source).Surely(sm.written)) {
		return
	}
	if trip, ok := k.writeBack(n, sm); ok && trip.refusal != nil {
		k.reportTrip(trip, "an optional field that Go always writes",
			"the field may be absent, but Go writes it back as "+quote(sm.written)+trip.refused(), k.project.At(n).Added())
	}
}

// checkUnknownToGo reports a property that the Go struct has no field for.
func (k *kindRun) checkUnknownToGo(n *model.Node) {
	if n.Parent.Go == nil || n.Name == model.Each || !known.For(n.Parent).Objects || k.builder() == nil {
		return
	}
	_, value := k.builder().Around(n)
	trip, ok := k.writeBack(n, sample{value, outcome{written: absent{}}})
	if ok && trip.lost && (trip.refusal != nil || !reflect.DeepEqual(trip.before, trip.after)) {
		k.reportTrip(trip, "a property that Go lacks", "the Go type has no such field, so a typed client's update erases it",
			k.project.At(n).Waive(report.RoundTrip, "add the field to the Go type, or remove it from the CRD"))
	}
}

// isWatched reports whether something beyond n's own schema may notice that its value changes.
func isWatched(n *model.Node) bool {
	named := n
	for named.Name == model.Each {
		named = named.Parent
	}
	if p := n.Parent.Schema; len(p.OneOf)+len(p.AnyOf)+len(p.AllOf) > 0 || p.Not != nil || p.MinProperties != nil || p.MaxProperties != nil {
		return true
	}
	// Rules spell a field with a dash or a dot in its name differently.
	word := named.Name[:strings.IndexAny(named.Name+"-", "-./")]
	for at := n; at != nil; at = at.Parent {
		if slices.ContainsFunc(at.Schema.XValidations, func(r apiextv1.ValidationRule) bool {
			return strings.Contains(r.Rule, "oldSelf") || at != n && (len(at.Path) >= len(named.Path) || strings.Contains(r.Rule, word))
		}) {
			return true
		}
	}
	return false
}

// trip is an admitted object on its way through Go and back to the server.
type trip struct {
	admission
	node  *model.Node
	value known.Value
	// before and after are what the server holds at the node.
	before, after known.Value
	// lost is set if Go writes nothing at the node.
	lost bool
	// refusal is the server's reason, if it refuses the write because of the node.
	refusal *field.Error
}

func (t trip) refused() string {
	return ", and the server refuses that update: " + text.Clip(t.refusal.Error(), 300)
}

// writeBack stores a manifest with the sample at n, runs it through Go, and updates it with the result.
func (k *kindRun) writeBack(n *model.Node, sm sample) (trip, bool) {
	a, ok := k.admit(n, sm.value, false)
	if !ok || a.lenient {
		return trip{}, false
	}
	t := trip{admission: a, node: n, value: sm.value}
	whole := k.decodeWhole(a)
	if whole.failed() || whole.EncodeError != "" {
		return t, sm.EncodeError != "" && whole.EncodeError != ""
	}
	// Other fields may not survive either. To blame n, its change alone must be refused too.
	written, present := a.At.Get(whole.written)
	alone := a.At.Delete(a.stored)
	if present {
		alone = a.At.Set(a.stored, written)
	}
	result := k.update(a, alone)
	t.lost = !present
	t.before, _ = a.At.Get(a.stored)
	t.after, _ = a.At.Get(result.Object)
	if !result.Admitted() && !k.update(a, whole.written).Admitted() {
		// The remark that an allOf failed has no path, and comes with the error that says why.
		t.refusal = slices.MinFunc(result.Causes(), func(x, y *field.Error) int { return rank(x.Field == "<nil>") - rank(y.Field == "<nil>") })
	}
	return t, true
}

func (k *kindRun) reportTrip(t trip, cause, message string, remedy report.Remedy) {
	k.report(t.node, report.Finding{
		Rule: report.RoundTrip, Value: spell(t.value), Witness: t.witness(), Message: message, Cause: cause, Remedy: remedy,
	})
}
