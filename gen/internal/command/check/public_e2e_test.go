//go:build e2e

package check

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// TestE2EPublicAPIs checks released APIs as they are, confirms every witness on a real apiserver,
// and holds the table in docs/check.md to the result.
func TestE2EPublicAPIs(t *testing.T) {
	_, docs, _ := strings.Cut(fixture.Read(t, fixture.Root(), "docs/check.md"), "## Results on public APIs")
	for _, api := range []struct {
		name, module, version, packages, crds string
		mustFind                              []string
	}{
		{"Karpenter", "sigs.k8s.io/karpenter", "v1.14.1", "/pkg/apis/...", "pkg/apis/crds", []string{
			"poison NodePool spec.disruption.budgets[*].duration 2562048h",
			"poison NodePool spec.disruption.consolidateAfter 2562048h",
			"poison NodePool spec.template.spec.expireAfter 2562048h",
			"poison NodePool spec.template.spec.terminationGracePeriod 2562048h",
			"poison NodePool spec.limits[*] 1e1.5",
			"poison NodeOverlay spec.capacity[*] 1e1.5",
			"poison NodePool spec.template.spec.taints[*].timeAdded 2024-01-01t00:00:00z",
			`cel-error NodePool spec.template.spec.requirements [{"key":"a","operator":"In"}]`,
			"round-trip NodeOverlay spec.requirements []",
			"pattern NodePool spec.template.spec.requirements[*].values not valid!",
		}},
		{"Gateway API", "sigs.k8s.io/gateway-api", "v1.6.3", "/apis/v1", "config/crd/standard", nil},
		{
			"Prometheus Operator", "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring",
			"v0.95.2", "/v1", "", nil,
		},
		{"cert-manager", "github.com/cert-manager/cert-manager", "v1.21.3", "/pkg/apis/certmanager/v1", "", nil},
	} {
		t.Run(api.name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			req := project.Request{Dir: standalone(t, ""), Patterns: []string{api.module + api.packages}}
			fixture.Go(t, req.Dir, "get", req.Patterns[0]+"@"+api.version)
			if api.crds != "" {
				moduleDir := fixture.Go(t, req.Dir, "list", "-m", "-f", "{{.Dir}}", api.module)
				req.CRDs = filepath.Join(strings.TrimSpace(moduleDir), api.crds)
			}
			p, r := loadAndCheck(t, req)
			errors := map[string]int{}
			var found []string
			for _, f := range r.Findings {
				found = append(found, fmt.Sprint(f.Rule, " ", f.Kind, " ", f.Path, " ", f.Value))
				if f.Object == nil {
					t.Logf("no server confirms %s", f)
				}
				if f.Severity == report.Error {
					errors[f.Rule]++
				}
			}
			g.Expect(found).To(gomega.ContainElements(api.mustFind))

			s := r.Summary()
			// An unsafe field has a witness, which is confirmed next. Any other may be safe.
			g.Expect(s.Proved).To(gomega.BeNumerically(">=", 19*s.Tested), "95% should be proved")
			confirmed, whole := confirm(t, p, r)
			row := fmt.Sprintf("| %s %s | %d | %d | %d | %d | %d | %d | %d | %d | %d |",
				api.name, api.version, s.Proved, s.Tested, s.Unsafe,
				errors["poison"], errors["round-trip"], errors["cel-error"], errors["install"], s.Warnings, confirmed)
			t.Log(row)
			if whole {
				g.Expect(strings.Split(docs, "\n")).To(gomega.ContainElement(row))
			}
		})
	}
}
