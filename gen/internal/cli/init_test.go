package cli

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const faultyFields = `
	// +kubebuilder:default=true
	Prune bool ´json:"prune,omitempty"´
	Level Level ´json:"level,omitempty"´
	// +kubebuilder:validation:Maximun=10
	Replicas *int64 ´json:"replicas,omitempty"´
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:XValidation:rule="int(self) > 0"
	Port *string ´json:"port,omitempty"´
	// Only a release after 1.30 installs this.
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:XValidation:rule="isSemver(self)"
	Release *string ´json:"release,omitempty"´
	// more fields`

const pickyDecoder = `type Level string

func (l *Level) UnmarshalJSON(b []byte) error {
	if string(b) != ´"low"´ {
		return resource.ErrFormatWrong
	}
	*l = "low"
	return nil
}`

// commandOf returns a function that runs crdsmith, expects an exit code, and returns all output.
func commandOf(t *testing.T) func(wantCode int, args ...string) string {
	return func(wantCode int, args ...string) string {
		t.Helper()
		var out bytes.Buffer
		code := Run(t.Context(), args, &out, &out)
		gomega.NewWithT(t).Expect(code).To(gomega.Equal(wantCode), out.String())
		return out.String()
	}
}

func TestInitWaivesPresentFaultsAndNoNewOnes(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, fixture.Widget(faultyFields, pickyDecoder))
	t.Chdir(dir)
	crdsmith := commandOf(t)
	printed := crdsmith(exitClean, "init", "--print-waivers")
	g.Expect(os.Remove(config.FileName)).To(gomega.Succeed())
	g.Expect(crdsmith(exitClean, "init")).To(gomega.ContainSubstring("It waives 5 errors"), printed)
	g.Expect(fixture.Read(t, dir, config.FileName)).To(gomega.And(
		gomega.ContainSubstring("\ncheck: error\n"), gomega.HaveSuffix(printed)))
	g.Expect(crdsmith(exitClean, "generate", "--no-cache")).NotTo(gomega.ContainSubstring("waiver"))
	fixture.Go(t, dir, "test", "./validation-tests")

	// Each new fault is of a rule, and in a kind, that has a waiver. One is even at a waived path.
	source := fixture.Read(t, dir, "api/v1/types.go")
	fixture.Write(t, dir, "api/v1/types.go", strings.NewReplacer(
		"// more fields", "// +kubebuilder:validation:Maximun=10\nOther Level `json:\"other,omitempty\"`",
		`"int(self) > 0"`, `"int(self) > 0"`+"\n// +kubebuilder:validation:XValidation:rule=\"double(self) < 9.5\"",
	).Replace(source))
	out := crdsmith(exitFindings, "generate", "--no-cache")
	g.Expect(out).To(gomega.And(
		gomega.ContainSubstring("[poison] Widget v1 spec.other"),
		gomega.ContainSubstring("[cel-error] Widget v1 spec.port"),
		gomega.Not(gomega.ContainSubstring("spec.level"))))
	g.Expect(strings.Count(out, "did you mean +kubebuilder:validation:Maximum?")).To(gomega.Equal(1), out)

	// A CRD that only hardening keeps from installing is not a fault that the project had.
	fixture.Write(t, dir, "api/v1/types.go", strings.Replace(source, "// more fields",
		"// +kubebuilder:default=soon\nAfter *metav1.Duration `json:\"after,omitempty\"`", 1))
	g.Expect(crdsmith(exitClean, "init", "--print-waivers")).NotTo(gomega.ContainSubstring("rule: install"))
	g.Expect(crdsmith(exitFindings, "generate", "--no-cache")).To(gomega.ContainSubstring("spec.after: default"))
}

func TestInitWaivesGuardsPastTheCostBudget(t *testing.T) {
	g := gomega.NewWithT(t)
	// The bytes keep one rule from covering the list, and a rule on each integer takes 3% of the budget.
	item := "type Item struct {\nData []byte ´json:\"data,omitempty\"´\n"
	for i := range 33 {
		item += fmt.Sprintf("N%d int64 ´json:\"n%d,omitempty\"´\n", i, i)
	}
	dir := fixture.Module(t, fixture.Widget("// bound\nEntries []Item ´json:\"entries,omitempty\"´", item+"}"))
	t.Chdir(dir)
	crdsmith := commandOf(t)
	g.Expect(crdsmith(exitFindings, "generate", "--no-cache")).To(gomega.And(
		gomega.ContainSubstring("[poison] Widget v1 spec.entries[*].n8"),
		gomega.Not(gomega.ContainSubstring("times the cost budget"))))

	g.Expect(os.Remove(config.FileName)).To(gomega.Succeed())
	g.Expect(crdsmith(exitClean, "init")).To(gomega.ContainSubstring("It waives 2 errors"))
	crdsmith(exitClean, "generate", "--no-cache")
	guards := func() int {
		return strings.Count(fixture.Read(t, dir, "crds/example.com_widgets.yaml"), "self == self")
	}
	g.Expect(guards()).To(gomega.Equal(31))

	source := fixture.Read(t, dir, "api/v1/types.go")
	bounded := strings.Replace(source, "// bound", "// +kubebuilder:validation:MaxItems=64", 1)
	fixture.Write(t, dir, "api/v1/types.go", bounded)
	crdsmith(exitClean, "generate", "--no-cache")
	g.Expect(guards()).To(gomega.Equal(33))
}

func TestInitFailsIfTheCheckCannotRun(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, fixture.Widget(faultyFields, pickyDecoder))
	t.Chdir(dir)
	crdsmith := commandOf(t)

	// A project that does not compile gets a file that lets nothing pass.
	fixture.Write(t, dir, "api/v1/broken.go", "package v1\n\nfunc broken() { undefined() }\n")
	g.Expect(os.Remove(config.FileName)).To(gomega.Succeed())
	g.Expect(crdsmith(exitCannotRun, "init")).To(gomega.ContainSubstring("the check could not run"))
	g.Expect(config.Find(dir)).To(gomega.And(
		gomega.HaveField("Check", config.CheckError), gomega.HaveField("Waivers", gomega.BeEmpty())))
}
