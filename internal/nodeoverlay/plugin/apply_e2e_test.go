//go:build e2e

package plugin

import (
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
)

func TestE2EPreviewMergesAsKubectlApplyDoes(t *testing.T) {
	const price = `requirements: [], price: "1"`
	const patch = `{"spec": {"weight": 10, "capacity": {"example.com/patched": "1"}}}`
	cache := t.TempDir()
	for name, test := range map[string]struct{ verb, first, patch, second string }{
		"a patch stays":        {"apply", price, patch, price},
		"a dropped field goes": {"apply", price + ", weight: 3", "", price},
		"a price changes form": {"apply", price, patch, `requirements: [], priceAdjustment: "+1"`},
		"maps merge": {"apply", price + ", capacity: {example.com/old: 1}", patch,
			price + ", capacity: {example.com/new: 2}"},
		"a created field stays":  {"create", price + ", weight: 3", "", price},
		"null removes any field": {"apply", price, patch, price + ", weight: null"},
	} {
		t.Run(name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			kubectl := func(stdin string, args ...string) {
				args = append(args, "--kubeconfig", clustertest.Kubeconfig(t, cluster.Server), "--cache-dir", cache)
				cmd := exec.Command("kubectl", args...)
				cmd.Stdin = strings.NewReader(stdin)
				out, err := cmd.CombinedOutput()
				g.Expect(err).NotTo(gomega.HaveOccurred(), string(out))
			}
			stored := func() preview.Overlay {
				d, _ := previewJSON(t, "", "--cluster")
				return d.overlay("a")
			}
			kubectl(nodeOverlay("a", test.first), test.verb, "-f", "-", "--validate=false")
			defer kubectl("", "delete", "nodeoverlay", "a", "--wait=false")
			if test.patch != "" {
				kubectl("", "patch", "nodeoverlay", "a", "--type=merge", "-p", test.patch)
			}
			before := stored()
			d, _ := previewOf(t, nodeOverlay("a", test.second), "--cluster")
			kubectl(nodeOverlay("a", test.second), "apply", "-f", "-", "--validate=false")
			after := stored()

			g.Expect(d.overlay("a").Weight).To(gomega.Equal(after.Weight))
			g.Expect(d.overlay("a").Sets).To(gomega.Equal(after.Sets))
			g.Expect(d.overlay("a").Change == preview.Unchanged).To(gomega.Equal(reflect.DeepEqual(before, after)))
		})
	}
}
