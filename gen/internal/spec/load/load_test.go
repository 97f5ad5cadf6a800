package load_test

import (
	"go/token"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/build"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func TestPackagesThatCannotBeLoaded(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, "-- broken/a.go --\npackage broken\n\nfunc {\n-- empty/README --\n")

	_, err := load.Packages(dir, "./broken")
	g.Expect(err).To(gomega.BeAssignableToTypeOf(report.List{}))
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("a.go:3:6: expected")))

	_, err = load.Packages(dir, "./empty/...")
	g.Expect(err).To(gomega.MatchError("no Go package matches ./empty/..."))

	_, err = load.Packages(dir, "./absent")
	g.Expect(err).To(gomega.MatchError(gomega.HavePrefix("loading ./absent: ")))
}

func TestErrorsOfControllerToolsAreFound(t *testing.T) {
	g := gomega.NewWithT(t)
	prog, err := load.Packages(fixture.Module(t, fixture.Widget(`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:MaxItems=2
	// +kubebuilder:validation:MaxLength=3
	Size int32 ´json:"size"´
	// +kubebuilder:validation:Type=string
	Count Count ´json:"count"´`, "type Count int32")), "./api/...")
	g.Expect(err).To(gomega.Succeed())
	_, _ = build.Stock(prog, config.CRDOptions{})

	at := func(line int, word string) gomega.OmegaMatcher {
		return gomega.And(
			gomega.HaveField("Pos.Line", fixture.SpecLine+line),
			gomega.HaveField("Message", gomega.ContainSubstring(word)))
	}
	g.Expect(prog.Problems().Sorted()).To(gomega.ConsistOf(
		at(1, "maxitem"), at(2, "maxlength"), gomega.Satisfy(load.IsTypeConflict)))
}

func TestDependenciesInsideTheModuleAreNotTheAuthors(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, "-- api/a.go --\npackage api\n")
	prog, err := load.Packages(dir, "./api")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for name, isOwn := range map[string]bool{
		"api/a.go":                   true,
		"shared/b.go":                true,
		"../other/c.go":              false,
		"vendor/k8s.io/api/types.go": false,

		".go/pkg/mod/k8s.io/api@v0.37.0/core/v1/types.go": false,
	} {
		g.Expect(prog.Owns(token.Position{Filename: filepath.Join(dir, name)})).To(gomega.Equal(isOwn), name)
	}
}
