package scope_test

import (
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/suite/scope"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func TestEachConstraintOfTheAuthorsIsTestedOnce(t *testing.T) {
	g := gomega.NewWithT(t)
	_, prog, api := fixture.API(t, fixture.Module(t, fixture.Widget(`
	Main  Worker ´json:"main"´
	Spare Worker ´json:"spare"´
	// +kubebuilder:validation:XValidation:rule="self.size != 3"
	Watched Worker ´json:"watched"´
	// +crdsmith:at=size +kubebuilder:validation:Minimum=2
	Wide Worker ´json:"wide"´
	// +crdsmith:at=matchLabels +kubebuilder:validation:MaxProperties=2
	Selector metav1.LabelSelector ´json:"selector"´
	Memory resource.Quantity ´json:"memory"´`, `
type Worker struct {
	// +kubebuilder:validation:Maximum=9
	Size int64 ´json:"size"´
}`)))
	s := scope.Of(api.Kinds, prog.Owns)
	tested := map[string][]string{}
	for n := range api.Kinds[0].Root.All() {
		for _, c := range s.Constraints(n) {
			tested[n.Path.String()] = append(tested[n.Path.String()], string(c.Keyword))
		}
	}
	g.Expect(tested["spec.main.size"]).To(gomega.ContainElement("maximum"))
	g.Expect(tested["spec.spare"]).To(gomega.ContainElement("required"))
	g.Expect(tested).NotTo(gomega.HaveKey("spec.spare.size"), "it is like the first")
	g.Expect(tested["spec.watched.size"]).To(gomega.ContainElement("maximum"), "a rule reads it")
	g.Expect(tested["spec.wide.size"]).To(gomega.ContainElements("minimum", "maximum"), "its schema differs")
	g.Expect(tested["spec.selector.matchLabels"]).To(gomega.ContainElement("maxProperties"))
	g.Expect(tested).NotTo(gomega.HaveKey("spec.selector.matchExpressions"), "no marker reaches it")
	g.Expect(tested["spec.memory"]).To(gomega.And(
		gomega.ContainElement("required"), gomega.Not(gomega.ContainElement("pattern"))))
	g.Expect(s.Pinned(api.Kinds[0])).To(gomega.ContainElements("", "spec.spare", "spec.selector"))
}
