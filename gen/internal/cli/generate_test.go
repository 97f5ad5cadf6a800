package cli

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// generateIn runs generate in dir, and returns the exit code and all that it printed.
func generateIn(t *testing.T, dir string, flags ...string) (int, string) {
	t.Chdir(dir)
	var out bytes.Buffer
	return Run(t.Context(), append([]string{"generate"}, flags...), &out, &out), out.String()
}

// A line "// want TEXT" expects a diagnostic with that text at the marker on the next line.
var brokenSpecs = map[string]string{
	"markers": `
	// want did you mean +kubebuilder:validation:Maximum?
	// +kubebuilder:validation:Maximun=3
	// want did you mean +kubebuilder:validation:Minimum?
	// +kubebuidler:validation:Minimum=1
	// want did you mean +crdsmith:refuse?
	// +crdsmith:refuze:value="1",message="m"
	// want missing argument "message"
	// +crdsmith:refuse:value="1"
	// want must apply maxlength to a textual value
	// +kubebuilder:validation:MaxLength=3
	// want +kubebuilder:validation:MinItems: expected integer
	// +kubebuilder:validation:MinItems=few
	A int64 ´json:"a"´
	// want unknown format "crom"; did you mean cron?
	// +crdsmith:format=crom
	// want a waiver needs a reason
	// +crdsmith:waive:rule=poison,reason=""
	// want warning: +kubebuilder:subresource:status has no effect here
	// +kubebuilder:subresource:status
	// +kubebuilder:scaffold:fields
	B string ´json:"b"´
	// want applies to a string, not to type array
	// +crdsmith:format=labelValue
	// want no field "reson" there; did you mean "reason"?
	// +crdsmith:at=[*].reson +optional
	C []metav1.Condition ´json:"c"´`,

	"install": `
	// +kubebuilder:validation:Enum=a;b
	// want spec.a: default: Unsupported value: "c"
	// +kubebuilder:default=c
	A string ´json:"a"´
	// want must be a valid regular expression
	// +kubebuilder:validation:Pattern="(?=x)"
	B string ´json:"b"´`,

	"rules": `
	// want undefined field 'nope'
	// +kubebuilder:validation:XValidation:rule="self.nope == 1"
	// want write __namespace__
	// +kubebuilder:validation:XValidation:rule="self.namespace != ''"
	A Ref ´json:"a"´
	// want undeclared reference to 'isSemver'
	// +kubebuilder:validation:XValidation:rule="isSemver(self)"
	B string ´json:"b"´
	// +kubebuilder:validation:items:MaxLength=64
	// want spec.c is an unbounded list: add +kubebuilder:validation:MaxItems
	// +kubebuilder:validation:XValidation:rule="self.all(x, self.exists_one(y, x == y))"
	C []string ´json:"c"´
	// +kubebuilder:validation:MaxItems=100
	// want ; spec.d[*].namespace is an unbounded string
	// +kubebuilder:validation:XValidation:rule="self.all(x, x.__namespace__.matches('^[a-z]+$'))"
	D []Ref ´json:"d"´
	// +kubebuilder:validation:MaxProperties=100
	// +crdsmith:at=[*] +kubebuilder:validation:MaxLength=10
	// want counts only from Kubernetes 1.34
	// +crdsmith:at=[*] +kubebuilder:validation:XValidation:rule="type(self) == int || self.matches('^[0-9]+%$')"
	E map[string]intstr.IntOrString ´json:"e"´`,
}

func TestGenerateReportsEveryProblemAtItsMarker(t *testing.T) {
	for name, fields := range brokenSpecs {
		t.Run(name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			dir := fixture.Module(t, fixture.Widget(fields, `type Ref struct { Namespace string ´json:"namespace"´ }`))
			before := fixture.Tree(t, dir)
			code, out := generateIn(t, dir)

			var want []gomega.OmegaMatcher
			for i, line := range strings.Split(fields, "\n") {
				if _, text, ok := strings.Cut(line, "// want "); ok {
					const finding = `(?s)^api/v1/types.go:%d:5: .*%s`
					want = append(want, gomega.MatchRegexp(finding, fixture.SpecLine+i, regexp.QuoteMeta(text)))
				}
			}
			unfolded := strings.ReplaceAll(strings.TrimSpace(out), "\n\t", " ")
			g.Expect(strings.Split(unfolded, "\n")).To(gomega.ConsistOf(want))
			g.Expect(code).To(gomega.Equal(exitFindings))
			g.Expect(fixture.Tree(t, dir)).To(gomega.Equal(before))
		})
	}
}

func TestGenerateOwnsItsFilesAndNoOthers(t *testing.T) {
	g := gomega.NewWithT(t)
	const crd, leftover = "crds/example.com_widgets.yaml", "old/gone.go"
	dir := fixture.Module(t, fixture.Widget(`Size int64 ´json:"size"´`, "")+
		"-- crds/notes.md --\nOur files start with\n"+output.MarkdownStamp+
		"-- crds/theirs.yaml --\nkind: ConfigMap\n")
	expect := func(wantCode int, wantText string, flags ...string) {
		t.Helper()
		code, out := generateIn(t, dir, flags...)
		g.Expect(out).To(gomega.ContainSubstring(wantText))
		g.Expect(code).To(gomega.Equal(wantCode), out)
	}
	expect(exitFindings, crd+":1:1: generated file is missing", "--verify")
	expect(exitClean, "0 removed")
	expect(exitClean, "", "--verify")
	clean := fixture.Tree(t, dir)
	g.Expect(clean).To(gomega.And(gomega.HaveKey("crds/notes.md"), gomega.HaveKey("crds/theirs.yaml")))

	fixture.Write(t, dir, crd, clean[crd]+"# edited\n")
	fixture.Write(t, dir, leftover, output.GoStamp+"\npackage old\n")
	fixture.Write(t, dir, output.ListName, clean[output.ListName]+leftover+"\n")
	edited := fmt.Sprintf("%s:%d:1: ", crd, strings.Count(clean[crd], "\n")+1)
	expect(exitFindings, edited+"generated file is out of date; run `crdsmith generate`\n\t- # edited\n", "--verify")
	expect(exitFindings, leftover+":1:1: generated file is left over", "--verify")
	expect(exitClean, "removed "+leftover+"\ngenerated files: 2 written, 1 removed")
	g.Expect(fixture.Tree(t, dir)).To(gomega.Equal(clean))
	g.Expect("old").NotTo(gomega.BeADirectory())

	fixture.Write(t, dir, "api/v1/broken.go", "package v1\n\ntype {")
	expect(exitFindings, "api/v1/broken.go:3:6: ")
	g.Expect(os.Remove("api/v1/broken.go")).To(gomega.Succeed())
	g.Expect(fixture.Tree(t, dir)).To(gomega.Equal(clean))

	fixture.Write(t, dir, crd, "# written by hand\n")
	expect(exitFindings, crd+":1:1: crdsmith did not write this file")
	g.Expect(fixture.Read(t, dir, crd)).To(gomega.Equal("# written by hand\n"))

	g.Expect(os.Remove("crdsmith.yaml")).To(gomega.Succeed())
	expect(exitCannotRun, "`crdsmith init` writes one")
}

func TestGenerateKeepsToThirtyLines(t *testing.T) {
	g := gomega.NewWithT(t)
	var fields strings.Builder
	for i := range 40 {
		fmt.Fprintf(&fields, "// +kubebuilder:subresource:status\nF%d string ´json:\"f%[1]d\"´\n", i)
	}
	fields.WriteString("// +kubebuilder:validation:ExclusiveMinimum=true\nLast int64 ´json:\"last\"´")
	const settings = "packages: [./api/...]\ncheck: \"off\"\n"
	dir := fixture.Module(t, fixture.Widget(fields.String(), "")+"-- crdsmith.yaml --\n"+settings)
	run := func(wantCode int, flags ...string) string {
		t.Helper()
		code, out := generateIn(t, dir, flags...)
		g.Expect(code).To(gomega.Equal(wantCode), out)
		if !slices.Contains(flags, "--all") {
			g.Expect(strings.Count(out, "\n")).To(gomega.BeNumerically("<=", 30), out)
			g.Expect(out).To(gomega.ContainSubstring("not shown; add --all to see them"))
		}
		return out
	}
	g.Expect(run(exitFindings, "--verify")).To(gomega.MatchRegexp(`is missing.* \(and \d+ more like it\)`))
	g.Expect(run(exitClean)).To(gomega.ContainSubstring("ExclusiveMinimum has no effect"), "the rarest comes last")
	g.Expect(strings.Count(run(exitClean, "--all"), "warning: ")).To(gomega.Equal(41))

	fixture.Write(t, dir, "crdsmith.yaml", settings+"output: {clients: false}\n")
	g.Expect(run(exitClean)).To(gomega.MatchRegexp(`removed \d+ files below generated\n`))
}
