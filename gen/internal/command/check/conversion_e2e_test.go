//go:build e2e && unix

package check

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const noConverters = `-- webhooks/webhooks.go --
package webhooks

import (
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"
)

func SetUpConversions() {}

func Converters() []func(*runtime.Scheme) (conversion.Converter, error) { return nil }
`

// Cluster API asks its cluster for the version of a kind that an object refers to.
const clusterAPIConverters = `-- webhooks/webhooks.go --
package webhooks

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	capi "sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"
)

func SetUpConversions() {
	capi.SetAPIVersionGetter(func(_ context.Context, kind schema.GroupKind) (string, error) {
		return kind.WithVersion("v1").GroupVersion().String(), nil
	})
}

func Converters() []func(*runtime.Scheme) (conversion.Converter, error) {
	return []func(*runtime.Scheme) (conversion.Converter, error){
		capi.Cluster, capi.ClusterClass, capi.ClusterResourceSet, capi.ClusterResourceSetBinding, capi.ExtensionConfig,
		capi.IPAddress, capi.IPAddressClaim, capi.Machine, capi.MachineDeployment, capi.MachineDrainRule,
		capi.MachineHealthCheck, capi.MachinePool, capi.MachineSet,
	}
}
`

// TestPublicConversions checks released conversions as they are, confirms every finding through a real apiserver
// and webhook, and holds the table in docs/check.md to the result. It logs the processor time of the check.
func TestPublicConversions(t *testing.T) {
	const kueue, capi = "sigs.k8s.io/kueue", "sigs.k8s.io/cluster-api"
	docs := fixture.Read(t, fixture.Root(), "docs/check.md")
	for _, api := range []struct {
		name, module, version, crds, webhooks string
		get, packages, mustFind               []string
	}{
		{
			name: "Kueue", module: kueue, version: "v0.19.2", crds: "config/components/crd/bases",
			webhooks: noConverters,
			// Kueue's own release of the helpers does not compile with this module's k8s.io/api.
			get:      []string{kueue + "/apis/kueue/...@v0.19.2", "k8s.io/component-helpers@v0.37.2"},
			packages: []string{kueue + "/apis/kueue/..."},
			mustFind: []string{
				"error Workload v1beta2 spec.podSets[*].topologyRequest.podsetSliceRequiredTopologyConstraints " +
					"v1beta1 lossless",
			},
		},
		{
			name: "Cluster API", module: capi, version: "v1.14.2", crds: "core/config/crd/bases",
			webhooks: clusterAPIConverters,
			get:      []string{capi + "/api@v1.14.2", capi + "/core/webhooks/conversion@v1.14.2"},
			packages: []string{
				capi + "/api/core/...", capi + "/api/addons/...", capi + "/api/ipam/...", capi + "/api/runtime/v1...",
				capi + "/core/webhooks/conversion", "./webhooks",
			},
		},
	} {
		t.Run(api.name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			req := project.Request{Dir: standalone(t, api.webhooks), Patterns: api.packages}
			fixture.Go(t, req.Dir, append([]string{"get"}, api.get...)...)
			moduleDir := fixture.Go(t, req.Dir, "list", "-m", "-f", "{{.Dir}}", api.module)
			req.CRDs = filepath.Join(strings.TrimSpace(moduleDir), api.crds)
			compileConversions(t, req)

			before := processorTime(t)
			p, r := checkConversions(t, req)
			t.Logf("the check takes %s of processor time", (processorTime(t) - before).Round(time.Second))
			// The rest are about markers.
			r.Findings = slices.DeleteFunc(r.Findings, func(f report.Finding) bool { return f.Kind == "" })
			g.Expect(conversionEntries(r.Findings)).To(gomega.ContainElements(api.mustFind))
			for _, f := range r.Findings {
				t.Log(f.Label(), f.Message)
			}
			confirmConversions(t, p, r.Findings)

			errors := map[string]int{}
			for _, f := range r.Findings {
				if f.Severity == report.Error {
					errors[f.Property]++
				}
			}
			row := fmt.Sprintf("| %s %s | %d | %d | %d | %d | %d |", api.name, api.version, errors[converter.Converts],
				errors[converter.Admitted], errors[converter.Lossless], errors[converter.Edits], r.Summary().Warnings)
			t.Log(row)
			g.Expect(strings.Contains(docs, row)).To(gomega.BeTrue(), "docs/check.md lacks the row")
		})
	}
}

// compileConversions fills the build cache.
func compileConversions(t *testing.T, req project.Request) {
	t.Helper()
	g := gomega.NewWithT(t)
	projects, err := req.Load(t.Context())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	decoders, err := projects[0].Probe(t.Context())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	decoders.Close()
	conversions, err := projects[0].Conversions(t.Context())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	conversions.Close()
}

// processorTime counts this process and the children that have ended.
func processorTime(t *testing.T) (total time.Duration) {
	t.Helper()
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		gomega.NewWithT(t).Expect(syscall.Getrusage(who, &usage)).To(gomega.Succeed())
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
