// Package pattern finds constraints that check less than they seem to.
package pattern

import (
	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Rule is the rule pattern.
var Rule = &rules.Rule{
	Name:    "pattern",
	Summary: "A constraint does not check what it appears to.",
	Examples: "`^on|off$`, where each anchor binds to one branch; `pattern` or `maxLength` on an array in place of " +
		"its items",
	Needs: rules.NeedsManifests,
	Run:   run,
}

func run(pass *rules.Pass) {
	for v, n := range pass.Nodes() {
		if n.Elem != nil {
			checkMisplaced(v, n)
		} else {
			checkAnchors(v, n)
		}
	}
}

// firstAdmitted returns a warning whose witness has the first of some values that is admitted at n.
// If none is, the warning has no witness.
func firstAdmitted(v *rules.Version, n *model.Node, values []known.Value) report.Finding {
	try := func(value known.Value) (report.Finding, synth.Outcome) {
		a, ok := v.Admit(n, synth.Candidate{Value: value})
		if !ok {
			return report.Finding{}, synth.Missed
		}
		return report.Finding{Value: report.Spell(value), Witness: a.Witness}, synth.Clean
	}
	f, _ := synth.Witness(values, synth.Budget{Tries: 48}, try)
	f.Severity = report.Warning
	return f
}

// soAdmitted is the end of a message, which names the witness if there is one.
func soAdmitted(f report.Finding) string {
	if f.Object == nil {
		return ""
	}
	return ", so " + report.Quote(f.Value) + " is admitted"
}
