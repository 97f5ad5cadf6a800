package validation_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/crdtest"
)

// awsGroup lets the patched CRDs stand beside the plain ones, on the shared server.
const awsGroup = "aws.example.com"

// writeAWSCRDs applies the patches of deploy/aws as kustomize does, and returns the folder of the results.
func writeAWSCRDs(t *testing.T) string {
	g := gomega.NewWithT(t)
	readJSON := func(path ...string) []byte {
		text, err := os.ReadFile(filepath.Join(path...))
		g.Expect(err).NotTo(gomega.HaveOccurred())
		data, err := yaml.YAMLToJSON(text)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		return data
	}
	var kustomization struct {
		Patches []struct {
			Path   string
			Target struct{ Name string }
		}
	}
	g.Expect(yaml.Unmarshal(readJSON("../deploy/aws/kustomization.yaml"), &kustomization)).To(gomega.Succeed())

	dir := t.TempDir()
	for _, entry := range kustomization.Patches {
		patch, err := jsonpatch.DecodePatch(readJSON("../deploy/aws", entry.Path))
		g.Expect(err).NotTo(gomega.HaveOccurred())
		plural, group, _ := strings.Cut(entry.Target.Name, ".")
		patched, err := patch.Apply(readJSON("../crds", group+"_"+plural+".yaml"))
		g.Expect(err).NotTo(gomega.HaveOccurred())
		regroup := strings.NewReplacer(`"`+group+`"`, `"`+awsGroup+`"`, entry.Target.Name, plural+"."+awsGroup)
		file := filepath.Join(dir, plural+".json")
		g.Expect(os.WriteFile(file, []byte(regroup.Replace(string(patched))), 0o600)).To(gomega.Succeed())
	}
	return dir
}

func TestAWSKeepsItsLabelRules(t *testing.T) {
	g, config := gomega.NewWithT(t), crdtest.Shared(t).Config
	options := envtest.CRDInstallOptions{Paths: []string{writeAWSCRDs(t)}, MaxTime: time.Minute}
	g.Expect(envtest.InstallCRDs(config, options)).To(gomega.HaveLen(3))
	t.Cleanup(func() { g.Expect(envtest.UninstallCRDs(config, options)).To(gomega.Succeed()) })
	c, err := client.New(config, client.Options{DryRun: new(true)})
	g.Expect(err).NotTo(gomega.HaveOccurred())

	const (
		class    = "nodeClassRef: " + seedClass
		requires = "requirements: [{key: KEY, operator: Exists}]"
	)
	for _, place := range []struct{ version, kind, spec string }{
		{"v1", "NodeClaim", class + ", " + requires},
		{"v1", "NodePool", "template: {spec: {" + class + ", " + requires + "}}"},
		{"v1", "NodePool", "template: {metadata: {labels: {KEY: a}}, spec: {" + class + ", requirements: []}}"},
		{"v1alpha1", "NodeOverlay", requires},
	} {
		for key, admitted := range map[string]bool{
			"karpenter.k8s.aws/instance-family":   true,
			"example.com/karpenter.k8s.aws":       true,
			"karpenter.k8s.aws/instance-tenancy":  place.kind != "NodeOverlay",
			"karpenter.k8s.aws/instance-famly":    false,
			"a.karpenter.k8s.aws/instance-family": false,
			"karpenter.k8s.aws":                   false,
		} {
			object := &unstructured.Unstructured{}
			manifest := "{apiVersion: " + awsGroup + "/" + place.version + ", kind: " + place.kind +
				", metadata: {name: a}, spec: {" + strings.ReplaceAll(place.spec, "KEY", key) + "}}"
			g.Expect(yaml.Unmarshal([]byte(manifest), object)).To(gomega.Succeed())
			want := gomega.Succeed()
			if !admitted {
				want = gomega.MatchError(gomega.ContainSubstring("karpenter.k8s.aws is restricted"))
			}
			g.Expect(c.Create(t.Context(), object)).To(want, manifest)
		}
	}
}
