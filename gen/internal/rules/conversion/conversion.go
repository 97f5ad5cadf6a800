// Package conversion runs the code that converts between a CRD's versions, on objects that the schema admits.
//
// Each ordered pair of served versions gets a search:
//
//   - values.go and objects.go make values for each field, and samples.go builds objects around one or two of them.
//   - search.go takes each object there and back, and with one field taken out, there only.
//   - edits.go edits the object while it is there, if the conversion has put something into an annotation.
//   - findings.go finds the field at fault, and words the finding.
package conversion

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
)

// Rule is the rule conversion.
var Rule = &rules.Rule{
	Name:    "conversion",
	Summary: "An admitted object does not survive the conversion to another version.",
	Examples: "a panic on an unset field; an optional field that the other version requires; a field that is " +
		"dropped; list items that are restored by their index; see [Conversions](#conversions)",
	Needs: rules.NeedsConversions,
	Run:   run,
}

func run(pass *rules.Pass) {
	c := pass.Converter
	if c == nil || len(pass.Versions) < 2 {
		return
	}
	if c.Unusable != "" {
		reportUnusable(pass.Versions[0], c)
		return
	}
	// A fault between two other versions is most often one on their way through the storage version.
	targets := slices.Clone(pass.Versions)
	slices.SortStableFunc(targets, func(a, b *rules.Version) int { return synth.FalseFirst(!a.Storage, !b.Storage) })
	for _, from := range pass.Versions {
		reported := map[fault]bool{}
		for _, to := range targets {
			if from != to {
				newSearch(pass, from, to, reported).run()
			}
		}
	}
}

func reportUnusable(v *rules.Version, c *converter.Converter) {
	if c.Generated {
		v.Report(v.Root, report.Finding{
			Pos:     c.Pos,
			Message: "the generated conversion cannot be run: " + c.Unusable,
			Remedy: report.Remedy{
				Fix: "see that the functions in the markers compile, and that the module requires crdsmith: " +
					"go get github.com/crdsmith/crdsmith/conversion",
			},
		})
		return
	}
	v.Report(v.Root, report.Finding{
		Severity: report.Warning,
		Pos:      c.Pos,
		Message:  "the conversion is not checked: " + c.Unusable,
		Remedy: report.Remedy{
			Fix: "put the converter into an exported variable, in a package that compiles and can be imported",
		},
	})
}
