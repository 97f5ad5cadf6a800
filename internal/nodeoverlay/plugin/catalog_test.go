package plugin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/overlay/catalog"
)

var (
	metricsFile = filepath.Join(root, "examples", "catalog-sources", "metrics.txt")
	ec2File     = filepath.Join(root, "examples", "catalog-sources", "instance-types.json")
)

const price = "karpenter_cloudprovider_instance_type_offering_price_estimate"

func catalogFrom(t *testing.T, stdin string, args ...string) (map[string]catalog.InstanceType, result) {
	g := NewWithT(t)
	r := run(t, stdin, append([]string{"catalog"}, args...)...)
	g.Expect(r.code).To(BeZero(), r.stderr)
	file, err := catalog.Read("stdout", strings.NewReader(r.stdout))
	g.Expect(err).NotTo(HaveOccurred())
	types := map[string]catalog.InstanceType{}
	for _, t := range file.InstanceTypes {
		types[t.Name] = t
	}
	return types, r
}

func TestCatalogFromEC2(t *testing.T) {
	g := NewWithT(t)
	types, r := catalogFrom(t, "", "--metrics", metricsFile, "--ec2", ec2File)
	gpu := types["g4dn.xlarge"]
	g.Expect(gpu.Capacity).To(Equal(map[string]string{"cpu": "4", "memory": "16384Mi", "nvidia.com/gpu": "1"}))
	for label, want := range map[string]string{
		"family": "g4dn", "category": "g", "generation": "4", "size": "xlarge", "cpu": "4", "memory": "16384", "cpu-manufacturer": "intel",
		"gpu-name": "t4", "gpu-manufacturer": "nvidia", "gpu-count": "1", "gpu-memory": "16384", "local-nvme": "125", "network-bandwidth": "5000",
	} {
		g.Expect(gpu.Labels).To(HaveKeyWithValue("karpenter.k8s.aws/instance-"+label, ConsistOf(want)))
	}
	g.Expect(types["m6g.large"].Labels[arch]).To(ConsistOf("arm64"))
	g.Expect(types["m5.large"].Offerings).To(ContainElement(catalog.Offering{Price: 0.0384, Available: false, Labels: catalog.Labels{
		capacityType: {"spot"}, "topology.kubernetes.io/zone": {"us-east-1b"}, "topology.kubernetes.io/region": {"us-east-1"},
	}}))

	g.Expect(types["m6g.large"].Offerings).To(BeEmpty())
	g.Expect(gpu.Offerings).To(ConsistOf(HaveField("Price", 0.526)))
	g.Expect(r.stderr).To(MatchRegexp(`no price for 1 instance type.*: m6g.large\n.*without a price.*: g4dn.xlarge\n`))
}

func TestCatalogFromNodes(t *testing.T) {
	g := NewWithT(t)
	for name, memory := range map[string]string{"one": "7900Mi", "two": "7800Mi"} {
		node := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
				"beta.kubernetes.io/instance-type": "m5.large", arch: "amd64", "karpenter.azure.com/sku-cpu": "2", "example.com/disk": "ssd",
				"topology.kubernetes.io/zone": "us-east-1a", "topology.kubernetes.io/region": "east",
				"kubernetes.io/hostname": name, "karpenter.sh/nodepool": "default", capacityType: "spot", "example.com/team": "red",
			}},
			Status: corev1.NodeStatus{Capacity: corev1.ResourceList{"memory": resource.MustParse(memory), "hugepages-1Gi": resource.MustParse("0")}},
		}
		g.Expect(cluster.Client.Create(t.Context(), node)).To(Succeed())
	}
	types, r := catalogFrom(t, "", "--metrics", metricsFile, "--cluster", "--label", "example.com/disk")
	g.Expect(types["m5.large"].Labels).To(Equal(catalog.Labels{instanceType: {"m5.large"}, arch: {"amd64"}, "karpenter.azure.com/sku-cpu": {"2"}, "example.com/disk": {"ssd"}}))
	g.Expect(types["m5.large"].Capacity).To(Equal(map[string]string{"memory": "7800Mi"}))
	g.Expect(types["m5.large"].Offerings).To(HaveEach(HaveField("Labels", HaveKeyWithValue("topology.kubernetes.io/region", ConsistOf("east")))))
	g.Expect(r.stderr).To(MatchRegexp(`no Node or listing describes 1 instance type.*: g4dn.xlarge`))

	saved := `{"apiVersion": "v1", "kind": "NodeList", "items": [{"metadata": {"labels": {"` + instanceType + `": "m5.large"}}, "status": {"capacity": {"cpu": "2"}}}]}`
	types, _ = catalogFrom(t, saved, "--metrics", metricsFile, "--nodes", "-")
	g.Expect(types["m5.large"].Capacity).To(Equal(map[string]string{"cpu": "2"}))
}

func TestScrapesAsPeopleSaveThem(t *testing.T) {
	g := NewWithT(t)
	data, err := os.ReadFile(metricsFile)
	g.Expect(err).NotTo(HaveOccurred())
	clean := string(data)
	_, want := catalogFrom(t, clean, "--metrics", "-")
	for _, scrape := range []string{
		"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.TrimSpace(clean),
		clean + clean,
		"HTTP/1.1 200 OK\n\n" + clean + "pod \"curl\" deleted\n",
		clean + price + `{capacity_type="spot",instance_type="m6g.large",zone="us-east-1b"} NaN 1700000000000` + "\n",
	} {
		g.Expect(run(t, scrape, "catalog", "--metrics", "-")).To(Equal(want))
	}
}

func TestBadCatalogSources(t *testing.T) {
	sample := price + `{capacity_type="spot",instance_type="a",zone="z"} `
	metrics, ec2, nodes := []string{"--metrics", "-"}, []string{"--metrics", metricsFile, "--ec2", "-"}, []string{"--metrics", metricsFile, "--nodes", "-"}
	for _, test := range []struct {
		args        []string
		stdin, want string
	}{
		{metrics, "go_goroutines 1\n", "<stdin> has no sample of " + price},
		{metrics, "# c\n" + sample + "0,1\n", `<stdin>:2: expected float as value, got "0,1"`},
		{metrics, sample + "1\n\n" + sample + "2\n", "<stdin>:3: a spot z costs 2 here and 1 on line 1"},
		{metrics, price + `{zone="z"} 1`, "<stdin>:1: the sample needs the labels instance_type and capacity_type"},
		{metrics, sample + "0\n", "the metrics have no price above 0"},
		{ec2, `["m5.large"]`, "<stdin> has no list of InstanceTypes"},
		{ec2, "InstanceTypes:\n- {InstanceType: a}\n- {InstanceType: b, VCpuInfo: {DefaultVCpus: two}}\n", "<stdin>:3:3: "},
		{nodes, "kind: Pod\n", "<stdin> has no Node with the label"},
		{nodes, "kind: Node\nstatus: {capacity: {cpu: \"2E6024865272343\"}}\n", "status.capacity[cpu]"},
	} {
		r := run(t, test.stdin, append([]string{"catalog"}, test.args...)...)
		g := NewWithT(t)
		g.Expect(r.stderr).To(ContainSubstring(test.want))
		g.Expect(r).To(Equal(result{code: 2, stderr: r.stderr}))
	}
}
