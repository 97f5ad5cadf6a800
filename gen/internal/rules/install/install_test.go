package install

import (
	"fmt"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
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
	return findIn(t, r, crd)
}

func findIn(t *testing.T, r release.Release, crds ...*apiextv1.CustomResourceDefinition) report.List {
	t.Helper()
	api := model.FromCRDs(crds...)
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
	withRule := func(rule string) string {
		return `type: object, x-kubernetes-embedded-resource: true, x-kubernetes-validations: [{rule: "` + rule + `"}],
		properties: {text: {type: string, maxLength: 8},
		  list: {type: array, maxItems: 100, items: {type: string, maxLength: 8}}}`
	}
	const stray = `type: object, properties: {a: {type: array, x-kubernetes-int-or-string: true,
		items: {type: array, items: {type: string}}}}`
	const anyRule = `, x-kubernetes-validations: [{rule: "true"}]`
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
		"a function of a newer cel-go": {
			spec: withRule("self.list.last().hasValue()"), path: "spec",
			message: "compiles from Kubernetes 1.33", fix: `set minKubernetesVersion to "1.33"`,
		},
		"a library of a newer release": {
			spec: withRule("isIP(self.text)"), path: "spec", message: "compiles from Kubernetes 1.31", fix: "reword",
		},
		"what only older releases compile": {
			spec: withRule("'%d'.format([self.text]) != ''"), path: "spec",
			message: "on Kubernetes 1.31, compilation failed", fix: "correct or delete the marker",
		},
		"an optional oldSelf in what only older releases compile": {
			spec: `type: integer, x-kubernetes-validations:
				[{rule: "oldSelf.hasValue() || duration(self) > duration('1s')", optionalOldSelf: true}]`,
			path: "spec", message: "on Kubernetes 1.37, compilation failed", fix: "correct or delete the marker",
		},
		"== on quantities": {
			spec: withRule("quantity(self.text) == quantity('1')"), path: "spec",
			message: "budget of Kubernetes 1.30; == on quantities", fix: "a.compareTo(b) == 0",
		},
		"a name in a loop": {
			spec: withRule("self.list.all(x, self.metadata.name.contains(x))"), path: "spec",
			message: "3 MiB long before Kubernetes 1.37", fix: "outside any loop",
		},
		"a rule that is costly only on newer releases": {
			spec: withRule("self.?text.optMap(x, x.matches('^a+$')).orValue(true)"), path: "spec",
			message: "budget of Kubernetes 1.33; the variable of optMap", fix: "has()",
		},
		"an int-or-string with lists in it": {
			spec: stray + anyRule, path: "spec.a", message: "this list is also an int-or-string", fix: "same JSON name",
		},
		"a string with objects in it": {
			spec: `type: string, items: {type: object, properties: {a: {type: string}}}` + anyRule,
			path: "spec", message: "this list is also of type string", fix: "same JSON name",
		},
		"an object with objects for items": {
			spec: `type: object, items: {type: object, properties: {a: {type: string}}}` + anyRule,
			path: "spec", message: "this list is also of type object", fix: "same JSON name",
		},
		"an int-or-string whose values have a rule": {
			spec: `type: object, x-kubernetes-int-or-string: true, additionalProperties: {type: string` + anyRule + `}`,
			path: "spec", message: "this map is also an int-or-string", fix: "same JSON name",
		},
		"stray items without a rule":     {spec: stray},
		"stray items on a newer release": {release: release.StrayItems.Since(), spec: stray + anyRule},
		"a negative size": {
			spec: `type: string, maxLength: -1`, path: "spec",
			message: "so no value is admitted", fix: "correct or delete the marker",
		},
		"bounds that meet": {
			spec: `type: integer, minimum: 2, maximum: 2, exclusiveMinimum: true`, path: "spec",
			message: "so no value is admitted", fix: "correct or delete the marker",
		},
		"a fraction that lets a whole number in": {
			spec: `type: number, maximum: -0.5`, path: "spec", message: "so it admits 0", fix: "self <= -0.5",
		},
		"fractions that do no harm": {spec: `type: number, minimum: 0.5, exclusiveMinimum: true, maximum: 2.5`},
		"a fraction in a step": {
			spec: `type: number, multipleOf: 2.5`, path: "spec", message: "2.5 as 2", fix: "smaller unit",
		},
		"a fraction in the bound of an integer": {
			spec: `type: integer, maximum: 2.5`, path: "spec", message: "1.36 and later refuse", fix: "whole number",
		},
		"a number's bound beyond an int64": {
			spec: `type: number, maximum: 3.4e+38`, path: "spec", message: "into an int64", fix: "below 9.2e18",
		},
		"bounds that cross": {
			spec: `type: string, minLength: 3, maxLength: 2`, path: "spec",
			message: "so no value is admitted", fix: "correct or delete the marker",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			found := find(t, max(test.release, release.Oldest), "example.com", strings.ReplaceAll(test.spec, "\n", ""))
			if test.message == "" {
				g.Expect(found).To(gomega.BeEmpty())
				return
			}
			g.Expect(found).To(gomega.HaveLen(1))
			want := report.Place{Group: "example.com", Kind: "Widget", Version: "v2", Path: test.path}
			g.Expect(found[0].Place).To(gomega.Equal(want))
			g.Expect(found[0].Message).To(gomega.ContainSubstring(test.message))
			g.Expect(found[0].Fix).To(gomega.ContainSubstring(test.fix))
		})
	}
}

func TestACRDOnWhichTheServerPanicsIsAnError(t *testing.T) {
	g := gomega.NewWithT(t)
	const anyRule = `x-kubernetes-validations: [{rule: "true"}]`
	crd := widget.Spec(`{type: array, x-kubernetes-int-or-string: true, ` + anyRule + `,
    items: {type: object, properties: {a: {type: string, ` + anyRule + `}}}}`)
	s := startServer(t)
	_, err := s.crds.Create(t.Context(), crd, metav1.CreateOptions{})
	g.Expect(err).To(gomega.HaveOccurred())
	g.Expect(findIn(t, s.release, crd)).To(gomega.ConsistOf(gomega.And(
		gomega.HaveField("Path", "spec"), gomega.HaveField("Message", gomega.ContainSubstring("drops the request")))))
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

func TestCRDTooLargeForEtcdIsAnError(t *testing.T) {
	g := gomega.NewWithT(t)
	s := startServer(t)
	for size, fits := range map[int]bool{1530 << 10: true, 1536 << 10: false} {
		crd := widget.Spec("{type: string, description: " + strings.Repeat("a", size) + "}")
		found := findIn(t, s.release, crd)
		g.Expect(found).To(gomega.HaveLen(1))
		g.Expect(found.HasErrors()).To(gomega.Equal(!fits))
		g.Expect(strings.Contains(found[0].Message, "--server-side")).To(gomega.Equal(fits))

		crd.Spec.Group = fmt.Sprint("size", size, ".example.com")
		crd.Name = "widgets." + crd.Spec.Group
		_, err := s.crds.Create(t.Context(), crd, metav1.CreateOptions{})
		g.Expect(err == nil).To(gomega.Equal(fits), "%d bytes: %v", size, err)
	}
}
