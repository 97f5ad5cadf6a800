package build_test

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/build"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const (
	specAt = "/spec/versions/0/schema/openAPIV3Schema/properties/spec"

	mergePatch = `# Two documents.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com, labels: {tier: gold, old: "1"}}
spec:
  names: {shortNames: [wd]}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: ns, name: hook}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com, labels: {old: null}}
spec: {names: {shortNames: [w]}}
`
	patches = `patches:
  - path: merge.yaml
  - target: {kind: CustomResourceDefinition, name: widgets.*, labelSelector: tier=gold}
    patch: |
      - {op: add, path: ` + specAt + `/properties/name/maxLength, value: 9}
      - {op: copy, from: ` + specAt + `/properties/name, path: ` + specAt + `/properties/alias}
  - target: {group: apiextensions.k8s.io}
    patch: |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: any, annotations: {a: b}}
`
)

func TestPatches(t *testing.T) {
	g := gomega.NewWithT(t)
	const name = "// +kubebuilder:validation:MaxLength=5\nName string ´json:\"name\"´"
	dir := fixture.Module(t, fixture.Widget(name, "")+"-- merge.yaml --\n"+mergePatch)
	const settings = "packages: [./api/...]\nharden: false\n"
	fixture.Write(t, dir, config.FileName, settings)
	_, prog, plain := fixture.API(t, dir)
	with := func(patches string) (*apiextv1.CustomResourceDefinition, error) {
		fixture.Write(t, dir, config.FileName, settings+patches)
		cfg, err := config.Find(dir)
		if err != nil {
			return nil, err
		}
		api, problems := build.API(prog, cfg)
		return api.CRDs[0], problems.Err()
	}

	manifest, err := yaml.Marshal(plain.CRDs[0])
	g.Expect(err).To(gomega.Succeed())
	fixture.Write(t, dir, "crd.yaml", string(manifest))
	fixture.Write(t, dir, "kustomization.yaml", "resources: [crd.yaml]\n"+patches)
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	g.Expect(err).To(gomega.Succeed())
	manifest, err = built.AsYaml()
	g.Expect(err).To(gomega.Succeed())
	kustomized := &apiextv1.CustomResourceDefinition{}
	g.Expect(yaml.Unmarshal(manifest, kustomized)).To(gomega.Succeed())
	g.Expect(with(patches)).To(gomega.And(
		gomega.BeComparableTo(kustomized), gomega.HaveField("Spec.Names.ShortNames", []string{"w"})))

	const target = `target: {name: widgets.example.com}, `
	for patch, want := range map[string]string{
		`path: none.yaml`:                        "patch none.yaml: open",
		`path: a, patch: b`:                      "either a path or",
		`path: a, target: {name: "("}`:           "target: error parsing regexp",
		`patch: "# nothing"`:                     "it is empty",
		`patch: "text"`:                          "want a list of operations",
		`patch: "[{op: remove, path: /spec}]"`:   "needs a target",
		`patch: "{metadata: {name: cogs}}"`:      "none of the CRDs, which are widgets.example.com",
		target + `patch: "{spec: {colour: 1}}"`:  `unknown field "spec.colour"`,
		target + `patch: "{spec: {group: a.b}}"`: "those of the Go type",

		target + `patch: "[{op: remove, path: /spec/none}]"`: "on widgets.example.com: ",
		target + `patch: "{spec: {versions: [{name: v1}]}}"`: "v1 is left without a schema",
		target + `patch: "{spec: {versions: [{name: v2}]}}"`: `no package declares the version "v2"`,
	} {
		_, err := with("patches:\n  - {" + patch + "}")
		g.Expect(err).To(gomega.HaveOccurred(), patch)
		g.Expect(strings.ReplaceAll(err.Error(), dir, "")).
			To(gomega.And(gomega.ContainSubstring("crdsmith.yaml:4:5: "), gomega.ContainSubstring(want)), patch)
	}
}
