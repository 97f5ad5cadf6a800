package check

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// standalone returns a module that knows nothing of crdsmith.
func standalone(t testing.TB, archive string) string {
	t.Helper()
	dir := fixture.Module(t, archive)
	requirement := regexp.MustCompile(`(?m)^.*/crdsmith .*$`)
	fixture.Write(t, dir, "go.mod", requirement.ReplaceAllString(fixture.Read(t, dir, "go.mod"), ""))
	if err := os.Remove(filepath.Join(dir, config.FileName)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func run(t testing.TB, req project.Request) *report.Report {
	t.Helper()
	r, err := Run(t.Context(), req, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// loadAndCheck is run for a test that also needs the project.
func loadAndCheck(t *testing.T, req project.Request) (*project.Project, *report.Report) {
	t.Helper()
	projects, err := req.Load(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	r, err := projects[0].Check(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return projects[0], r
}

func provedPaths(r *report.Report) (paths []string) {
	for _, f := range r.Fields {
		if f.Verdict == report.Proved {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

func TestGivenCRDs(t *testing.T) {
	dir := standalone(t, fixture.Widget(`
	Values []string ´json:"values,omitempty"´
	Count *int32 ´json:"count,omitempty"´`, "")+`
-- crds/widgets.yaml --
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                values: {type: array, items: {type: string}, pattern: "^[a-z]+$", maxLength: 63}
                count: {type: integer, format: int32}
                forgotten: {type: string}
`)
	g := gomega.NewWithT(t)
	r := run(t, project.Request{Dir: dir, CRDs: filepath.Join(dir, "crds"), MinKubernetesVersion: "1.36"})
	g.Expect(r.Findings).To(gomega.HaveLen(2))
	g.Expect(entry(r.Findings[0])).To(gomega.Equal("error round-trip spec.forgotten a"))
	g.Expect(entry(r.Findings[1])).To(gomega.Equal("warning pattern spec.values not valid!"))
	g.Expect(r.Findings[1].Advice).To(gomega.ContainSubstring("widgets.yaml:20:"))
	g.Expect(provedPaths(r)).To(gomega.ContainElement("spec.count"), "format: int32 counts from Kubernetes 1.36")
}

func TestHardenedDurationsAreProved(t *testing.T) {
	dir := fixture.Module(t, fixture.Widget(`
	Plain *metav1.Duration ´json:"plain,omitempty"´
	List []metav1.Duration ´json:"list,omitempty"´
	// +crdsmith:format=wholeDuration
	// +crdsmith:parser=time.ParseDuration
	Whole string ´json:"whole,omitempty"´
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1m')"
	Interval *metav1.Duration ´json:"interval,omitempty"´
	Span *Span ´json:"span,omitempty"´`, `
// +kubebuilder:validation:XValidation:rule="duration(self.min) <= duration(self.max)"
type Span struct {
	Min metav1.Duration ´json:"min"´
	Max metav1.Duration ´json:"max"´
}`))
	g := gomega.NewWithT(t)
	r := run(t, project.Request{Dir: dir})
	g.Expect(r.Findings.Err()).To(gomega.Succeed())
	g.Expect(provedPaths(r)).To(gomega.ContainElements(
		"spec.plain", "spec.list[*]", "spec.whole", "spec.interval", "spec.span.min", "spec.span.max"))
}

func TestHardeningAndItsFixesKeepToTheAuthorsSyntax(t *testing.T) {
	dir := fixture.Module(t, fixture.Widget(`
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=´^([0-9]+[ms])+$´
	Grace *metav1.Duration ´json:"grace,omitempty"´
	Serial uint64 ´json:"serial,string,omitempty"´`, ""))
	g := gomega.NewWithT(t)
	p, r := loadAndCheck(t, project.Request{Dir: dir})
	spec := p.Kinds[0].Root.Child("spec")
	g.Expect(spec.Child("grace").Schema.XValidations).To(gomega.HaveExactElements(
		gomega.HaveField("Message", gomega.HaveSuffix("stay below 2000000h"))))
	g.Expect("18446744073709551615").To(gomega.MatchRegexp(spec.Child("serial").Schema.Pattern))
	g.Expect(r.Findings).To(gomega.HaveExactElements(gomega.HaveField("Path", "spec.grace")))

	pattern := strings.Split(r.Findings[0].Fix, "`")[1]
	g.Expect([]string{"90m", "1h30m0s"}).To(gomega.HaveEach(gomega.MatchRegexp(pattern)))
	g.Expect([]string{"-5s", "1ms", "1.5s", "1h"}).NotTo(gomega.ContainElement(gomega.MatchRegexp(pattern)))
}

func TestOnlyAHandWrittenRuleLeavesAWayAround(t *testing.T) {
	dir := fixture.Module(t, fixture.Widget(`Store *Store ´json:"store,omitempty"´
	Cache *Cache ´json:"cache,omitempty"´`, `
type Store struct {
	// +k8s:immutable
	Bucket *string ´json:"bucket,omitempty"´
}

type Cache struct {
	// +k8s:update=NoModify
	Class *string ´json:"class,omitempty"´
	// +kubebuilder:validation:XValidation:rule="self == oldSelf"
	Zone *string ´json:"zone,omitempty"´
}`))
	gomega.NewWithT(t).Expect(run(t, project.Request{Dir: dir}).Findings).To(gomega.HaveExactElements(gomega.And(
		gomega.HaveField("Path", "spec.cache.zone"), gomega.HaveField("Fix", "// +k8s:update=NoUnset"))))
}

func TestOwnAPIIsClean(t *testing.T) {
	g := gomega.NewWithT(t)
	r := run(t, project.Request{Dir: filepath.Clean(fixture.Root())})
	g.Expect(r.Findings.Described().Err()).To(gomega.Succeed())
	// The one waiver is for a NodeClaim's Gt with text that is no number, which is refused either way.
	g.Expect(len(r.Waived)).To(gomega.BeNumerically("<=", 1))
	g.Expect(provedPaths(r)).NotTo(gomega.BeEmpty())
	// Only a decoder or a parser of our own may go without a proof.
	for _, f := range slices.DeleteFunc(r.Fields, func(f report.Field) bool { return f.Verdict == report.Proved }) {
		g.Expect(f.Reason).To(gomega.MatchRegexp(`^(scalar\.|github\.com/crdsmith/crdsmith/)`), f.Label())
	}
}
