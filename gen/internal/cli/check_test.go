package cli

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/rules/all"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func TestCheckCommand(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, fixture.Widget(`
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=´^(([0-9]+(s|m|h))+)|(Never)$´
	After *metav1.Duration ´json:"after,omitempty"´`, ""))
	t.Chdir(dir)
	const settings = "packages: [./api/...]\nharden: false\noutput: {clients: false, tests: false, docs: false}\n"
	fixture.Write(t, dir, "crdsmith.yaml", settings)
	crdsmith := func(wantCode int, args ...string) string {
		t.Helper()
		var stdout, stderr bytes.Buffer
		code := Run(t.Context(), args, &stdout, &stderr)
		g.Expect(code).To(gomega.Equal(wantCode), "crdsmith %s\n%s%s", args, &stdout, &stderr)
		return stdout.String()
	}

	var result struct {
		Findings []struct {
			Rule, Severity, Kind, Version, Path, Value, Position, Message, Fix string
			Object                                                             struct{ Spec struct{ After string } }
		}
		Fields []struct{ Kind, Version, Path, Verdict string }
	}
	out := crdsmith(exitFindings, "check", "./api/v1", "-o", "json")
	g.Expect(json.Unmarshal([]byte(out), &result)).To(gomega.Succeed())
	f := result.Findings[0]
	g.Expect([]string{f.Rule, f.Severity, f.Kind, f.Version, f.Path, f.Value, f.Object.Spec.After, f.Position}).To(
		gomega.Equal(strings.Fields("poison error Widget v1 spec.after 1hr 1hr api/v1/types.go:13:2")))
	g.Expect([]string{f.Message, f.Fix}).NotTo(gomega.ContainElement(""))
	g.Expect(result.Fields).To(gomega.ContainElement(
		gomega.And(gomega.HaveField("Path", "spec.after"), gomega.HaveField("Verdict", "unsafe"))))

	var sarif struct {
		Runs []struct {
			Tool struct {
				Driver struct{ Rules []struct{ ID string } }
			}
			Results []struct {
				RuleID, Level string
				Locations     []struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine int }
					}
				}
			}
		}
	}
	g.Expect(json.Unmarshal([]byte(crdsmith(exitFindings, "check", "-o", "sarif")), &sarif)).To(gomega.Succeed())
	results := sarif.Runs[0].Results
	g.Expect(results).To(gomega.HaveLen(len(result.Findings)))
	at := results[0].Locations[0].PhysicalLocation
	g.Expect([]string{results[0].RuleID, results[0].Level, at.ArtifactLocation.URI}).To(
		gomega.HaveExactElements("poison", "error", "api/v1/types.go"))
	g.Expect(at.Region.StartLine).To(gomega.Equal(13))

	help := crdsmith(exitClean, "check", "--help")
	for i, rule := range all.Rules {
		g.Expect(sarif.Runs[0].Tool.Driver.Rules[i].ID).To(gomega.Equal(rule.Name))
		g.Expect(help).To(gomega.ContainSubstring(rule.Summary))
	}

	crdsmith(exitCannotRun, "check", "-o", "yaml")
	crdsmith(exitCannotRun, "check", "./nowhere")
	crdsmith(exitCannotRun, "check", "--crds", "nowhere")
	crdsmith(exitCannotRun, "check", "--min-kubernetes-version", "1.2")

	const finding = `[poison] Widget v1 spec.after: "1hr" is admitted`
	out = crdsmith(exitFindings, "generate", "--no-cache")
	g.Expect(out).To(gomega.ContainSubstring("api/v1/types.go:13:2: " + finding))
	g.Expect("crds").NotTo(gomega.BeADirectory())

	fixture.Write(t, dir, "crdsmith.yaml", settings+"check: warn\n")
	g.Expect(crdsmith(exitClean, "generate", "--no-cache")).To(gomega.ContainSubstring("warning: " + finding))
	g.Expect("crds/example.com_widgets.yaml").To(gomega.BeARegularFile())
}
