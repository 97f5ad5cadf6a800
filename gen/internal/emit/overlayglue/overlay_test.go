package overlayglue_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/command/generate"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func render(t *testing.T, dir string) (output.Files, error) {
	t.Helper()
	cfg, err := config.Find(dir)
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	rendered, err := generate.Render(t.Context(), cfg, nil)
	if err != nil {
		return nil, err
	}
	return rendered.Files, nil
}

func fleet(t *testing.T) string { return fixture.Module(t, fixture.Read(t, "testdata", "fleet.txtar")) }

func TestAnotherAPIGetsAWorkingController(t *testing.T) {
	g, dir := gomega.NewWithT(t), fleet(t)
	files, err := render(t, dir)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for name, content := range files {
		fixture.Write(t, dir, name, string(content))
	}
	g.Expect(fixture.Go(t, dir, "test", "-v", "-count=1", "-vet=off", ".")).
		To(gomega.ContainSubstring("--- PASS: TestFleet"))
	g.Expect(fixture.Go(t, dir, "list", "-deps", "./generated/overlay/tariff")).
		NotTo(gomega.MatchRegexp("controller-runtime|client-go"))

	for versions, remedy := range map[string]string{
		"MinVersion = 0\n\tMaxVersion = 0": "MaxVersion",
		"MinVersion = 3\n\tMaxVersion = 3": "MinVersion",
	} {
		const file = "overlay/glue/glue.go"
		skewed := strings.Replace(fixture.Read(t, fixture.Root(), file), "MinVersion = 1\n\tMaxVersion = 2", versions,
			1)
		fixture.Write(t, dir, "glue.txt", skewed)
		fixture.Write(t, dir, "skew.json",
			`{"Replace": {"`+filepath.ToSlash(filepath.Join(fixture.Root(), file))+`": "glue.txt"}}`)
		build := exec.CommandContext(t.Context(), "go", "build", "-overlay", "skew.json", "./generated/overlay/tariff")
		build.Dir = dir
		out, err := build.CombinedOutput()
		g.Expect(err).To(gomega.HaveOccurred(), "a runtime with another %s must not compile", remedy)
		g.Expect(string(out)).To(gomega.MatchRegexp(`adapt\.go:\d+:\d+: .*(overflows|cannot convert)`))
	}
}

// A mistake replaces text in the fixture. The error must stand on the line that holds at.
type mistake struct{ old, new, at, message string }

func TestMistakesInMarkers(t *testing.T) {
	const pool, stack = "+crdsmith:overlay:pool", "+crdsmith:overlay:stack:"
	for name, mistakes := range map[string][]mistake{
		"fields": {
			{"parse=ParseFee", "parse=ParseFees", "slot=fees", `no function ParseFees; did you mean "ParseFee"?`},
			{"parse=Times", "parse=Exactly ", "parse=Exactly ",
				"Exactly must take (int32), and return (V, error) or just an error"},
			{"values=choices", "values=options", "values=options", "the list of strings options"},
			{"Priority int64", "Priority string", "overlay:weight", "belongs on an integer"},
			{"Models *int32", "Models int32", "overlay:count", "belongs on a *int32 directly under status"},
			{"per=type\n\tLicence", "slot=view\n\tLicence", "slot=view", "needs the Go name View, which is taken"},
			{"per=type\n\tNotes", "slot=view \n\tNotes", "slot=view ", "a map shares its slots with no other field"},
			{"\tLabel ", "\t// +crdsmith:overlay:effect:slot=x\n\tLabel ", "slot=x", "not inside a list or a map"},
			{"requirements=spec.only", "requirements=spec.onyl", pool, `did you mean "spec.only"?`},
			{"labels=metadata.labels", "labels=spec", pool, "spec must be a map of strings"},
		},
		"stacking": {
			{"when=extra", "when=extar", "when=extar", `the field's enum lacks "extar"; did you mean "extra"?`},
			{"\tPriority ", "\t// " + stack + "slot=carbon,when=a\n\tPriority ", "when=a", "must be a string"},
			{"\tLicence ", "\t// " + stack + "slot=licence,when=b\n\tLicence ", "when=b", "needs the methods"},
			{"\tEmissions *", "\t// " + stack + "slot=fees,when=c\n\tC string `json:\"c\"`\n\tEmissions *", "when=c",
				"is a map"},
			{"\tEmissions *", "\t// " + stack + "slot=fee,when=d\n\tD string `json:\"d\"`\n\tEmissions *", "when=d",
				`"fees"?`},
		},
		"groups": {
			{",parse=Exactly", " ", "slot=carbon ", "shares the slot carbon but gives"},
			{"slot=fees", `slot="extra-fees"`, "extra-fees", "lowerCamelCase"},
			{"\tEmissions *Emissions", "\t// +crdsmith:overlay:effect:slot=whole\n\tEmissions Emissions", "slot=whole",
				"so that it can be left unset"},
			{"overlay:count=types", "overlay:weight ", "overlay:weight ", "must not be under status"},
		},
		"kind": {
			{"kind=Depot", "kind=Deopt", pool, `did you mean "Depot"?`},
			{"// +kubebuilder:resource:scope=Cluster\n// +kubebuilder:subresource:status\n", "", pool, "scope=Cluster"},
			{"", "", pool, "needs +kubebuilder:subresource:status"},
			{"// +crdsmith:overlay:selector", "// ", pool, "needs a field with +crdsmith:overlay:selector"},
			{`json:"conditions,`, `json:"states,`, pool, "needs status.conditions"},
		},
		"no kind": {{"// " + pool, "// ", "overlay:weight", "has no effect: the kind Tariff lacks " + pool}},
		"syntax": {
			{"per=type\n\tNotes", "per=pool\n\tNotes", "per=pool", `per must be offering or type, not "pool"`},
			{"count=types", "count=vans", "count=vans", "want pools, types or offerings"},
			{"overlay:weight", "overlay:wieght", "wieght", "did you mean +crdsmith:overlay:weight?"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, dir := gomega.NewWithT(t), fleet(t)
			source := fixture.Read(t, dir, "api/v1/types.go")
			for _, m := range mistakes {
				g.Expect(source).To(gomega.ContainSubstring(m.old))
				source = strings.Replace(source, m.old, m.new, 1)
			}
			fixture.Write(t, dir, "api/v1/types.go", source)
			_, err := render(t, dir)
			problems, _ := errors.AsType[report.List](err)
			for _, m := range mistakes {
				before, _, _ := strings.Cut(source, m.at)
				g.Expect(problems).To(gomega.ContainElement(gomega.And(
					gomega.HaveField("Pos.Line", strings.Count(before, "\n")+1), gomega.HaveField("Message",
						gomega.ContainSubstring(m.message)),
				)), "%v", err)
			}
		})
	}
}
