package project_test

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func TestRequestJudgesEachPackageByItsOwnGenerator(t *testing.T) {
	g := gomega.NewWithT(t)
	v1 := fixture.Widget(`Size *uint8 ´json:"size,omitempty"´`, "")
	gadget := strings.NewReplacer("Widget", "Gadget", "api/v1/", "api/more/v1/").Replace(v1)
	uncovered := strings.NewReplacer("Widget", "Stray", "api/v1/", "other/v1/").Replace(v1)
	req := project.Request{Dir: fixture.Module(t, v1+gadget+uncovered), Patterns: []string{"./api/v1", "./other/..."}}
	projects, err := req.Load(t.Context())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(projects).To(gomega.HaveLen(2))

	// Only generate bounds a uint8.
	covered, stock := projects[0], projects[1]
	size := model.Path{"spec", "size"}
	g.Expect(covered.API.Kinds).To(gomega.HaveLen(2))
	g.Expect(covered.Kinds).To(gomega.ConsistOf(gomega.HaveField("Name", "Widget")))
	g.Expect(covered.Kinds[0].Root.Find(size).Schema.Maximum).To(gomega.HaveValue(gomega.Equal(255.0)))
	g.Expect(stock.Kinds).To(gomega.ConsistOf(gomega.HaveField("Name", "Stray")))
	g.Expect(stock.Kinds[0].Root.Find(size).Schema.Maximum).To(gomega.BeNil())
}
