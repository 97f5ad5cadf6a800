package check

import (
	"fmt"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/command/generate"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/celerror"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/rules/poison"
	"github.com/crdsmith/crdsmith/gen/internal/rules/roundtrip"
	"github.com/crdsmith/crdsmith/gen/internal/rules/unparsable"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// testFixes pastes each fix, generates, and checks again. It does so for the findings under controller-gen's CRDs,
// and for those under hardened ones. Then it goes on pasting, until only what the fixtures expect to remain is left.
func testFixes(t *testing.T, fx *fixtures, stock *project.Project, first *report.Report) {
	sources := fixture.Tree(t, fx.dir)
	restore := func(harden bool) {
		for name, content := range sources {
			if filepath.Ext(name) == ".go" {
				fixture.Write(t, fx.dir, name, content)
			}
		}
		fixture.Write(t, fx.dir, config.FileName, fmt.Sprintf(fixSettings, harden))
	}
	// Two fixes for one field cannot both be pasted, so each starts from the sources as they were.
	tryEach := func(harden bool, before *project.Project, findings report.List) (last *report.Report) {
		for _, fixes := range slices.Backward(batches(findings)) {
			restore(harden)
			paste(t, fixes)
			var after *project.Project
			after, last = generateAndCheck(t, fx, findings)
			expectMended(t, fixes, findings, last.Findings)
			expectNoWider(t, fixes, before, after)
		}
		return last
	}

	restore(true)
	hardened, r := loadAndCheck(t, project.Request{Dir: fx.dir})
	tryEach(true, hardened, fx.judged(r).Findings)

	last := tryEach(false, stock, first.Findings)
	// A field's next fault may show only once the first is mended.
	for round := 0; round < 3 && len(batches(last.Findings)) > 0; round++ {
		paste(t, batches(last.Findings)[0])
		_, last = generateAndCheck(t, fx, nil)
	}
	expectSame(gomega.NewWithT(t), entries(last, fx.file), fx.remains)
}

const fixSettings = `packages: [./pkg/...]
harden: %t
check: warn
crd: {allowDangerousTypes: true}
output: {clients: false, docs: false, tests: false, embed: false}
`

// generateAndCheck fails the test unless generate succeeds. A hardened CRD has to install for that, so it waives those
// of some earlier findings that keep one from it and have nothing to paste.
func generateAndCheck(t *testing.T, fx *fixtures, earlier report.List) (*project.Project, *report.Report) {
	t.Helper()
	g := gomega.NewWithT(t)
	cfg, err := config.Find(fx.dir)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for _, f := range earlier {
		if cfg.Harden && f.Rule == install.Rule.Name && f.At.Filename == "" {
			cfg.Waivers = append(cfg.Waivers, rules.Waivers{Dir: fx.dir}.For(f, "it has no fix to paste"))
		}
	}
	rendered, err := generate.Render(t.Context(), cfg, nil)
	if err != nil {
		t.Fatalf("generate fails with the fixes:\n%v", err)
	}
	r, err := rendered.Project.Check(t.Context())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	return rendered.Project, fx.judged(r)
}

// batches divides the findings that have something to paste, so that no two in a batch are for one field or one
// marker. Each is in some batch, and each batch has one for every field.
func batches(findings report.List) (all []report.List) {
	type target struct {
		place report.Place
		// at tells apart the fixes of a field that cannot get in each other's way.
		at token.Position
	}
	rivals, count := map[target]report.List{}, 0
	var targets []target
	for _, f := range findings {
		key := target{place: f.Place}
		if f.Rule == celerror.Rule.Name || f.Kind == "" || f.Path == "" {
			key.at = f.At
		}
		if f.At.Filename == "" {
			continue
		}
		if rivals[key] == nil {
			targets = append(targets, key)
		}
		rivals[key] = append(rivals[key], f)
		count = max(count, len(rivals[key]))
	}
	all = make([]report.List, count)
	for i := range all {
		for _, key := range targets {
			all[i] = append(all[i], rivals[key][min(i, len(rivals[key])-1)])
		}
	}
	return all
}

func expectMended(t *testing.T, fixes, before, after report.List) {
	t.Helper()
	var faults []string
	for _, f := range after {
		alike := func(other report.Finding) bool { return other.Place == f.Place && other.Rule == f.Rule }
		i := slices.IndexFunc(fixes, func(fixed report.Finding) bool {
			// Findings about a whole kind, or about none, have only their causes to tell them apart.
			return alike(fixed) && (fixed.Cause == f.Cause || f.Severity == report.Error && f.Path != "")
		})
		if i >= 0 {
			faults = append(faults, fmt.Sprintf("%s\n\tis there after %s", f, fixes[i].Fix))
		}
		if f.Rule == install.Rule.Name && !slices.ContainsFunc(before, alike) {
			faults = append(faults, fmt.Sprintf("%s\n\tcomes from a fix", f))
		}
	}
	expectSame(gomega.NewWithT(t), faults, nil)
}

// expectNoWider fails the test if a fix for a value lets in a string or a number that was refused, unless its note
// says so. Package known holds what such a note announces to what Go writes.
func expectNoWider(t *testing.T, fixes report.List, before, after *project.Project) {
	t.Helper()
	var faults []string
	for _, f := range fixes {
		aboutValue := slices.Contains([]string{poison.Rule.Name, unparsable.Rule.Name, roundtrip.Rule.Name}, f.Rule)
		if !aboutValue || strings.Contains(f.Advice, "also admits") {
			continue
		}
		path := model.ParsePath(f.Path)
		was, is := kindOf(before, f.Place).Root.Find(path), kindOf(after, f.Place).Root.Find(path)
		if was.Schema.Type != is.Schema.Type {
			continue
		}
		old, now := admitted.At(was, release.Newest).Values(), admitted.At(is, release.Newest).Values()
		added, err := now.Strings.Upper.Minus(old.Strings.Upper)
		gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
		example, widened := added.Shortest()
		if widened || !now.Integers.Within(old.Integers) || !now.Floats.Within(old.Floats) {
			faults = append(faults, fmt.Sprintf("%s admits more (%q) after %s", f.Label(), example, f.Fix))
		}
	}
	expectSame(gomega.NewWithT(t), faults, nil)
}

// paste does what a user would with some fixes.
func paste(t *testing.T, fixes report.List) {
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
	for i, f := range fixes {
		// A type that is used twice has the same fix twice.
		isSame := func(earlier report.Finding) bool { return earlier.At == f.At && earlier.Fix == f.Fix }
		if slices.ContainsFunc(fixes[:i], isSame) {
			continue
		}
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
}
