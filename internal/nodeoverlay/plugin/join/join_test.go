package join

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

const (
	zone   = karpenterrules.ZoneLabel
	zoneID = karpenterrules.AWSZoneIDLabel
	arch   = karpenterrules.ArchLabel
)

// scrape writes the metrics of offerings, each given as "type capacity-type zone price available".
func scrape(offerings ...string) []byte {
	var out []byte
	for _, offering := range offerings {
		f := strings.Fields(offering)
		labels := fmt.Sprintf("{instance_type=%q,capacity_type=%q,zone=%q}", f[0], f[1], f[2])
		out = fmt.Appendf(out, "%s%s %s\n%s%s %s\n", priceMetric, labels, f[3], availableMetric, labels, f[4])
	}
	return out
}

// In inEC2 the cluster has no subnet in zone f, and AWS no price for m6g.large.
var inEC2 = scrape(
	"g4dn.xlarge on-demand us-east-1a 0.5 1", "g4dn.xlarge on-demand us-east-1f 0.5 0",
	"g4dn.xlarge reserved us-east-1a 0 0",
	"m6g.large on-demand us-east-1a 0 0", "m6g.large on-demand us-east-1f 0 0",
	"t4g.nano spot us-east-1a 0.001 1")

func listing(t testing.TB) []byte {
	data, err := os.ReadFile("../../../../examples/catalog-sources/instance-types.json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func nodeWith(t *testing.T, labels string) []manifest.Object {
	objects, err := manifest.Parse("nodes", []byte("kind: Node\nmetadata: {labels: {"+labels+"}}"))
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return objects
}

func entries(t *testing.T, b *Builder, errs ...error) (map[string]catalog.InstanceType, []string) {
	file, warnings, err := b.Catalog()
	gomega.NewWithT(t).Expect(errors.Join(append(errs, err)...)).To(gomega.Succeed())
	byName := map[string]catalog.InstanceType{}
	for _, entry := range file.InstanceTypes {
		byName[entry.Name] = entry
	}
	return byName, warnings
}

func TestOnAWS(t *testing.T) {
	g, b := gomega.NewWithT(t), New()
	types, warnings := entries(t, b, b.AddMetrics("m", inEC2), b.AddEC2("e", listing(t)))
	gpu := types["g4dn.xlarge"]
	g.Expect(gpu.Capacity).To(gomega.Equal(map[string]string{"cpu": "4", "memory": "16384Mi", "nvidia.com/gpu": "1"}))
	for label, want := range map[string]string{
		"family": "g4dn", "category": "g", "generation": "4", "size": "xlarge", "cpu": "4", "memory": "16384",
		"cpu-manufacturer": "intel", "gpu-name": "t4", "gpu-manufacturer": "nvidia", "gpu-count": "1",
		"gpu-memory": "16384", "local-nvme": "125",
	} {
		g.Expect(gpu.Labels).To(gomega.HaveKeyWithValue(aws+label, gomega.ConsistOf(want)))
	}
	g.Expect(gpu.Labels[zone]).To(gomega.ConsistOf("us-east-1a"))
	g.Expect(gpu.UnknownLabels).To(gomega.ConsistOf(aws+"network-bandwidth", zoneID))
	g.Expect(gpu.Offerings).To(gomega.HaveLen(2))

	g.Expect(types["m6g.large"].Offerings).To(gomega.ConsistOf(
		gomega.And(gomega.HaveField("Price", 0.0), gomega.HaveField("Available", false))))
	g.Expect(types["m6g.large"].UnknownLabels).To(gomega.ContainElement(zone))
	g.Expect(types["t4g.nano"].UnknownLabels).To(gomega.ContainElements(arch, aws+"cpu", aws+"gpu-name"))
	g.Expect(types["t4g.nano"].UnknownLabels).NotTo(gomega.ContainElement(aws + "family"))
	g.Expect(warnings).To(gomega.HaveExactElements(
		"no price for 2 instance types: m5.large, m6g.large", gomega.HaveSuffix("marked as unknown: t4g.nano")))
}

func TestANodeSettlesWhatTheListingCannot(t *testing.T) {
	g, b := gomega.NewWithT(t), New()
	node := nodeWith(t, fmt.Sprintf(`%s: g4dn.xlarge, %s: us-east-1a, %s: use1-az1, %snetwork-bandwidth: "5000"`,
		karpenterrules.InstanceTypeLabel, zone, zoneID, aws))
	types, _ := entries(t, b, b.AddMetrics("m", inEC2), b.AddEC2("e", listing(t)), b.AddNodes("n", node, nil))
	g.Expect(types["g4dn.xlarge"].UnknownLabels).To(gomega.BeEmpty())
	g.Expect(types["g4dn.xlarge"].Labels[zoneID]).To(gomega.ConsistOf("use1-az1"))
}

func TestElsewhere(t *testing.T) {
	g, b := gomega.NewWithT(t), New()
	const sku = "karpenter.azure.com/sku-cpu"
	node := nodeWith(t, fmt.Sprintf(`%s: running, %s: amd64, %s: "2"`, karpenterrules.InstanceTypeLabel, arch, sku))
	metrics := scrape("running spot z 1 1", "running on-demand z 0 0", "idle spot z 1 1")
	types, _ := entries(t, b, b.AddMetrics("m", metrics), b.AddNodes("n", node, nil))
	g.Expect(types["running"].Offerings).To(gomega.HaveLen(1))
	g.Expect(types["running"].UnknownLabels).To(gomega.ConsistOf(karpenterrules.OSLabel, karpenterrules.RegionLabel))
	g.Expect(types["idle"].UnknownLabels).To(gomega.ContainElements(arch, sku))
}

// expectACatalogOrAnError wants an error that names the source, or a catalog that can be written.
func expectACatalogOrAnError(t *testing.T, b *Builder, sourceErr error) {
	g := gomega.NewWithT(t)
	if sourceErr != nil {
		g.Expect(sourceErr.Error()).To(gomega.HavePrefix("source"))
		return
	}
	file, _, err := b.Catalog()
	if err != nil {
		g.Expect(err).To(gomega.MatchError("the metrics have no price above 0"))
		return
	}
	g.Expect(file.Write(&bytes.Buffer{})).To(gomega.Succeed())
}

func FuzzMetrics(f *testing.F) {
	for _, seed := range [][]byte{
		inEC2, scrape("a spot z NaN 1"), scrape("a spot z +Inf 1", "a spot z -1 1"),
		scrape("a spot z 1 1", "a spot z 2 1"),
		[]byte(priceMetric + "{"), []byte(priceMetric + " 1"),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		b := New()
		expectACatalogOrAnError(t, b, b.AddMetrics("source", data))
	})
}

func FuzzEC2(f *testing.F) {
	f.Add(listing(f))
	for _, seed := range []string{"", "InstanceTypes: [1]",
		"InstanceTypes: [{InstanceType: ., GpuInfo: {Gpus: [null]}}]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		b := New()
		expectACatalogOrAnError(t, b, errors.Join(b.AddMetrics("metrics", inEC2), b.AddEC2("source", data)))
	})
}
