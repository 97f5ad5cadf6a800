package diff

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

func TestOneChangeInManyPlacesIsShownOnce(t *testing.T) {
	g := gomega.NewWithT(t)
	const fields = 30
	_, findings := compare(t, wide(fields, integer), wide(fields, with(integer, "maximum: 9")))
	g.Expect(findings.Count(report.Error)).To(gomega.Equal(fields))

	var out strings.Builder
	g.Expect(Result{Findings: findings}.WriteText(&out, false)).To(gomega.Succeed())
	g.Expect(strings.Count(out.String(), "\n")).To(gomega.BeNumerically("<", 20))
	g.Expect(out.String()).To(gomega.ContainSubstring("30 breaking changes, 0 warnings (1 cause)"))
}

func TestAnAcceptanceCoversOnlyWhatItNames(t *testing.T) {
	g := gomega.NewWithT(t)
	_, findings := compare(t, wide(2, integer), wide(2, with(integer, "minimum: 0, maximum: 9")))
	result := Accept(findings, []config.Acceptance{
		{Cause: "maximum", Path: "spec.**", Reason: "agreed"},
		{Cause: "minimum", Kind: "Widget", Path: "spec.f0", Reason: "agreed"},
		{Cause: "minimum", Message: "minimum 1 is new", Reason: "of an earlier day"},
	})
	g.Expect(result.Accepted).To(gomega.HaveLen(3))
	g.Expect(result.Findings).To(gomega.HaveExactElements(
		gomega.And(gomega.HaveField("Cause", "minimum"), gomega.HaveField("Path", "spec.f1")),
		gomega.And(gomega.HaveField("Cause", "unused-acceptance"), gomega.HaveField("Severity", report.Warning)),
	))
}
