package rules

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// testFixes pastes the fixes into the faults fixture until nothing is left.
func testFixes(t *testing.T, req Request, r *report.Report) {
	// Those without a marker of ours have to work under controller-gen alone.
	pasted := apply(t, slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return strings.Contains(f.Fix, "+crdsmith:") }))
	for _, f := range run(t, req).Findings {
		if f.Severity == report.Error && slices.ContainsFunc(pasted, func(p report.Finding) bool { return p.Place == f.Place && p.Rule == f.Rule }) {
			t.Errorf("still there after its fix: %s: %s", f.Label(), f.Message)
		} else if f.Rule == report.Install {
			t.Errorf("a fix broke the CRD: %s: %s", f.Pos, f.Message)
		}
	}

	fixture.Write(t, req.Dir, config.FileName, "packages: [./pkg/...]\nharden: false\ncrd: {allowDangerousTypes: true}\n")
	for range 3 {
		if r = run(t, req); len(apply(t, r.Findings)) == 0 {
			break
		}
	}
	expect(t, r.Findings, "")
	// A waiver is the fix only where no marker can be.
	expect(t, r.Waived, `
		error   poison     spec.poison.loose     {"min":"a"}
		warning round-trip spec.poison.amount    1.5Gi
		warning round-trip spec.poison.limits[*] 1.5Gi
		warning round-trip spec.poison.tiny      1.5Gi
	`)
}

// apply does what a user would with the fixes: one for each field, and each rule. It returns those findings.
func apply(t *testing.T, findings []report.Finding) (pasted []report.Finding) {
	t.Helper()
	type line struct {
		file   string
		number int
	}
	above, replaced, files := map[line]string{}, map[line]string{}, map[string]bool{}
	for _, f := range findings {
		if f.At.Filename == "" || slices.ContainsFunc(pasted, func(p report.Finding) bool { return p.Place == f.Place && (f.Rule != report.CELError || p.At == f.At) }) {
			continue
		}
		pasted, files[f.At.Filename] = append(pasted, f), true
		if at := (line{f.At.Filename, f.At.Line}); strings.HasPrefix(f.Fix, "//") {
			above[at] += f.Fix + "\n"
		} else {
			replaced[at] = f.Fix + "\n"
		}
		for _, old := range f.Replaces {
			replaced[line{old.Filename, old.Line}], files[old.Filename] = "", true
		}
	}
	for file := range files {
		dir, name := filepath.Split(file)
		var out strings.Builder
		for i, text := range slices.Collect(strings.Lines(fixture.Read(t, dir, name))) {
			if other, ok := replaced[line{file, i + 1}]; ok {
				text = other
			}
			out.WriteString(above[line{file, i + 1}] + text)
		}
		fixture.Write(t, dir, name, out.String())
	}
	return pasted
}
