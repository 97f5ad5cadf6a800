// Package roundtrip finds admitted values that a typed client cannot write back as they were.
//
// Go changes an object in four ways: it respells a value (4h as 4h0m0s), leaves out a zero value,
// adds one for an absent field, and drops a property that it has no field for. For each node the
// rule first asks the node's own Go type which candidates change. It then stores a manifest with
// one, runs that through the kind's Go type, and sends the result as an update. Only what the server
// then refuses, or stores with another meaning, is an error.
//
// Some of these changes show only in company: two members of a set that come back as one (twins.go), or a
// default that applies once Go has added its parent (presence.go).
package roundtrip

import (
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/decoding"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Rule is the rule round-trip.
var Rule = &rules.Rule{
	Name:    "round-trip",
	Summary: "An admitted value does not survive being decoded and written back.",
	Examples: "`false` with `omitempty` and a default of `true`; `[]` in a required field with `omitempty`; `4h` " +
		"written as `4h0m0s` under `^[0-9]+h$` or `self == oldSelf`; `1000E` written as `1`; an absent struct " +
		"written as an invalid one; a property that the Go type lacks; an unknown field that is kept and that a " +
		"struct drops; nested labels that are pruned; a default below an absent struct; `4h` beside `4h0m0s` in a " +
		"set; `0` replicas that a scale subresource no longer finds; a third item for a `[2]string`",
	Needs: rules.NeedsDecoders,
	Run:   run,
}

func run(pass *rules.Pass) {
	for _, v := range pass.Versions {
		checkOtherVersions(v)
	}
	for v, n := range pass.Nodes() {
		switch {
		case n.InMeta():
		case n.Parent == nil:
			checkUndescribed(v, n)
		case n.Go == nil:
			checkUnknownToGo(v, n)
		default:
			r := decoding.OwnType(v, n)
			checkRespelt(r)
			checkUndescribed(v, n)
			checkMetadata(v, n)
			checkLength(r)
			checkTwinKeys(v, n)
			if n.Name != model.Each {
				checkZeroTwin(r)
				checkDropped(r)
				checkAdded(r)
			}
		}
	}
}

// trip is an admitted object on its way through Go and back to the server.
type trip struct {
	version *rules.Version
	node    *model.Node
	// finding has the value and the witness.
	finding report.Finding

	// unencodable is set if Go cannot write the object at all.
	unencodable bool
	// lost is set if Go writes nothing at the node.
	lost bool
	// before and after are what the server holds at the node.
	before, after known.Value
}

// writeBack stores a manifest with a candidate at n, runs it through Go, and updates it with the
// result. It reports false if there is no such manifest, or Go cannot decode it.
func writeBack(v *rules.Version, n *model.Node, c synth.Candidate) (*trip, bool) {
	a, admitted := v.Admit(n, c)
	if !admitted || a.Witness.AdmittedBefore != "" {
		return nil, false
	}
	whole := v.Decoders.DecodeObject(v.Kind, a.Stored)
	if whole.Failed() {
		return nil, false
	}
	t := &trip{version: v, node: n, finding: report.Finding{Witness: a.Witness}}
	if !c.Missing {
		t.finding.Value = report.Spell(c.Value)
	}
	if whole.EncodeError != "" {
		t.unencodable = true
		return t, true
	}

	update := func(object known.Value) request.Reply {
		next, _ := object.(request.Object)
		return v.Builder.Validator().Replace(a.Stored, next, a.Status)
	}
	// Other fields may not survive either. To blame n, its change alone must be refused too.
	written, present := a.At.Get(whole.Written)
	changedAlone := a.At.Delete(a.Stored)
	if present {
		changedAlone = a.At.Set(a.Stored, written)
	}
	reply := update(changedAlone)
	t.lost = !present
	t.before, _ = a.At.Get(a.Stored)
	t.after, _ = a.At.Get(reply.Stored)
	if !reply.Admitted() && !update(whole.Written).Admitted() {
		// The remark that an allOf failed has no field, and comes with the cause that says why.
		withField := slices.IndexFunc(reply.Causes, func(c refusal.Cause) bool { return c.Field != "" })
		t.finding.Refusal = reply.Causes[max(withField, 0)].String()
	}
	return t, true
}

func (t *trip) refused() bool { return t.finding.Refusal != "" }

// report adds the server's refusal to the message, if there is one.
func (t *trip) report(cause, message string, remedy report.Remedy) {
	f := t.finding
	f.Cause, f.Message, f.Remedy = cause, message, remedy
	if t.refused() {
		f.Message += ", and the server refuses that update: " + text.Clip(f.Refusal, 300)
	}
	t.version.Report(t.node, f)
}

// isWatched reports whether something beyond n's own schema may notice that its value changes.
func isWatched(n *model.Node) bool {
	p := n.Parent.Schema
	combines := len(p.OneOf)+len(p.AnyOf)+len(p.AllOf) > 0 || p.Not != nil
	if combines || p.MinProperties != nil || p.MaxProperties != nil {
		return true
	}
	field := n
	for field.Name == model.Each {
		field = field.Parent
	}
	// CEL escapes a dash, a dot or a slash in a name, so only what comes before one is looked for.
	word := field.Name[:strings.IndexAny(field.Name+"-", "-./")]
	for at := n; at != nil; at = at.Parent {
		for _, rule := range at.Schema.XValidations {
			mayRead := len(at.Path) >= len(field.Path) || strings.Contains(rule.Rule, word)
			if at != n && mayRead || celexpr.IsTransition(rule.Rule) {
				return true
			}
		}
	}
	return false
}
