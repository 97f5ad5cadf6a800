package preview

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/catalogindex"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/input"
	"github.com/crdsmith/crdsmith/internal/testing/scenario"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

const (
	instanceType = karpenterrules.InstanceTypeLabel
	capacityType = karpenterrules.CapacityTypeLabel
	arch         = karpenterrules.ArchLabel
	family       = karpenterrules.AWSInstance + "family"
)

var (
	in   = scenario.InYAML
	pool = scenario.PoolYAML
)

// overlayOf is a NodeOverlay with the given requirements, and then the rest of its spec.
func overlayOf(name, requirements, rest string) string {
	return scenario.OverlayYAML(name, "requirements: ["+requirements+"], "+rest)
}

// machine is a catalog's entry. It costs the price on demand, and 40% of it as spot, in the zone z1.
func machine(name string, price float64, labels, capacity string) string {
	const offering = "{labels: {" + capacityType + ": %s, topology.kubernetes.io/zone: z1}, price: %.6g, available: %t}"
	return fmt.Sprintf("- {name: %s, labels: {%s: %s, %s}, capacity: {%s}, offerings: [%s, %s]}\n",
		name, instanceType, name, labels, capacity,
		fmt.Sprintf(offering, "on-demand", price, price > 0), fmt.Sprintf(offering, "spot", price*0.4, price > 0))
}

var (
	// anywhere is a catalog of no known provider.
	anywhere = machine("small", 0.1, arch+": amd64", "cpu: 2, memory: 4Gi") +
		machine("large", 0.4, arch+": arm64", "cpu: 8, memory: 32Gi") +
		machine("gpu1", 1, arch+": amd64", "cpu: 8, memory: 32Gi, nvidia.com/gpu: 1") +
		machine("gpu8", 8, arch+": amd64", "cpu: 64, memory: 256Gi, nvidia.com/gpu: 8")
	// onAWS has a type in preview, without a price.
	onAWS = machine("m5.large", 0.1, arch+": amd64, "+family+": m5", "") +
		machine("g7.xlarge", 0, arch+": amd64, "+family+": g7", "")
)

func reportOf(t *testing.T, entries, manifests string, opts Options) *Report {
	t.Helper()
	g := gomega.NewWithT(t)
	loaded, err := input.Load(t.Context(),
		input.Options{Paths: []string{manifest.Stdin}, Stdin: strings.NewReader(manifests)})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	file, err := catalog.Read("catalog", strings.NewReader("instanceTypes:\n"+entries))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	opts.Rules = karpenterrules.Default()
	opts.Catalog = catalogindex.New(file)
	r, err := New(loaded, opts)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	return r
}

func (r *Report) overlay(name string) Overlay {
	for _, o := range r.Overlays {
		if o.Name == name {
			return o
		}
	}
	return Overlay{}
}

func describeCheap(top []Cheap) (lines []string) {
	for _, c := range top {
		lines = append(lines, fmt.Sprint(c.InstanceType, " ", capacityTypeOf(c.Labels), " ", c.Price))
	}
	return lines
}
