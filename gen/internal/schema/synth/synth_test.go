package synth_test

import (
	"fmt"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

func builder(t testing.TB, crd *apiextv1.CustomResourceDefinition) *synth.Builder {
	t.Helper()
	b, err := synth.New(model.FromCRDs(crd).Kinds[0], release.Newest)
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	return b
}

func routes(t testing.TB) *apiextv1.CustomResourceDefinition {
	t.Helper()
	set, err := crdfile.Read("testdata/routes.yaml")
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	return set.CRDs[0]
}

func find(b *synth.Builder, path string) *model.Node {
	return b.Kind().Root.Find(model.ParsePath(path))
}

func TestEveryNodeGetsAnAdmittedObject(t *testing.T) {
	g := gomega.NewWithT(t)
	b, again := builder(t, routes(t)), builder(t, routes(t))
	g.Expect(b.Validator().Store(b.Minimal(), false).Causes).To(gomega.BeEmpty())
	for n := range b.Kind().Root.All() {
		if n.Parent == nil || n.InMeta() {
			continue
		}
		_, value := b.Around(n)
		values := []any{value}
		if n.IsLeaf() {
			values = append(values, b.Values(n)...)
		}
		for _, value := range values {
			p := b.With(n, value)
			g.Expect(b.Store(p).Causes).To(gomega.BeEmpty(), "%s: %v", n.Path, p.Object)
			got, _ := p.At.Get(p.Object)
			g.Expect(got).To(gomega.Equal(value), "at %s", p.At)
			g.Expect(again.With(find(again, n.Path.String()), value)).To(gomega.Equal(p), "from a second builder")
		}
	}
}

func TestOnlyTheGivenValueIsWrong(t *testing.T) {
	b := builder(t, routes(t))
	const redirects, redirect = "spec.rules[*].filters[*].redirect", "spec.rules[0].filters[0].redirect"
	for _, c := range []struct {
		path      string
		candidate synth.Candidate
		want      string
	}{
		{redirects + ".port", synth.Candidate{Value: int64(0)}, redirect + ".port"},
		{redirects + ".host", synth.Candidate{Missing: true}, redirect + ".host"},
		{"spec.labels", synth.Candidate{Value: "no prefix", AsKey: true}, "spec.labels"},
		{"status.seen", synth.Candidate{Value: int64(-1)}, "status.seen"},
	} {
		causes := b.Store(b.Place(find(b, c.path), c.candidate)).Causes
		gomega.NewWithT(t).Expect(causes).To(gomega.ConsistOf(gomega.HaveField("Field", c.want)))
	}
}

func TestACandidateWithAnOldValueIsAnUpdate(t *testing.T) {
	g := gomega.NewWithT(t)
	b := builder(t, widget.Spec("{type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}"))
	for old, admitted := range map[string]bool{"a": true, "b": false} {
		reply, err := b.Validator().Send(b.Place(find(b, "spec"), synth.Candidate{Value: "a", Old: old}).Write)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(reply.Admitted()).To(gomega.Equal(admitted))
	}
}

func TestTheExamplesInThePackageComment(t *testing.T) {
	g := gomega.NewWithT(t)
	const rule = "has(self.redirect) == (self.type == 'Redirect')"
	b := builder(t, widget.Spec(`{type: object, required: [type], x-kubernetes-validations: [{rule: "`+rule+`"}],
    properties: {
      type: {type: string, enum: [Header, Redirect]},
      redirect: {type: object, properties: {port: {type: integer, minimum: 1}}}}}`))
	g.Expect(b.Minimal()["spec"]).To(gomega.Equal(widget.Value("{type: Header}")))
	placed := b.With(find(b, "spec.redirect.port"), int64(0))
	g.Expect(placed.Object["spec"]).To(gomega.Equal(widget.Value("{type: Redirect, redirect: {port: 0}}")))

	verdicts := map[string]celexpr.Verdict{}
	for _, judged := range b.Explore(find(b, "spec"), rule) {
		filter := judged.Value.(map[string]any)
		verdicts[fmt.Sprint(filter["type"], " ", filter["redirect"] != nil)] = judged.Verdict
	}
	g.Expect(verdicts).To(gomega.Equal(map[string]celexpr.Verdict{
		"Header false": celexpr.Holds, "Header true": celexpr.Broken,
		"Redirect true": celexpr.Holds, "Redirect false": celexpr.Broken,
	}))
}

func BenchmarkWith5000Leaves(bench *testing.B) {
	crd := routes(bench)
	spec := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
	for i := range 400 {
		spec.Properties[fmt.Sprint("rules", i)] = spec.Properties["rules"]
	}
	for bench.Loop() {
		b := builder(bench, crd)
		for n := range b.Kind().Root.All() {
			if n.IsLeaf() {
				b.With(n, b.Value(n))
			}
		}
	}
}
