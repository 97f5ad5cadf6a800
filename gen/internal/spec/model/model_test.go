package model_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// resource has the versions v1 and v2, which are alike but that v2 can be scaled.
func resource() *model.Resource {
	crd := widget.Spec(`{type: object, required: [size], properties: {
    size: {type: integer, description: how many},
    items: {type: array, minItems: 1, maxItems: 3, items: {x-kubernetes-int-or-string: true}},
    pools: {type: object, additionalProperties: {type: object, properties: {zone: {type: string, description: z}}}}}}`)
	v2 := crd.Spec.Versions[0].DeepCopy()
	v2.Name, v2.Storage = "v2", false
	v2.Subresources.Scale = &apiextv1.CustomResourceSubresourceScale{SpecReplicasPath: ".spec.size"}
	crd.Spec.Versions = append(crd.Spec.Versions, *v2)
	return model.FromCRDs(crd).Resources[0]
}

func find(kind *model.Kind, path string) *model.Node { return kind.Root.Find(model.ParsePath(path)) }

func TestAResourceAndItsVersions(t *testing.T) {
	g, r := gomega.NewWithT(t), resource()
	v1, v2 := r.Version("v1"), r.Version("v2")
	g.Expect(r.Version("v3")).To(gomega.BeNil())
	g.Expect(v2.APIVersion()).To(gomega.Equal("example.com/v2"))
	g.Expect(v2.Resource).To(gomega.BeIdenticalTo(r))
	g.Expect([]bool{v1.Storage, v2.Storage}).To(gomega.Equal([]bool{true, false}))
	g.Expect(v1.CountsReplicas(find(v1, "spec.size"))).To(gomega.BeFalse())
	g.Expect(v2.CountsReplicas(find(v2, "spec.size"))).To(gomega.BeTrue())
}

func TestNodes(t *testing.T) {
	g, kind := gomega.NewWithT(t), resource().Versions[0]
	var paths []string
	for n := range kind.Root.All() {
		paths = append(paths, n.Path.String())
		g.Expect(find(kind, n.Path.String())).To(gomega.BeIdenticalTo(n))
		g.Expect(n.Required).To(gomega.Equal(n.Name == "size"))
	}
	g.Expect(paths).To(gomega.Equal([]string{
		"", "spec", "spec.items", "spec.items[*]", "spec.pools", "spec.pools[*]", "spec.pools[*].zone", "spec.size",
	}))
	g.Expect(find(kind, "spec.size.x")).To(gomega.BeNil())

	sizes := func(path string) []int {
		least, most := find(kind, path).SizeRange()
		return []int{least, most}
	}
	g.Expect(sizes("spec.items")).To(gomega.Equal([]int{1, 3}))
	g.Expect(sizes("spec.pools")).To(gomega.Equal([]int{0, math.MaxInt}))
}

func TestAt(t *testing.T) {
	g, kind := gomega.NewWithT(t), resource().Versions[0]
	pool := location.Location{}.Field("spec").Field("pools").Key("a.b")
	g.Expect(kind.Root.At(pool.Field("zone"))).To(gomega.BeIdenticalTo(find(kind, "spec.pools[*].zone")))
	g.Expect(kind.Root.At(pool.Field("colour").Field("zone"))).To(gomega.BeNil())
}

func TestValuesPassesOverWhatTheSchemaLacks(t *testing.T) {
	var leaves []string
	object := widget.Object("spec: {size: [1], colour: red, items: [2, a], pools: {b: {zone: z}, a: {zone: x}}}")
	for n, value := range resource().Versions[0].Root.Values(object) {
		if n.IsLeaf() {
			leaves = append(leaves, fmt.Sprint(n.Path, "=", value))
		}
	}
	gomega.NewWithT(t).Expect(leaves).To(gomega.Equal([]string{
		"spec.items[*]=2", "spec.items[*]=a", "spec.pools[*].zone=x", "spec.pools[*].zone=z", "spec.size=[1]",
	}))
}

func TestRewriteEditsACopy(t *testing.T) {
	g, r := gomega.NewWithT(t), resource()
	crd := r.Version("v2").Rewrite(func(n *model.Node, s *apiextv1.JSONSchemaProps) { s.Description = n.Path.String() })
	g.Expect(r.CRD).To(gomega.Equal(resource().CRD))

	kinds := model.FromCRDs(crd).Kinds
	g.Expect(kinds).To(gomega.HaveExactElements(gomega.HaveField("Version", "v2")))
	for n := range r.Version("v2").Root.All() {
		g.Expect(kinds[0].Root.Find(n.Path).Schema.Description).To(gomega.Equal(n.Path.String()))
	}
}

func TestLocateUndoesSchemaField(t *testing.T) {
	g, r := gomega.NewWithT(t), resource()
	v2 := r.Version("v2")
	g.Expect(v2.SchemaField(find(v2, "spec.items[*]"))).To(gomega.Equal(
		"spec.versions[1].schema.openAPIV3Schema.properties[spec].properties[items].items"))
	for want := range v2.Root.All() {
		kind, n, rest := r.Locate(v2.SchemaField(want) + ".default.x")
		g.Expect(kind).To(gomega.BeIdenticalTo(v2))
		g.Expect(n).To(gomega.BeIdenticalTo(want))
		g.Expect(rest).To(gomega.Equal("default.x"))
	}

	kind, n, _ := r.Locate("spec.validation.openAPIV3Schema.properties[spec].type")
	g.Expect(n).To(gomega.BeIdenticalTo(find(kind, "spec")))
	_, n, rest := r.Locate("spec.names.plural")
	g.Expect(n).To(gomega.BeNil())
	g.Expect(rest).To(gomega.Equal("spec.names.plural"))
}

func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{"", "a", "a.b[*].c", "[*][*]", "a..b.", "a[*]b", "a[0]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path := model.ParsePath(text)
		gomega.NewWithT(t).Expect(model.ParsePath(path.String())).To(gomega.Equal(path))
	})
}
