package synth_test

import (
	"fmt"
	"reflect"
	"testing"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

func builder(t testing.TB, crd *apiextv1.CustomResourceDefinition) *synth.Builder {
	t.Helper()
	b, err := synth.New(model.FromCRDs(crd).Kinds[0], release.Newest)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func routes(t testing.TB) *apiextv1.CustomResourceDefinition {
	t.Helper()
	set, err := crdfile.Read("testdata/routes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return set.CRDs[0]
}

func TestEveryNodeGetsAnAdmittedObject(t *testing.T) {
	b, again := builder(t, routes(t)), builder(t, routes(t))
	if result := b.Validator().Create(b.Minimal()); !result.Admitted() {
		t.Fatalf("%v: %v", b.Minimal(), result.Errors)
	}
	for n := range b.Kind().Root.All() {
		if len(n.Path) == 0 || n.Path[0] != "spec" && n.Path[0] != "status" {
			continue
		}
		_, value := b.Around(n)
		values := []any{value}
		if n.IsLeaf() {
			values = append(values, b.Values(n)...)
		}
		for _, value := range values {
			p := b.With(n, value)
			if result := b.Submit(p); !result.Admitted() {
				t.Errorf("%s: %v: %v", n.Path, p.Object, result.Errors)
			}
			if got, _ := p.At.Get(p.Object); !reflect.DeepEqual(got, value) {
				t.Errorf("%s holds %v, want %v", p.At, got, value)
			}
			if q := again.With(again.Kind().Root.Find(n.Path), value); !reflect.DeepEqual(p, q) {
				t.Errorf("%s: one builder gave %v, and another %v", n.Path, p.Object, q.Object)
			}
		}
	}
}

func TestOnlyTheGivenValueIsWrong(t *testing.T) {
	b := builder(t, routes(t))
	find := func(path string) *model.Node { return b.Kind().Root.Find(model.ParsePath(path)) }
	for want, p := range map[string]synth.Placed{
		"spec.rules[0].filters[0].redirect.port": b.With(find("spec.rules[*].filters[*].redirect.port"), int64(0)),
		"spec.rules[0].filters[0].redirect.host": b.Without(find("spec.rules[*].filters[*].redirect.host")),
		"spec.labels":                            b.WithKey(find("spec.labels"), "no prefix"),
		"status.seen":                            b.With(find("status.seen"), int64(-1)),
	} {
		var fields []string
		for _, err := range b.Submit(p).Errors {
			if err.Field != "<nil>" {
				fields = append(fields, err.Field)
			}
		}
		if fmt.Sprint(fields) != "["+want+"]" {
			t.Errorf("%v: errors at %v, want one at %s", p.Object, fields, want)
		}
	}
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
