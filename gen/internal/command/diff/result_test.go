package diff

import (
	"bytes"
	"encoding/json"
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

func TestAnAcceptanceTellsKindsOfOneNameApart(t *testing.T) {
	g := gomega.NewWithT(t)
	before, after := widget(leaf(integer)), widget(leaf(with(integer, "maximum: 9")))
	namesake := "---\n" + strings.ReplaceAll(before, "example.com", "example.org")
	_, findings := compare(t, before+namesake, after+namesake)
	g.Expect(findings).To(gomega.HaveExactElements(gomega.HaveField("Group", "example.com")))

	entry := config.Acceptance{Cause: "maximum", Group: "example.org", Kind: "Widget", Reason: "agreed"}
	g.Expect(Accept(findings, []config.Acceptance{entry}).Accepted).To(gomega.BeEmpty())
	entry.Group = "example.com"
	g.Expect(Accept(findings, []config.Acceptance{entry}).Accepted).To(gomega.HaveLen(1))
}

func TestLongEnumsThatDifferDoNotReadAlike(t *testing.T) {
	g := gomega.NewWithT(t)
	enum := func(middle string) string {
		ends := strings.Repeat("a", 40)
		return widget(leaf("{type: string, enum: [b" + ends + ", " + middle + ", c" + ends + "]}"))
	}
	_, agreed := compare(t, enum("p, q"), enum("p"))
	_, other := compare(t, enum("p, q"), enum("q"))
	entries := []config.Acceptance{{Cause: "enum", Message: agreed[0].Message, Reason: "nobody uses q"}}
	g.Expect(Accept(agreed, entries).Findings).To(gomega.BeEmpty())
	g.Expect(Accept(other, entries).Accepted).To(gomega.BeEmpty())
}

func TestAnAlertKeepsItsIdentityWhenAnotherAtItsPlaceGoes(t *testing.T) {
	g := gomega.NewWithT(t)
	fingerprints := func(rules ...string) []map[string]string {
		_, findings := compare(t, widget(leaf(integer)), widget(leaf(ruled(integer, rules...))))
		var out bytes.Buffer
		g.Expect(Result{Findings: findings}.WriteSARIF(&out, "test")).To(gomega.Succeed())
		var log struct {
			Runs []struct {
				Results []struct{ PartialFingerprints map[string]string }
			}
		}
		g.Expect(json.Unmarshal(out.Bytes(), &log)).To(gomega.Succeed())
		var all []map[string]string
		for _, result := range log.Runs[0].Results {
			all = append(all, result.PartialFingerprints)
		}
		return all
	}
	both := fingerprints("self > 0", "self < 9")
	g.Expect(both).To(gomega.HaveLen(2))
	g.Expect(both[0]).NotTo(gomega.Equal(both[1]))
	g.Expect(fingerprints("self < 9")).To(gomega.Equal(both[1:]))
}
