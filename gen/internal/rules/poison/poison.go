// Package poison finds the admitted values that Go cannot decode, or proves that there are none.
// One such value in a cluster fails every typed LIST of its kind.
package poison

import (
	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/decoding"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

const name = "poison"

// Rule is the rule poison.
var Rule = &rules.Rule{
	Name:    name,
	Summary: "The schema admits a value that Go cannot decode.",
	Examples: "`1hr` or `2562048h` for a duration; `1e1.5` for a quantity, or `1e-999999999`, on which the decoder " +
		"hangs; a lower-case `t` in a time; `-1` for a `uint`; `30.000000000000004` for an integer; a list for " +
		"a string with a `format`; a wrong type below `PreserveUnknownFields`; a value on which " +
		"a custom decoder panics",
	Needs: rules.NeedsDecoders,
	Run:   run,
}

func run(pass *rules.Pass) {
	for v, n := range pass.Nodes() {
		if isServersOwn(v, n) {
			v.Judge(n, report.Field{Verdict: report.Proved})
			continue
		}
		if n.Go != nil {
			decoding.OwnType(v, n).Check()
		}
		if keys, ok := decoding.KeyType(v, n); ok {
			keys.Check()
		}
		switch owner := customAbove(n); {
		case !n.IsLeaf():
		case owner != nil:
			checkInside(v, owner, n)
		case n.Go == nil:
			v.Judge(n, verdictWithoutGo(n))
		}
	}
	checkAcrossVersions(pass)
}

// isServersOwn reports whether n is part of the metadata, and the server has decoded it into the same Go type.
func isServersOwn(v *rules.Version, n *model.Node) bool {
	if !n.InMeta() {
		return false
	}
	top := v.Root.Child(n.Path[0])
	return top.Go != nil && decoding.IsServersOwn(top.Name, top.Go)
}

// verdictWithoutGo judges a leaf that no Go type stands for. Only a type above that keeps any JSON accounts for it.
func verdictWithoutGo(n *model.Node) report.Field {
	for n.Go == nil {
		n = n.Parent
	}
	decoder := known.For(n)
	if decoder.Raw {
		return report.Field{Verdict: report.Proved}
	}
	return report.Field{Verdict: report.Tested, Reason: decoder.Name + " has no field for it"}
}

// customAbove returns the nearest node above n whose type decodes itself in an unknown way.
func customAbove(n *model.Node) *model.Node {
	for above := n.Parent; above != nil; above = above.Parent {
		// Only the kind itself can be custom and still have nodes with a Go side below it.
		if above.Go != nil && (above.Parent == nil || n.Go == nil) && known.For(above).Custom {
			return above
		}
	}
	return nil
}

// checkInside tries the values of the leaf n on the type above it that decodes itself.
func checkInside(v *rules.Version, owner, n *model.Node) {
	decoder := known.For(owner)
	if len(v.Findings(owner, name)) > 0 {
		// Whatever the leaf holds, the failure would be the one that is reported already.
		reason := decoder.Name + " fails on the smallest value that holds this field"
		v.Judge(n, report.Field{Verdict: report.Tested, Reason: reason})
		return
	}
	part, _ := probe.PartOf(v.Kind, owner)
	decoding.Reader{
		Version: v, Node: n, Source: v.Source(n), Decoder: decoder,
		Run: func(value known.Value) rules.Answer {
			if rules.HangsValidation(n, value) {
				return rules.Success
			}
			placed := v.Builder.Place(n, synth.Candidate{Value: value})
			around, _ := placed.At[:len(owner.Path)].Get(placed.Object)
			return v.Decoders.Decode(part, around)
		},
	}.Check()
}
