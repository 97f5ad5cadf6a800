//go:build e2e

package cli

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
)

func TestE2EHelmUpgradesAndKeepsTheCRDs(t *testing.T) {
	g := gomega.NewWithT(t)
	const awkward = "// Such as {{ .Name }}, {{{x}}} or {{- fail \"y\" -}}, but not <no value>.\n//\n" +
		"// release-namespace/ is text too.\n// +kubebuilder:default=\"{{ .Name }}\"\nText string ´json:\"text\"´\n"
	dir := repository(t, fixture.Widget(awkward, ""), ".")
	fixture.Write(t, dir, "chart/Chart.yaml", "apiVersion: v2\nname: op\nversion: 1.0.0\n")
	fixture.Write(t, dir, config.FileName, `packages: [./api/...]
check: "off"
output: {helm: chart/templates/crds, clients: false, tests: false}
patches:
  - patch: |
      metadata: {name: widgets.example.com, annotations: {cert-manager.io/inject-ca-from: system/serving}}
      spec:
        conversion:
          strategy: Webhook
          webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: system, name: hook}}}
`)
	server, err := crdtest.Start()
	g.Expect(err).To(gomega.Succeed())
	t.Cleanup(func() { _ = server.Stop() })
	kubeconfig, home := clustertest.Kubeconfig(t, server), t.TempDir()
	helm := func(args ...string) string {
		// A namespace of digits is a number to YAML.
		cmd := exec.CommandContext(t.Context(), "helm", append(args, "--kubeconfig", kubeconfig, "-n", "123")...)
		cmd.Env = []string{"HOME=" + home}
		out, err := cmd.CombinedOutput()
		g.Expect(err).To(gomega.Succeed(), string(out))
		return string(out)
	}
	installed := func() *apiextv1.CustomResourceDefinition {
		crd, err := clientset.NewForConfigOrDie(server.Config).ApiextensionsV1().CustomResourceDefinitions().
			Get(t.Context(), "widgets.example.com", metav1.GetOptions{})
		g.Expect(err).To(gomega.Succeed())
		return crd
	}
	generate := func() []apiextv1.CustomResourceDefinitionVersion {
		commandOf(t)(exitClean, "generate", "--no-cache")
		return clustertest.CRD([]byte(fixture.Read(t, dir, "crds/example.com_widgets.yaml"))).Spec.Versions
	}

	versions := generate()
	helm("lint", "--strict", "./chart")
	for _, off := range []string{"crds.enabled=false", "crds=false"} {
		g.Expect(helm("template", "./chart", "--set", off)).NotTo(gomega.ContainSubstring("kind:"))
	}
	helm("install", "op", "./chart", "--create-namespace")
	g.Expect(installed().Spec.Versions).To(gomega.BeComparableTo(versions))
	g.Expect(installed().Spec.Conversion.Webhook.ClientConfig.Service.Namespace).To(gomega.Equal("123"))
	g.Expect(installed().Annotations).To(gomega.HaveKeyWithValue("cert-manager.io/inject-ca-from", "123/serving"))

	source := fixture.Read(t, dir, "api/v1/types.go")
	fixture.Write(t, dir, "api/v1/types.go", strings.NewReplacer(
		"Text string", "Size int32 `json:\"size\"`\nText string",
		"// +kubebuilder:default=\"{{ .Name }}\"\n", "", "<no value>", "nothing").Replace(source))
	versions = generate()
	helm("upgrade", "op", "./chart")
	g.Expect(installed().Spec.Versions).To(gomega.BeComparableTo(versions))

	helm("upgrade", "op", "./chart", "--set", "crds.enabled=false")
	helm("upgrade", "op", "./chart", "--set", "crds.enabled=true")
	helm("uninstall", "op")
	g.Expect(installed().DeletionTimestamp).To(gomega.BeNil())
	helm("install", "other", "./chart", "--take-ownership")
}
