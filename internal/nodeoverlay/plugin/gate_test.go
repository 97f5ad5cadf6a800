package plugin

import (
	"compress/gzip"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

func TestBefore(t *testing.T) {
	g := gomega.NewWithT(t)
	pool, m5 := nodePool("p", "", ""), "requirements: ["+in(instanceType, "m5.large")+"], "
	before := write(t, t.TempDir(), "a.yaml", pool+nodePool("old", "", "")+nodeOverlay("gone", m5+`price: "1"`))
	r := run(t, pool, "preview", "-f", "-", "--before", before, "--catalog", exampleCatalog, "--strict")
	g.Expect(r.code).To(gomega.BeZero(), r.stdout)
	g.Expect(r.stdout).To(gomega.MatchRegexp(`gone +deleted (?s:.*)\nold \(deleted\) (?s:.*)` +
		`Against the files before, this changes the price of 4 offerings`))

	// The pool's fleet strategy has been switched before, so this change is not warned of it.
	r = run(t, pool+nodeOverlay("gone", m5+`price: "2"`), "preview", "-f", "-", "--before", before, "--catalog",
		exampleCatalog, "--strict")
	g.Expect(r.code).To(gomega.BeZero(), r.stdout)
}

func TestExitCodesOfTheGate(t *testing.T) {
	const discount = `requirements: [], priceAdjustment: "-30%"`
	equal := nodePool("p", "", "") + nodeOverlay("a", discount) + nodeOverlay("b", discount)
	for flags, want := range map[string]int{
		"": 1, "--engine stock": 1, "--engine crdsmith": 0, "--engine crdsmith --strict": 1,
		"--engine crdsmith --strict --ignore-warnings fleet-strategy,hidden": 0,
		"--engine ours": 2, "--ignore-warnings hiden": 2, "--size cpu=lots": 2, "--size cpu=1e99999999": 2,
	} {
		r := run(t, equal,
			append([]string{"preview", "-f", "-", "--catalog", exampleCatalog}, strings.Fields(flags)...)...)
		gomega.NewWithT(t).Expect(r.code).To(gomega.Equal(want), "%s\n%s%s", flags, r.stdout, r.stderr)
	}
}

func TestFlattenSaysWhatItCannotKnow(t *testing.T) {
	g := gomega.NewWithT(t)
	catalog := write(t, t.TempDir(), "c.yaml",
		"instanceTypes: [{name: a, unknownLabels: [k], offerings: [{price: 1}]}]")
	r := run(t, nodeOverlay("a", "requirements: ["+in("k", "v")+`], price: "1"`), "flatten", "-f", "-", "--catalog",
		catalog)
	g.Expect(r).To(gomega.Equal(result{code: 2, stderr: r.stderr}))
	g.Expect(r.stderr).To(gomega.HaveSuffix("the catalog does not know k, on which a selects\n"))

	rivals := nodeOverlay("a", `requirements: [], price: "1"`) + nodeOverlay("b", `requirements: [], price: "2"`)
	r = run(t, rivals, "flatten", "-f", "-", "--catalog", catalog)
	g.Expect(r.code).To(gomega.Equal(1))
	g.Expect(r.stderr).To(gomega.MatchRegexp(`not ready: a: (?s:.*)left out.*: a\n`))
	g.Expect(r.stdout).To(gomega.ContainSubstring(`price: "2"`))
}

func TestStrictCountsTheWarningsOfFlatten(t *testing.T) {
	mixed := nodePool("p", "", "") + nodeOverlay("discount", `requirements: [], priceAdjustment: "-10%"`) +
		nodeOverlay("fee", `requirements: [], priceAdjustment: "+1", resolutionPolicy: Stack`)
	for ignored, want := range map[string]int{"fleet-strategy": 1, "fleet-strategy,fixed-price": 0} {
		r := run(t, mixed, "flatten", "-f", "-", "--catalog", exampleCatalog, "--strict", "--ignore-warnings", ignored)
		gomega.NewWithT(t).Expect(r.code).To(gomega.Equal(want), "%s\n%s", ignored, r.stderr)
	}
}

func gzipped(t *testing.T, path string) string {
	data, readErr := os.ReadFile(path)
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, err := w.Write(data)
	gomega.NewWithT(t).Expect(errors.Join(readErr, err, w.Close())).To(gomega.Succeed())
	return packed.String()
}

func TestGzippedSources(t *testing.T) {
	g := gomega.NewWithT(t)
	overlays := write(t, t.TempDir(), "a.yaml", nodeOverlay("a", `requirements: [], price: "1"`))
	g.Expect(run(t, gzipped(t, exampleCatalog), "preview", "-f", overlays, "--catalog", "-")).To(
		gomega.Equal(run(t, "", "preview", "-f", overlays, "--catalog", exampleCatalog)))
	g.Expect(run(t, gzipped(t, metricsFile), "catalog", "--no-price-overlays", "--metrics", "-")).To(
		gomega.Equal(run(t, "", "catalog", "--no-price-overlays", "--metrics", metricsFile)))
}

func TestAScrapeMustHoldBasePrices(t *testing.T) {
	g := gomega.NewWithT(t)
	args := []string{"catalog", "--metrics", metricsFile}
	refused := func(r result, cause string) {
		g.Expect(r).To(gomega.Equal(result{code: 2, stderr: r.stderr}))
		g.Expect(r.stderr).To(
			gomega.And(gomega.ContainSubstring(cause), gomega.ContainSubstring("--no-price-overlays")))
	}
	refused(run(t, "", args...), "apply twice")
	args = append(args, "--cluster")
	refused(run(t, "", append(args, "--as", "nobody")...), "forbidden")

	cluster.Put(t, nodeOverlay("fuse", "requirements: [], capacity: {example.com/x: 1}"))
	g.Expect(run(t, "", args...).code).To(gomega.BeZero())
	cluster.Put(t, nodeOverlay("half", `requirements: [], priceAdjustment: "-50%"`))
	refused(run(t, "", args...), "the cluster has 1 price overlay (half)")
	g.Expect(run(t, "", append(args, "--no-price-overlays")...).code).To(gomega.BeZero())
}
