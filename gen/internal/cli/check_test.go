package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func TestCheckCommand(t *testing.T) {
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
		if code := Run(t.Context(), args, &stdout, &stderr); code != wantCode {
			t.Fatalf("crdsmith %s: exit code %d, want %d\n%s%s", args, code, wantCode, &stdout, &stderr)
		}
		return stdout.String()
	}

	var result struct {
		Findings []struct {
			Rule, Severity, Kind, Version, Path, Value, Position, Message, Fix string
			Object                                                             struct{ Spec struct{ After string } }
		}
		Fields []struct{ Kind, Version, Path, Verdict string }
	}
	if err := json.Unmarshal([]byte(crdsmith(exitFindings, "check", "./api/v1", "-o", "json")), &result); err != nil {
		t.Fatal(err)
	}
	f := result.Findings[0]
	if got := strings.Join([]string{f.Rule, f.Severity, f.Kind, f.Version, f.Path, f.Value, f.Object.Spec.After, f.Position}, " "); got !=
		"poison error Widget v1 spec.after 1hr 1hr api/v1/types.go:13:2" || f.Message == "" || f.Fix == "" {
		t.Errorf("got %+v", f)
	}
	if last := result.Fields[len(result.Fields)-1]; last.Path != "spec.after" || last.Verdict != "unsafe" {
		t.Errorf("got %+v", last)
	}

	var sarif struct {
		Runs []struct {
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
	if err := json.Unmarshal([]byte(crdsmith(exitFindings, "check", "-o", "sarif")), &sarif); err != nil {
		t.Fatal(err)
	}
	results := sarif.Runs[0].Results
	if at := results[0].Locations[0].PhysicalLocation; len(results) != len(result.Findings) || results[0].RuleID != "poison" ||
		results[0].Level != "error" || at.ArtifactLocation.URI != "api/v1/types.go" || at.Region.StartLine != 13 {
		t.Errorf("got %+v", results)
	}

	crdsmith(exitCannotRun, "check", "-o", "yaml")
	crdsmith(exitCannotRun, "check", "./nowhere")
	crdsmith(exitCannotRun, "check", "--crds", "nowhere")
	crdsmith(exitCannotRun, "check", "--min-kubernetes-version", "1.2")

	const finding = `[poison] Widget v1 spec.after: "1hr" is admitted`
	if out := crdsmith(exitFindings, "generate", "--no-cache"); !strings.Contains(out, "api/v1/types.go:13:2: "+finding) {
		t.Errorf("generate said:\n%s", out)
	}
	if _, err := os.Stat("crds"); err == nil {
		t.Error("generate wrote CRDs in spite of an error")
	}
	fixture.Write(t, dir, "crdsmith.yaml", settings+"check: warn\n")
	if out := crdsmith(exitClean, "generate", "--no-cache"); !strings.Contains(out, "warning: "+finding) {
		t.Errorf("with check: warn, generate said:\n%s", out)
	}
	fixture.Read(t, dir, "crds/example.com_widgets.yaml")
}
