package plugin

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/overlay/catalog"
)

var metricsFile = filepath.Join(root, "examples", "catalog-sources", "metrics.txt")

const price = "karpenter_cloudprovider_instance_type_offering_price_estimate"

func catalogFrom(t *testing.T, stdin string, args ...string) (map[string]catalog.InstanceType, result) {
	g := gomega.NewWithT(t)
	r := run(t, stdin, append([]string{"catalog", "--no-price-overlays"}, args...)...)
	g.Expect(r.code).To(gomega.BeZero(), r.stderr)
	file, err := catalog.Read("stdout", strings.NewReader(r.stdout))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	types := map[string]catalog.InstanceType{}
	for _, t := range file.InstanceTypes {
		types[t.Name] = t
	}
	return types, r
}

func TestCatalogFromNodes(t *testing.T) {
	g := gomega.NewWithT(t)
	for name, memory := range map[string]string{"one": "7900Mi", "two": "7800Mi"} {
		node := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
				"beta.kubernetes.io/instance-type": "m5.large", arch: "amd64", "karpenter.azure.com/sku-cpu": "2",
				"example.com/disk":            "ssd",
				"topology.kubernetes.io/zone": "us-east-1a", "topology.kubernetes.io/region": "east",
				"kubernetes.io/hostname": name, "karpenter.sh/nodepool": "default", capacityType: "spot",
				"example.com/team": "red",
			}},
			Status: corev1.NodeStatus{Capacity: corev1.ResourceList{"memory": resource.MustParse(memory),
				"hugepages-1Gi": resource.MustParse("0")}},
		}
		g.Expect(cluster.Client.Create(t.Context(), node)).To(gomega.Succeed())
	}
	types, r := catalogFrom(t, "", "--metrics", metricsFile, "--cluster", "--label", "example.com/disk")
	labels := slices.Collect(maps.Keys(types["m5.large"].Labels))
	g.Expect(labels).To(gomega.ContainElements(instanceType, arch, "karpenter.azure.com/sku-cpu", "example.com/disk"))
	g.Expect(labels).NotTo(gomega.ContainElement(gomega.MatchRegexp("hostname|nodepool|capacity-type|team")))
	g.Expect(types["m5.large"].Capacity).To(gomega.Equal(map[string]string{"memory": "7800Mi"}))
	g.Expect(types["m5.large"].Offerings).To(gomega.HaveEach(gomega.HaveField("Labels",
		gomega.HaveKeyWithValue("topology.kubernetes.io/region", gomega.ConsistOf("east")))))
	g.Expect(r.stderr).To(gomega.MatchRegexp(`no Node or listing describes 2 instance types.*: g4dn.xlarge, m6g.large`))

	saved := `{"apiVersion": "v1", "kind": "NodeList", "items": [{"metadata": {"labels": {"` + instanceType +
		`": "m5.large"}}, "status": {"capacity": {"cpu": "2"}}}]}`
	types, _ = catalogFrom(t, saved, "--metrics", metricsFile, "--nodes", "-")
	g.Expect(types["m5.large"].Capacity).To(gomega.Equal(map[string]string{"cpu": "2"}))
}

func TestScrapesAsPeopleSaveThem(t *testing.T) {
	g := gomega.NewWithT(t)
	data, err := os.ReadFile(metricsFile)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	clean := string(data)
	_, want := catalogFrom(t, clean, "--metrics", "-")
	for _, scrape := range []string{
		"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.TrimSpace(clean),
		clean + clean,
		"HTTP/1.1 200 OK\n\n" + clean + "pod \"curl\" deleted\n",
		clean + price + `{capacity_type="spot",instance_type="m6g.large",zone="us-east-1b"} NaN 1700000000000` + "\n",
	} {
		g.Expect(run(t, scrape, "catalog", "--no-price-overlays", "--metrics", "-")).To(gomega.Equal(want))
	}
}

func TestBadCatalogSources(t *testing.T) {
	sample := price + `{capacity_type="spot",instance_type="a",zone="z"} `
	metrics := []string{"--metrics", "-"}
	ec2 := []string{"--metrics", metricsFile, "--ec2", "-"}
	nodes := []string{"--metrics", metricsFile, "--nodes", "-"}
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
		{ec2, "InstanceTypes:\n- {InstanceType: a}\n- {InstanceType: b, VCpuInfo: {DefaultVCpus: two}}\n",
			"<stdin>:3:3: "},
		{nodes, "kind: Pod\n", "<stdin> has no Node with the label"},
		{nodes, "kind: Node\nstatus: {capacity: {cpu: \"2E6024865272343\"}}\n", "status.capacity[cpu]"},
	} {
		r := run(t, test.stdin, append([]string{"catalog", "--no-price-overlays"}, test.args...)...)
		g := gomega.NewWithT(t)
		g.Expect(r.stderr).To(gomega.ContainSubstring(test.want))
		g.Expect(r).To(gomega.Equal(result{code: 2, stderr: r.stderr}))
	}
}
