package check

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/celerror"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// testFixes pastes the fixes into the fixtures, until only what they expect to remain is left.
func testFixes(t *testing.T, fx *fixtures, first *report.Report) {
	g := gomega.NewWithT(t)
	req := project.Request{Dir: fx.dir}
	has := func(list report.List, f report.Finding) bool {
		return slices.ContainsFunc(list, func(o report.Finding) bool { return o.Place == f.Place && o.Rule == f.Rule })
	}

	// The fixes without a marker of ours have to work under controller-gen alone.
	needsUs := func(f report.Finding) bool { return strings.Contains(f.Fix, "+crdsmith:") }
	pasted := paste(t, slices.DeleteFunc(slices.Clone(first.Findings), needsUs))
	for _, f := range fx.judged(run(t, req)).Findings {
		g.Expect(f.Severity == report.Error && has(pasted, f)).To(gomega.BeFalse(), "still there after its fix: %s", f)
		isNew := !has(first.Findings, f)
		g.Expect(isNew && f.Rule == install.Rule.Name).To(gomega.BeFalse(), "a fix broke a CRD: %s", f)
	}

	const settings = "packages: [./pkg/...]\nharden: false\ncrd: {allowDangerousTypes: true}\n"
	fixture.Write(t, fx.dir, config.FileName, settings)
	var last *report.Report
	// A field gets one fix in each round, and its next fault may show only then.
	for range 3 {
		last = fx.judged(run(t, req))
		if len(paste(t, last.Findings)) == 0 {
			break
		}
	}
	expectSame(g, entries(last, fx.file), fx.remains)
}

// paste does what a user would with the fixes: one for each field, and one for each of its CEL rules.
// It returns those findings.
func paste(t *testing.T, findings report.List) (pasted report.List) {
	t.Helper()
	// Each file has the text to put above some lines, and to put in place of others.
	type edits struct{ above, instead map[int]string }
	files := map[string]edits{}
	in := func(file string) edits {
		if _, ok := files[file]; !ok {
			files[file] = edits{map[int]string{}, map[int]string{}}
		}
		return files[file]
	}
	for _, f := range findings {
		clashes := func(earlier report.Finding) bool {
			return earlier.Place == f.Place && (f.Rule != celerror.Rule.Name || earlier.At == f.At)
		}
		if f.At.Filename == "" || slices.ContainsFunc(pasted, clashes) {
			continue
		}
		pasted = append(pasted, f)
		if strings.HasPrefix(f.Fix, "//") {
			in(f.At.Filename).above[f.At.Line] += f.Fix + "\n"
		} else {
			in(f.At.Filename).instead[f.At.Line] = f.Fix + "\n"
		}
		for _, old := range f.Replaces {
			in(old.Filename).instead[old.Line] = ""
		}
	}
	for file, edit := range files {
		dir, name := filepath.Split(file)
		var out strings.Builder
		for i, line := range slices.Collect(strings.Lines(fixture.Read(t, dir, name))) {
			if other, ok := edit.instead[i+1]; ok {
				line = other
			}
			out.WriteString(edit.above[i+1] + line)
		}
		fixture.Write(t, dir, name, out.String())
	}
	return pasted
}
