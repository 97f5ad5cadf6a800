package plugin

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
)

func TestJSONContract(t *testing.T) {
	g := gomega.NewWithT(t)
	one := in(instanceType, "m5.large") + "," + in(capacityType, "spot") + "," +
		in("topology.kubernetes.io/zone", "us-east-1a")
	manifests := nodeOverlay("a", "requirements: ["+one+`], priceAdjustment: "-5%"`) +
		nodeOverlay("b", "requirements: ["+one+`], priceAdjustment: "-10%"`) +
		nodeOverlay("fuse", "requirements: ["+one+"], capacity: {smarter-devices/fuse: 1}")
	d, r := previewOf(t, manifests, "--catalog", exampleCatalog)
	g.Expect(r.code).To(gomega.Equal(1))
	g.Expect(d.Warnings).To(gomega.ContainElement(gomega.ContainSubstring(`assuming one named "default"`)))
	g.Expect(d.overlay("b").PriceChange).To(gomega.Equal(&preview.PriceChange{Amount: preview.Range{Min: -0.00336,
		Max: -0.00336}, Percent: &preview.Range{Min: -10, Max: -10}}))

	var raw struct{ Overlays, Offerings []json.RawMessage }
	g.Expect(json.Unmarshal([]byte(r.stdout), &raw)).To(gomega.Succeed())
	g.Expect(string(raw.Overlays[2])).To(
		gomega.MatchRegexp(`^{"name":"a","ready":false,"reason":"Conflict","message":"conflicts with b .*",` +
			`"conflictsWith":\["b"\],.*"matchedOfferings":1,`))
	g.Expect(raw.Offerings).To(gomega.HaveLen(4), "capacity touches every offering of the type")
	g.Expect(string(raw.Offerings[0])).NotTo(gomega.ContainSubstring("priceOverlay"))
	g.Expect(raw.Offerings[2]).To(
		gomega.MatchJSON(`{"nodePool": "default", "instanceType": "m5.large", "available": true,
		"labels": {"topology.kubernetes.io/zone": "us-east-1a", "karpenter.sh/capacity-type": "spot"},
		"basePrice": 0.0336, "price": 0.03024, "priceOverlay": "b",
		"capacity": {"smarter-devices/fuse": "1"}, "capacityOverlays": {"smarter-devices/fuse": "fuse"}}`))

	asYAML := run(t, manifests, "preview", "-f", "-", "--catalog", exampleCatalog, "-o", "yaml")
	g.Expect(yaml.YAMLToJSON([]byte(asYAML.stdout))).To(gomega.MatchJSON(r.stdout))
}

func TestWithoutACatalog(t *testing.T) {
	g := gomega.NewWithT(t)
	d, r := previewOf(t, nodeOverlay("a", "requirements: ["+in(arch, "amd64")+`], price: "1"`)+
		nodeOverlay("b", "requirements: ["+in(capacityType, "spot")+`], price: "2"`)+
		nodeOverlay("c", "requirements: ["+in(capacityType, "preemptible")+`], price: "3"`))
	g.Expect(r.code).To(gomega.Equal(1))
	g.Expect(d.overlay("a").ConflictsWith).To(gomega.ConsistOf("b"))
	g.Expect(d.overlay("c").Reason).To(gomega.Equal("RuntimeValidation"))
	g.Expect(r.stdout).To(gomega.ContainSubstring(`"offerings": []`))

	_, r = previewOf(t, nodeOverlay("c", "requirements: ["+in(capacityType, "preemptible")+`], price: "3"`),
		"--capacity-types", "preemptible")
	g.Expect(r.code).To(gomega.BeZero())
}

func TestCheapestKeepsToThePoolAndToWhatIsAvailable(t *testing.T) {
	g := gomega.NewWithT(t)
	d, _ := previewOf(t, nodePool("gpu", "", in(instanceType, "g4dn.xlarge"))+nodePool("other", "", "")+
		nodeOverlay("b", "requirements: ["+in("topology.kubernetes.io/zone",
			"us-east-1b")+`], price: "0.01"`), "--catalog", exampleCatalog, "--nodepool", "gpu")
	g.Expect(d.NodePools).To(gomega.HaveLen(1))
	list := func(top []preview.Cheap) (names []string) {
		for _, c := range top {
			names = append(names, fmt.Sprint(c.InstanceType, " ", preview.Describe(c.Labels), " ", c.Price))
		}
		return names
	}
	g.Expect(list(d.NodePools[0].Before)).To(
		gomega.HaveExactElements("g4dn.xlarge spot us-east-1a 0.1841", "g4dn.xlarge on-demand us-east-1a 0.526"))
	g.Expect(list(d.NodePools[0].After)).To(
		gomega.HaveExactElements("g4dn.xlarge on-demand us-east-1b 0.01", "g4dn.xlarge spot us-east-1a 0.1841"))
	g.Expect(d.Offerings).To(gomega.And(gomega.HaveLen(14), gomega.HaveEach(gomega.HaveField("NodePool", "gpu"))))
	g.Expect(d.overlay("b").MatchedOfferings).To(gomega.Equal(28), "status covers every pool")
}

func TestTheTableFitsAScreen(t *testing.T) {
	g := gomega.NewWithT(t)
	manifests := nodeOverlay("loser", `requirements: [], price: "1"`) +
		nodeOverlay("rival", `requirements: [], price: "2"`)
	for i := range 100 {
		manifests += nodeOverlay(fmt.Sprint("overlay-", i),
			fmt.Sprintf(`weight: %d, requirements: [], priceAdjustment: "+%d%%"`, i+1, i))
	}
	for i := range 15 {
		manifests += nodePool(fmt.Sprint("pool-", i), "", "")
	}
	table := run(t, manifests, "preview", "-f", "-", "--catalog", exampleCatalog).stdout
	g.Expect(strings.Count(table, "\n")).To(gomega.BeNumerically("<", 60))
	g.Expect(table).To(gomega.MatchRegexp(`\nloser +Conflict .* rival\n(?s:.*)\.\.\. and 77 more, 77 of them Ready`))
	wide := run(t, manifests, "preview", "-f", "-", "--catalog", exampleCatalog, "-o", "wide").stdout
	g.Expect(strings.Count(wide, "\noverlay-")).To(gomega.Equal(100))
}

func TestNamesStayText(t *testing.T) {
	g := gomega.NewWithT(t)
	const name = "=SUM(A1)\x1b[2J\u009b\n\u202e"
	quoted, _ := json.Marshal(name)
	catalog := write(t, t.TempDir(), "c.json",
		fmt.Sprintf(`{"instanceTypes": [{"name": %s, "offerings": [{"labels": {%q: "@a,\"b\""}, "price": 1}]}]}`,
			quoted, capacityType))
	manifests := nodeOverlay("a", `requirements: [], price: "2"`) + nodeOverlay(`"bad\e[2J"`, "requirements: []")
	for _, command := range [][]string{{"preview"}, {"explain", name}} {
		for _, format := range []string{"table", "wide", "json", "yaml"} {
			r := run(t, manifests, append(command, "-f", "-", "--catalog", catalog, "-o", format)...)
			g.Expect(r.stdout).To(gomega.ContainSubstring("SUM(A1)"), r.stderr)
			g.Expect(r.stdout + r.stderr).NotTo(gomega.MatchRegexp("[\x1b\u009b\u202e]"))
		}
	}
	d, _ := previewOf(t, manifests, "--catalog", catalog)
	g.Expect(d.Offerings[0].InstanceType).To(gomega.Equal(name))
	var fromYAML document
	g.Expect(yaml.Unmarshal([]byte(run(t, manifests, "preview", "-f", "-", "--catalog", catalog, "-o", "yaml").stdout),
		&fromYAML)).To(gomega.Succeed())
	g.Expect(fromYAML).To(gomega.Equal(d))
	rows, err := csv.NewReader(strings.NewReader(run(t, manifests, "preview", "-f", "-", "--catalog", catalog, "-o",
		"csv").stdout)).ReadAll()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(rows[1][:3]).To(gomega.HaveExactElements("default", `'=SUM(A1)\x1b[2J\u009b\n\u202e`, `'@a,"b"`))
}

// heapWatcher notes the live heap at every mebibyte that is written to it.
type heapWatcher struct {
	written int
	heaps   []int64
}

func (w *heapWatcher) Write(p []byte) (int, error) {
	if w.written += len(p); w.written>>20 >= len(w.heaps) {
		w.note()
	}
	return len(p), nil
}

func (w *heapWatcher) note() {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	w.heaps = append(w.heaps, int64(stats.HeapAlloc))
}

func TestOfferingsStream(t *testing.T) {
	var types []string
	for i := range 500 {
		types = append(types,
			fmt.Sprintf(`{"name": "a-type-with-a-rather-long-name-%d", "offerings": [{"price": 1}%s]}`, i,
				strings.Repeat(`, {"price": 1}`, 3)))
	}
	catalog := write(t, t.TempDir(), "c.json", `{"instanceTypes": [`+strings.Join(types, ",")+"]}")
	manifests := nodeOverlay("a", `requirements: [], price: "2", capacity: {example.com/x: 1}`)
	for i := range 50 {
		manifests += nodePool(fmt.Sprint("pool-", i), "", "")
	}
	run(t, manifests, "preview", "-f", "-") // compiles the CRDs, which are kept
	for _, format := range []string{"json", "csv"} {
		g := gomega.NewWithT(t)
		var out heapWatcher
		out.note()
		args := []string{"kubectl-overlay", "preview", "-f", "-", "--catalog", catalog, "-o", format}
		g.Expect(Run(t.Context(), args, genericiooptions.IOStreams{In: strings.NewReader(manifests), Out: &out,
			ErrOut: &strings.Builder{}})).To(gomega.BeZero())
		g.Expect(out.written).To(gomega.BeNumerically(">", 8<<20))
		g.Expect(out.heaps).To(gomega.HaveEach(gomega.BeNumerically("<", out.heaps[0]+4<<20)), format)
	}
}

func TestExplainArithmetic(t *testing.T) {
	for effect, want := range map[string]string{
		`price: "0.5"`:             "price sets it to 0.5",
		`priceAdjustment: "0.5"`:   "priceAdjustment sets it to 0.5",
		`priceAdjustment: "+25%"`:  "0.096 * (1 + 25/100) = 0.12",
		`priceAdjustment: "-0.09"`: "0.096 - 0.09 = 0.006",
		`priceAdjustment: "-1"`:    "0.096 - 1, which stops at 0",
	} {
		manifests := nodeOverlay("b", "requirements: [], "+effect) + nodeOverlay("a", `requirements: [], price: "9"`) +
			nodePool("p", "", "") + nodePool("q", "", "")
		r := run(t, manifests, "explain", "m5.large", "-f", "-", "--catalog", exampleCatalog)
		gomega.NewWithT(t).Expect(r.stdout).To(gomega.And(gomega.HavePrefix("m5.large in pools p, q\n"),
			gomega.ContainSubstring("winner    b: "+want+"\n    lost      a (9): refused for its conflict with b\n")))
	}
}

func TestCompletion(t *testing.T) {
	g := gomega.NewWithT(t)
	pools := write(t, t.TempDir(), "pools.yaml", nodePool("batch", "", ""))
	g.Expect(run(t, "", "__complete", "explain", "--catalog", exampleCatalog, "m5").stdout).To(
		gomega.HavePrefix("m5.large\nm5.xlarge\n:"))
	g.Expect(run(t, "", "__complete", "preview", "-f", pools, "--nodepool", "").stdout).To(
		gomega.HavePrefix("batch\n:"))
	g.Expect(run(t, "", "__complete", "preview", "-o", "").stdout).To(
		gomega.HavePrefix("table\nwide\njson\nyaml\ncsv\n"))
	g.Expect(run(t, "", "completion", "bash").stdout).To(
		gomega.ContainSubstring("complete -o default -F __start_kubectl-overlay kubectl-overlay"))
}
