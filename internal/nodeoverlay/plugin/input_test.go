package plugin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/crdsmith/crdsmith/internal/manifest"
)

func TestInputAsPeopleSaveIt(t *testing.T) {
	clean := nodeOverlay("a", `requirements: [], priceAdjustment: "-10%"`) +
		nodeOverlay("b", "requirements: [], capacity: {example.com/x: 1}")
	const (
		head = `{"apiVersion": "karpenter.sh/v1alpha1", "kind": "NodeOverlay", `
		a    = head + `"metadata": {"name": "a"}, "spec": {"requirements": [], "priceAdjustment": "-10%"}}`
		b    = head + `"spec": {"requirements": [], "capacity": {"example.com/x": "1"}},
	"metadata": {"name": "b", "uid": "1", "resourceVersion": "7", "generation": 2,
	"creationTimestamp": "2026-01-01T00:00:00Z"}, "status": {"conditions": []}}`
	)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	want := run(t, clean, "preview", "-f", "-", "--catalog", exampleCatalog, "-o", "csv")
	gomega.NewWithT(t).Expect(strings.Count(want.stdout, "\n")).To(gomega.Equal(29))

	for name, content := range map[string]string{
		"CRLF":                 strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark":      "\uFEFF" + clean,
		"UTF-16":               utf16,
		"comments and empties": "# top\n---\n---\n# none\n" + strings.ReplaceAll(clean, "---", "--- # next") + "---\n",
		"no last line break":   strings.TrimSpace(clean),
		"JSON stream":          a + "\n" + b,
		"JSON and YAML":        a + "\n" + nodeOverlay("b", "requirements: [], capacity: {example.com/x: 1}"),
		"JSON List":            "\uFEFF" + `{"apiVersion": "v1", "kind": "List", "items": [` + a + "," + b + "]}",
		"YAML List": "apiVersion: v1\nkind: List\nitems:\n- " + a + "\n- " +
			strings.ReplaceAll(b, "\n\t", " ") + "\n",
		"typed list": `{"apiVersion": "karpenter.sh/v1alpha1", "kind": "NodeOverlayList", "items": [` + a +
			"," + b + "]}",
	} {
		t.Run(name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			path := write(t, t.TempDir(), "in.yaml", content)
			g.Expect(run(t, "", "preview", "-f", path, "--catalog", exampleCatalog, "-o", "csv")).To(gomega.Equal(want))

			ours, err := manifest.ReadFile(path)
			g.Expect(err).NotTo(gomega.HaveOccurred())
			kubectls, err := resource.NewLocalBuilder().Unstructured().FilenameParam(false,
				&resource.FilenameOptions{Filenames: []string{path}}).Flatten().Do().Infos()
			g.Expect(err).NotTo(gomega.HaveOccurred())
			g.Expect(kubectls).To(gomega.HaveLen(len(ours)))
			for i, info := range kubectls {
				g.Expect(info.Object).To(gomega.HaveField("Object", ours[i].Content))
			}
		})
	}
}

func TestLoneCarriageReturnsLoseNothing(t *testing.T) {
	d, _ := previewOf(t,
		strings.ReplaceAll(nodeOverlay("a", "requirements: []")+nodeOverlay("b", "requirements: []"), "\n", "\r"))
	gomega.NewWithT(t).Expect(d.Overlays).To(gomega.HaveLen(2))
}

func TestFolders(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := t.TempDir()
	first := write(t, dir, "a.yml", nodeOverlay("a", `requirements: [], price: "1"`))
	write(t, dir, "sub/b.yaml", nodeOverlay("b", `requirements: [], price: "1"`))
	write(t, dir, "kustomization.yaml", "resources: [a.yml]\n")
	write(t, dir, "patch.json", `[{"op": "add"}]`)
	write(t, dir, "notes.txt", "not: yaml: at all")
	write(t, dir, "others.yaml",
		"apiVersion: v1\nkind: ConfigMap\n---\napiVersion: hypershift.openshift.io/v1beta1\nkind: NodePool\n"+
			"---\napiVersion: karpenter.sh/v1\nkind: NodeClaim\n")

	d, r := previewJSON(t, "", "-f", dir, "-f", first)
	g.Expect(r.code).To(gomega.BeZero(), r.stderr)
	g.Expect(d.Overlays).To(gomega.HaveLen(1))
	d, _ = previewJSON(t, "", "-R", "-f", dir)
	g.Expect(d.Overlays).To(gomega.HaveLen(2))
	d, _ = previewJSON(t, "", "-f", filepath.Join(dir, "*", "*.yaml"))
	g.Expect(d.Overlays).To(gomega.ConsistOf(gomega.HaveField("Name", "b")))
}

func TestFaultsHaveFileLineAndCause(t *testing.T) {
	good := nodeOverlay("good", `requirements: [], price: "1"`)
	spec := func(fields string) string { return nodeOverlay("a", "requirements: [], "+fields) }
	for _, test := range [][2]string{
		{
			spec(`priceAdjustmnet: "-1"`),
			`10:26: NodeOverlay "a": unknown field "spec.priceAdjustmnet"; did you mean "priceAdjustment"?`,
		},
		{
			nodeOverlay("a", "requirements: [{key: k, operator: Exists, vaules: []}]"),
			`10:50: NodeOverlay "a": unknown field "spec.requirements[0].vaules"; did you mean "values"?`,
		},
		{
			spec("priceAdjustment: -10"),
			`10:26: NodeOverlay "a": spec.priceAdjustment: -10 is not a string without quotes; write "-10"`,
		},
		{spec("priceAdjustment: +0.50"), `write "+0.50"`},
		{spec(`capacity: {example.com/x: "2E6024865272343"}`), `10:37: NodeOverlay "a": spec.capacity`},
		{spec(`price: "1", priceAdjustment: "+1"`), `10:1: NodeOverlay "a": spec`},
		{good, `9:12: duplicate name: NodeOverlay "good" is already defined at <stdin>:4:12`},
		{
			strings.Replace(spec(""), "v1alpha1", "v1", 1),
			`7:1: NodeOverlay "a": apiVersion is "karpenter.sh/v1"; it must be karpenter.sh/v1alpha1`,
		},
		{
			strings.Replace(spec(""), "NodeOverlay", "Nodeoverly", 1),
			`8:1: karpenter.sh has no kind "Nodeoverly"; did you mean "NodeOverlay"?`,
		},
		{
			nodePool("p", "", "") + "  disruption: {consolidateAfter: 1hr}\n",
			`14:16: NodePool "p": spec.disruption.consolidateAfter: Invalid value: "1hr"`,
		},
	} {
		bad, want := test[0], test[1]
		t.Run(want, func(t *testing.T) {
			g := gomega.NewWithT(t)
			d, r := previewOf(t, good+bad)
			g.Expect(r.code).To(gomega.Equal(1))
			g.Expect(r.stderr).To(gomega.And(gomega.HavePrefix("<stdin>:"), gomega.ContainSubstring(want)))
			g.Expect(d.Errors).To(gomega.ContainElement(gomega.ContainSubstring(want)))
			g.Expect(d.overlay("good").Ready).To(gomega.BeTrue())
		})
	}
}

func TestAnUnquotedFractionGetsOneError(t *testing.T) {
	d, _ := previewOf(t, nodeOverlay("a", "requirements: [], capacity: {example.com/x: 0.5}"))
	gomega.NewWithT(t).Expect(d.Errors).To(gomega.ConsistOf(
		gomega.HaveSuffix(`spec.capacity.example.com/x: 0.5 is neither an integer nor a string; write "0.5"`)))
}

func TestCouldNotRun(t *testing.T) {
	dir := t.TempDir()
	big := write(t, dir, "big.yaml", "")
	gomega.NewWithT(t).Expect(os.Truncate(big, manifest.MaxSize+1)).To(gomega.Succeed())
	broken := write(t, dir, "broken.yaml", nodeOverlay("a", "requirements: [], wieght: 1")+"---\nkind: A\n\tspec: 1\n")
	pools := write(t, dir, "pools.yaml", nodePool("batch", "", ""))
	bare := write(t, dir, "bare.json",
		`[{"apiVersion": "karpenter.sh/v1alpha1", "kind": "NodeOverlay", "metadata": {"name": "a"}}]`)
	for want, args := range map[string][]string{
		`bare.json:1: kubectl does not read a bare list`:               {"preview", "-f", bare},
		`big.yaml: input is too large: the limit is 32 MiB`:            {"preview", "-f", big},
		`(?s)broken.yaml:5:26: .*wieght.*broken.yaml:\d: invalid YAML`: {"preview", "-f", broken},
		`the path "missing" does not exist`:                            {"preview", "-f", "missing"},
		`holds no file that ends in .json, .yaml, .yml`:                {"preview", "-f", t.TempDir()},
		`nothing to read`:                                         {"preview"},
		`unknown output format "xml"`:                             {"preview", "-f", pools, "-o", "xml"},
		`--cluster takes no value`:                                {"preview", "--cluster", "prod"},
		`"prod".*--cluster takes no value`:                        {"preview", "--cluster=prod"},
		`flatten needs a catalog`:                                 {"flatten", "-f", pools},
		`--before needs the files`:                                {"preview", "--cluster", "--before", pools},
		`no NodePool "btach" among batch; did you mean "batch"`:   {"preview", "-f", pools, "--nodepool", "btach"},
		`pools.yaml:2:1: unknown field "apiVersion" in a catalog`: {"preview", "-f", pools, "--catalog", pools},
		`explain needs a catalog`:                                 {"explain", "m5.large", "-f", pools},
		`no instance type "m5.lareg".*did you mean "m5.large"`: {"explain", "m5.lareg", "-f", pools, "--catalog",
			exampleCatalog},
		`catalog needs --metrics`: {"catalog"},
	} {
		r := run(t, "", args...)
		g := gomega.NewWithT(t)
		g.Expect(r.stderr).To(gomega.MatchRegexp(want))
		g.Expect(r).To(gomega.Equal(result{code: 2, stderr: r.stderr}))
	}
}

func TestAMissingSeparatorIsReported(t *testing.T) {
	d, _ := previewOf(t,
		nodeOverlay("a", "requirements: []")+strings.TrimPrefix(nodeOverlay("b", "requirements: []"), "---\n"))
	gomega.NewWithT(t).Expect(d.Warnings).To(
		gomega.ContainElement(gomega.HavePrefix(`<stdin>:9:1: "spec" repeats the key on line 5`)))
}
