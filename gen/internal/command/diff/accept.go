package diff

import (
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Result is what diff reports.
type Result struct {
	// Findings are open, errors first. Each of Accepted has its Reason.
	Findings, Accepted report.List
}

// Accept sets aside the findings that an entry covers, and warns of each entry that covers none.
func Accept(findings report.List, entries []config.Acceptance) Result {
	var r Result
	used := make([]bool, len(entries))
	for _, f := range findings {
		for i, entry := range entries {
			if covers(entry, f) {
				used[i] = true
				f.Reason = entry.Reason
			}
		}
		if f.Reason == "" {
			r.Findings = append(r.Findings, f)
		} else {
			r.Accepted = append(r.Accepted, f)
		}
	}
	for i, entry := range entries {
		if !used[i] {
			r.Findings = append(r.Findings, report.Finding{
				Rule: Breaking, Severity: report.Warning, Cause: "unused-acceptance", Pos: entry.Pos,
				Place:   report.Place{Group: entry.Group, Kind: entry.Kind, Version: entry.Version, Path: entry.Path},
				Message: "the entry for " + entry.Cause + " matches no finding",
				Remedy:  fix("delete it, so that it does not hide a later change"),
			})
		}
	}
	r.Findings = errorsFirst(r.Findings)
	return r
}

func covers(entry config.Acceptance, f report.Finding) bool {
	matches := func(want, got string) bool { return want == "" || want == got }
	isKind := matches(entry.Group, f.Group) && matches(entry.Kind, f.Kind) && matches(entry.Version, f.Version)
	isPath := entry.Path == "" || model.ParsePath(f.Path).Matches(entry.Path)
	return entry.Cause == f.Cause && isKind && isPath && matches(entry.Message, f.Message)
}
