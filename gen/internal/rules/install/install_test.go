package install

import (
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// find runs the rule on a CRD whose second version has the given schema at spec.
func find(t *testing.T, r release.Release, group, spec string) report.List {
	t.Helper()
	crd := &apiextv1.CustomResourceDefinition{}
	err := yaml.Unmarshal([]byte(`
metadata: {name: widgets.`+group+`}
spec:
  group: `+group+`
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, schema: {openAPIV3Schema: {type: object, properties: {spec: {`+spec+`}}}}}`), crd)
	if err != nil {
		t.Fatal(err)
	}
	api := model.FromCRDs(crd)
	for _, kind := range api.Kinds {
		kind.Package, kind.Root.Go = &model.Package{}, &model.Go{Type: types.NewStruct(nil, nil)}
	}
	in := rules.Input{API: api, Kinds: api.Kinds, Release: r, Owns: func(token.Position) bool { return true }}
	found, err := rules.NewChecker(in).Find(t.Context(), Rule)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestEachProblemIsExplainedOnce(t *testing.T) {
	const reserved = `type: object, properties: {namespace: {type: string, maxLength: 8}},
		x-kubernetes-validations: [{rule: "self.namespace != ''"}]`
	const port = `type: array, maxItems: 100, items: {x-kubernetes-int-or-string: true, maxLength: 10,
		x-kubernetes-validations: [{rule: "type(self) == int || self.matches('^[0-9]+%$')"}]}`
	for name, test := range map[string]struct {
		release                  release.Release
		spec, path, message, fix string
	}{
		"a sound schema": {spec: `type: string`},
		"a keyword": {
			spec: `type: object, properties: {a: {type: string, pattern: "(?=x)"}}`,
			path: "spec.a", message: "pattern: Invalid value", fix: "correct or delete the marker",
		},
		"a default": {
			spec: `type: string, enum: [a, b], default: c`,
			path: "spec", message: `default: Unsupported value: "c"`, fix: `+kubebuilder:default="a"`,
		},
		"a rule that does not compile": {
			spec: `type: string, x-kubernetes-validations: [{rule: "self.nope"}]`,
			path: "spec", message: "on Kubernetes 1.30, compilation failed", fix: "correct or delete the marker",
		},
		"another part of a rule": {
			spec: `type: string, x-kubernetes-validations: [{rule: "true", fieldPath: ".nope"}]`,
			path: "spec", message: "fieldPath: ", fix: "correct or delete the marker",
		},
		"a reserved word": {
			spec: reserved, path: "spec", message: "only from Kubernetes 1.32", fix: "self.__namespace__ != ''",
		},
		"a reserved word on a newer release": {release: release.ReservedWordFields.Since(), spec: reserved},
		"a costly rule": {
			spec: `type: array, items: {type: string, maxLength: 8},
				x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a == b))"}]`,
			path: "spec", message: "spec is an unbounded list", fix: "MaxItems=64",
		},
		"an int-or-string": {
			spec: port, path: "spec[*]", message: "counts only from Kubernetes 1.34", fix: "use +crdsmith:at=[*] ",
		},
		"an int-or-string on a newer release": {release: release.IntOrStringCost.Since(), spec: port},
	} {
		t.Run(name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			found := find(t, max(test.release, release.Oldest), "example.com", strings.ReplaceAll(test.spec, "\n", ""))
			if test.message == "" {
				g.Expect(found).To(gomega.BeEmpty())
				return
			}
			g.Expect(found).To(gomega.HaveLen(1))
			g.Expect(found[0].Place).To(gomega.Equal(report.Place{Kind: "Widget", Version: "v2", Path: test.path}))
			g.Expect(found[0].Message).To(gomega.ContainSubstring(test.message))
			g.Expect(found[0].Fix).To(gomega.ContainSubstring(test.fix))
		})
	}
}

func TestProtectedGroupGetsTheAnnotation(t *testing.T) {
	const marker = `// +kubebuilder:metadata:annotations="api-approved.kubernetes.io=`
	found := find(t, release.Oldest, "example.k8s.io", "type: string")
	gomega.NewWithT(t).Expect(found).To(gomega.ConsistOf(gomega.HaveField("Fix", gomega.HavePrefix(marker))))
}

func TestLargeCRDIsAWarning(t *testing.T) {
	g := gomega.NewWithT(t)
	found := find(t, release.Oldest, "example.com", "type: string, description: "+strings.Repeat("a", 256<<10))
	g.Expect(found).To(gomega.ConsistOf(gomega.HaveField("Message", gomega.ContainSubstring("takes 256 KiB"))))
	g.Expect(found.HasErrors()).To(gomega.BeFalse())
}
