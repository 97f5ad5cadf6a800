package plugin

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/crdsmith/crdsmith/crds"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
	"github.com/crdsmith/crdsmith/internal/testing/scenario"
)

// cluster has CRDs that admit anything, so that it can hold what ours would refuse.
var cluster clustertest.Cluster

var root, _ = filepath.Abs("../../..")

var exampleCatalog = filepath.Join(root, "examples", "catalog.yaml")

func TestMain(m *testing.M) {
	cluster.Main(m, clustertest.Loose(crds.NodeOverlay), clustertest.Loose(crds.NodePool))
}

type result struct {
	code           int
	stdout, stderr string
}

// run runs the plugin. With --cluster, that is the test's own.
func run(t *testing.T, stdin string, args ...string) result {
	t.Helper()
	t.Setenv("KUBECONFIG", clustertest.Kubeconfig(t, cluster.Server))
	var stdout, stderr strings.Builder
	streams := genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &stdout, ErrOut: &stderr}
	code := Run(t.Context(), append([]string{"kubectl-overlay"}, args...), streams)
	return result{code, stdout.String(), stderr.String()}
}

// document is the JSON of a preview.
type document struct {
	Overlays  []preview.Overlay
	NodePools []preview.Pool
	Offerings []struct {
		NodePool, InstanceType string
		Labels                 map[string]string
		BasePrice              float64
		preview.Outcome
		Current *preview.Outcome
	}
	Changes          *preview.Changes
	Warnings, Errors []string
}

func (d document) overlay(name string) preview.Overlay {
	for _, o := range d.Overlays {
		if o.Name == name {
			return o
		}
	}
	return preview.Overlay{Verdict: preview.Verdict{Message: "not listed"}}
}

// previewOf previews manifests on standard input.
func previewOf(t *testing.T, manifests string, args ...string) (document, result) {
	t.Helper()
	return previewJSON(t, manifests, append([]string{"-f", "-"}, args...)...)
}

func previewJSON(t *testing.T, stdin string, args ...string) (d document, r result) {
	t.Helper()
	r = run(t, stdin, append([]string{"preview", "-o", "json"}, args...)...)
	gomega.NewWithT(t).Expect(json.Unmarshal([]byte(r.stdout), &d)).To(gomega.Succeed(), r.stderr)
	return d, r
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	g := gomega.NewWithT(t)
	g.Expect(os.MkdirAll(filepath.Dir(path), 0o750)).To(gomega.Succeed())
	g.Expect(os.WriteFile(path, []byte(content), 0o600)).To(gomega.Succeed())
	return path
}

var (
	nodeOverlay = scenario.OverlayYAML
	nodePool    = scenario.PoolYAML
	in          = scenario.InYAML
)

const (
	instanceType = "node.kubernetes.io/instance-type"
	capacityType = "karpenter.sh/capacity-type"
	arch         = "kubernetes.io/arch"
)
