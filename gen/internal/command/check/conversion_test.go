package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/conversion"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// conversionModule unpacks testdata/conversions.txtar, and declares its kinds.
func conversionModule(t *testing.T) (dir string) {
	t.Helper()
	dir = standalone(t, fixture.Read(t, "testdata", "conversions.txtar"))
	for _, version := range []string{"v1", "v2"} {
		kinds := kindsOf(" ", fixture.Read(t, dir, "api/"+version+"/types.go"))
		if version == "v2" {
			const root = "// +kubebuilder:object:root=true\n"
			kinds = strings.ReplaceAll(kinds, root+"\n", root)
			kinds = strings.ReplaceAll(kinds, root, root+"// +kubebuilder:storageversion\n")
		}
		header := strings.Replace(fmt.Sprintf(packageSource, "conversion"), "package v1", "package "+version, 1)
		fixture.Write(t, dir, "api/"+version+"/kinds.go", header+kinds)
	}
	return dir
}

func checkConversions(t *testing.T, req project.Request) (*project.Project, *report.Report) {
	t.Helper()
	g := gomega.NewWithT(t)
	projects, err := req.Load(t.Context())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	r, err := projects[0].CheckBy(t.Context(), conversion.Rule)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	return projects[0], r
}

func conversionEntries(findings report.List) (all []string) {
	for _, f := range findings {
		entry := fmt.Sprint(f.Severity, " ", f.Label(), " ", f.ToVersion, " ", f.Property)
		all = append(all, strings.TrimSpace(entry))
	}
	return all
}

func TestConversions(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := conversionModule(t)
	before := fixture.Tree(t, dir)
	p, r := checkConversions(t, project.Request{Dir: dir, Patterns: []string{"./api/..."}})
	g.Expect(fixture.Tree(t, dir)).To(gomega.Equal(before), "the check changed the module")

	for _, resource := range p.API.Resources {
		g.Expect(resource.Converts()).To(gomega.BeTrue(), "%s is taken to have no conversion", resource.CRD.Name)
	}

	expectSame(g, conversionEntries(r.Findings), []string{
		"error Bulky v2 spec.script v1 converts",
		"warning Captured v1",
		"error Dropped v2 spec.grace v1 lossless",
		"error Forgetful v1 metadata v2 lossless",
		"error Forgetful v2 metadata v1 lossless",
		"error Indexed v2 spec.ports v1 edits",
		"error Indexed v2 spec.ports[*].note v1 edits",
		"error Outside v2 spec.colour v1 admitted",
		"error Paired v1 spec.after v2 lossless",
		"error Paired v2 spec.after v1 lossless",
		"error Partial v1 spec.class v2 converts",
		"error Partial v1 spec.owner v2 converts",
		"error Respelt v1 spec.wait v2 lossless",
		"warning Respelt v1 spec.timeout v2 lossless",
		"warning Respelt v2 spec.timeout v1 lossless",
		"warning Respelt v2 spec.wait v1 lossless",
		"error Respelt v2 spec.wait v1 admitted",
		"error Stale v2 spec.title v1 edits",
		"error Strict v1 spec.least v2 admitted",
		"error Strict v1 spec.rollout.order v2 admitted",
		"error Strict v2 spec.least v1 lossless",
	})
	g.Expect(conversionEntries(r.Waived)).To(gomega.ConsistOf("error Dropped v2 spec.hint v1 lossless"))

	var text, asJSON strings.Builder
	g.Expect(r.WriteText(&text, true)).To(gomega.Succeed())
	g.Expect(r.WriteJSON(&asJSON)).To(gomega.Succeed())
	for _, want := range []string{
		"converts: when this is unset, the conversion from v1 to v2 fails: panic: ", ", at conversion.go:",
		"without this, as under server-side apply", `"Never" comes back as "0s"`, "edited in v1 to:",
		"the conversion is not checked: it is made from failure",
	} {
		g.Expect(text.String()).To(gomega.ContainSubstring(want))
	}
	g.Expect(asJSON.String()).To(gomega.MatchRegexp(`"toVersion": "v1",\s+"property": "edits",\s+"editedObject"`))

	witnessed := slices.DeleteFunc(slices.Concat(r.Findings, r.Waived), func(f report.Finding) bool {
		return f.Object == nil
	})
	confirmConversions(t, p, witnessed)
}
