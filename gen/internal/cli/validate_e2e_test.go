//go:build e2e

package cli

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/manifest"
)

// On Gateway API's own examples, valid and invalid, validate gives the verdict of the real server.
func TestE2EValidateOnGatewayAPI(t *testing.T) {
	g := gomega.NewWithT(t)
	var module struct{ Dir string }
	downloaded := fixture.Go(t, t.TempDir(), "mod", "download", "-json", "sigs.k8s.io/gateway-api@v1.6.3")
	g.Expect(json.Unmarshal([]byte(downloaded), &module)).To(gomega.Succeed())
	crds := filepath.Join(module.Dir, "config/crd/standard")

	server, err := crdtest.Start()
	g.Expect(err).To(gomega.Succeed())
	t.Cleanup(func() { g.Expect(server.Stop()).To(gomega.Succeed()) })
	version, err := discovery.NewDiscoveryClientForConfigOrDie(server.Config).ServerVersion()
	g.Expect(err).To(gomega.Succeed())
	set, err := crdfile.Read(crds)
	g.Expect(err).To(gomega.Succeed())
	installed := map[string]bool{}
	for i, crd := range set.CRDs {
		_, err := envtest.InstallCRDs(server.Config, envtest.CRDInstallOptions{CRDs: set.CRDs[i : i+1]})
		installed[crd.Spec.Names.Kind] = err == nil
		if err != nil {
			t.Logf("%s does not install on %s: %.200s", crd.Name, version, err)
		}
	}
	c, err := client.New(server.Config, client.Options{FieldValidation: "Strict", DryRun: new(true)})
	g.Expect(err).To(gomega.Succeed())

	folders := []string{
		filepath.Join(module.Dir, "examples/standard"), filepath.Join(module.Dir, "hack/invalid-examples/standard"),
	}
	_, out := runValidate(t, "-R", "-f", folders[0], "-f", folders[1], "--crds", crds, "-o", "json",
		"--kubernetes-version", version.GitVersion)
	var result struct {
		Objects []struct {
			Position string
			Admitted bool
		}
	}
	g.Expect(json.Unmarshal([]byte(out), &result)).To(gomega.Succeed(), out)
	ours := map[string]bool{}
	for _, o := range result.Objects {
		ours[o.Position] = o.Admitted
	}

	files, err := manifest.Search{Recursive: true}.Files(folders)
	g.Expect(err).To(gomega.Succeed())
	verdicts := map[bool]int{}
	for _, file := range files {
		objects, err := manifest.ReadFile(file)
		g.Expect(err).To(gomega.Succeed())
		for _, o := range objects {
			if !installed[o.Kind()] {
				continue
			}
			object := &unstructured.Unstructured{Object: o.Content}
			object.SetNamespace("default")
			err := c.Create(t.Context(), object)
			if !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
				g.Expect(err).To(gomega.Succeed(), file)
			}
			g.Expect(ours).To(gomega.HaveKeyWithValue(o.Pos("").String(), err == nil), "the server says: %v", err)
			verdicts[err == nil]++
		}
	}
	g.Expect(verdicts).To(gomega.HaveLen(2))
	t.Logf("agreed with %s on %d admitted and %d refused objects", version, verdicts[true], verdicts[false])
}
