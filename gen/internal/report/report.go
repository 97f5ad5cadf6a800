package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/internal/text"
)

// Report is the result of a check.
type Report struct {
	// Rules are those that were run, the gravest first.
	Rules            []Rule
	Findings, Waived List
	Fields           []Field
	// Skipped names the CRD versions that were not checked, each with the reason.
	Skipped []string
}

// Rule describes a sort of finding in one sentence, and by examples if it has any.
type Rule struct{ Name, Summary, Examples string }

// Field is the verdict on one leaf.
type Field struct {
	Place
	Verdict Verdict `json:"verdict"`
	// ProvedFrom is the first Kubernetes release on which a field that is not proved would be, if there is one.
	ProvedFrom string `json:"provedFrom,omitempty"`
	// Tried is the number of values that were run through the decoder, for a tested field.
	Tried int `json:"tried,omitempty"`
	// Reason says why a tested field is not proved.
	Reason string `json:"reason,omitempty"`
}

// Verdict says what is known about decoding a field.
type Verdict string

// The verdicts.
const (
	// Proved means that every admitted value decodes.
	Proved Verdict = "proved"
	// Tested means that every admitted value that was tried decodes.
	Tested Verdict = "tested"
	// Unsafe means that there is a witness to the contrary.
	Unsafe Verdict = "unsafe"
)

// Summary counts a report.
type Summary struct {
	Proved   int `json:"proved"`
	Tested   int `json:"tested"`
	Unsafe   int `json:"unsafe"`
	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
	Waived   int `json:"waived"`
}

// Summary counts the fields by verdict and the findings by severity.
func (r *Report) Summary() Summary {
	fields := map[Verdict]int{}
	for _, f := range r.Fields {
		fields[f.Verdict]++
	}
	return Summary{
		Proved: fields[Proved], Tested: fields[Tested], Unsafe: fields[Unsafe],
		Errors: r.Findings.Count(Error), Warnings: r.Findings.Count(Warning), Waived: len(r.Waived),
	}
}

func (s Summary) String() string {
	line := fmt.Sprintf("%s: %d proved, %d tested, %d unsafe; %s, %s",
		text.Count(s.Proved+s.Tested+s.Unsafe, "field"), s.Proved, s.Tested, s.Unsafe,
		text.Count(s.Errors, "error"), text.Count(s.Warnings, "warning"))
	if s.Waived > 0 {
		line += fmt.Sprintf(", %d waived", s.Waived)
	}
	return line
}

// Add takes in the result of checking more packages by the same rules.
func (r *Report) Add(more *Report) {
	r.Findings = append(r.Findings, more.Findings...)
	r.Waived = append(r.Waived, more.Waived...)
	r.Fields = append(r.Fields, more.Fields...)
	r.Skipped = append(r.Skipped, more.Skipped...)
	r.Sort()
}

// Sort puts errors first, then follows the order of Rules, and then that of the source.
func (r *Report) Sort() {
	rank := map[string]int{}
	for i, rule := range r.Rules {
		rank[rule.Name] = i
	}
	compare := func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.Severity, b.Severity),
			cmp.Compare(rank[a.Rule], rank[b.Rule]),
			cmp.Compare(a.Pos.Filename, b.Pos.Filename),
			cmp.Compare(a.Pos.Line, b.Pos.Line),
			a.compare(b.Place),
			cmp.Compare(a.Message, b.Message),
		)
	}
	slices.SortStableFunc(r.Findings, compare)
	slices.SortStableFunc(r.Waived, compare)
	slices.SortStableFunc(r.Fields, func(a, b Field) int { return a.compare(b.Place) })
}
