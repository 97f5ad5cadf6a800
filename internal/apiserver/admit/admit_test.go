package admit_test

import (
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// These tests point at a fault's cause. The one that holds admit to a real server is in validation-tests.

var widgets = widget.CRD(`{type: object, properties: {
  spec: {type: object, properties: {
    size: {type: integer, format: int32, default: 1, minimum: 0},
    owner: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]},
    tags: {type: array, x-kubernetes-list-type: set, items: {type: string}},
    pools: {type: object, additionalProperties: {type: object, required: [zone.id], properties: {
      zone.id: {type: string},
      sizes: {type: array, items: {type: integer, maximum: 9, x-kubernetes-validations: [{rule: self != 5}]}}}}}}},
  status: {type: object, properties: {ready: {type: integer, minimum: 0}}}}}`)

func validator(t testing.TB, r release.Release) *admit.Validator {
	t.Helper()
	v, err := admit.New(widgets, "v1", r)
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	return v
}

func specSchema() *apiextv1.JSONSchemaProps {
	return new(widgets.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
}

func locations(r request.Reply) (at []string) {
	for _, cause := range r.Causes {
		at = append(at, cause.Location.String())
	}
	return at
}

func TestAVersionWithoutASchema(t *testing.T) {
	_, err := admit.New(widgets, "v2", release.Newest)
	gomega.NewWithT(t).Expect(err).To(gomega.MatchError("CRD widgets.example.com has no schema for version v2"))
}

func TestStorePrunesAndDefaultsACopy(t *testing.T) {
	g, v := gomega.NewWithT(t), validator(t, release.Newest)
	const fields = "spec: {pools: {a.b: {zone.id: z, colour: red}}}, status: {ready: 1}"
	object := widget.Object(fields)

	reply := v.Store(object, false)
	g.Expect(reply.Causes).To(gomega.BeEmpty())
	g.Expect(reply.Stored["spec"]).To(gomega.Equal(widget.Value("{size: 1, pools: {a.b: {zone.id: z}}}")))
	g.Expect(reply.Stored).NotTo(gomega.HaveKey("status"))
	colour := location.Location{}.Field("spec").Field("pools").Key("a.b").Field("colour")
	g.Expect(reply.Unknown).To(gomega.ConsistOf(gomega.Equal(colour)))
	g.Expect(v.Store(object, true).Stored).To(gomega.HaveKey("status"))
	g.Expect(object).To(gomega.Equal(widget.Object(fields)))

	reply = v.Strict().Store(object, false)
	g.Expect(reply.Lines()).To(gomega.ConsistOf(`unknown field "spec.pools.a.b.colour"`))
	g.Expect(reply.Stored).To(gomega.BeNil())
}

func TestWhereAWriteIsRefused(t *testing.T) {
	v := validator(t, release.Newest)
	for _, c := range []struct {
		old, object string
		status      bool
		want        []string
	}{
		{object: "spec: {size: -1}", want: []string{"spec.size"}},
		{object: "status: {ready: -1}"},
		{object: "status: {ready: -1}", status: true, want: []string{"status.ready"}},
		{old: "spec: {owner: a}", object: "spec: {owner: b}", want: []string{"spec.owner"}},
		// The spec goes to the resource, and only then the status to its subresource.
		{old: "spec: {owner: a}", object: "spec: {owner: b}", status: true, want: []string{"spec.owner"}},
		{old: "spec: {}", object: "spec: {size: 1}, status: {ready: -1}", status: true, want: []string{"status.ready"}},
		{object: "metadata: {name: a, labels: {'-': a}}", want: []string{"metadata.labels"}},
		// A keyword and a rule write the same key in two ways.
		{object: "spec: {pools: {a.b: {zone.id: z, sizes: [1, 10]}}}", want: []string{"spec.pools[a.b].sizes[1]"}},
		{object: "spec: {pools: {a.b: {zone.id: z, sizes: [1, 5]}}}", want: []string{"spec.pools[a.b].sizes[1]"}},
		{object: "spec: {pools: {'a].b': {zone.id: z, sizes: [5]}}}", want: []string{`spec.pools["a].b"].sizes[0]`}},
		{object: "spec: {pools: {a: {zone.id: z}, a.b: {}}}", want: []string{"spec.pools[a.b][zone.id]"}},
	} {
		g := gomega.NewWithT(t)
		write := request.Write{Object: widget.Object(c.object), Status: c.status}
		if c.old != "" {
			write.Old = widget.Object(c.old)
		}
		reply, err := v.Send(write)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(locations(reply)).To(gomega.Equal(c.want), "%+v", c)
	}
}

func TestAnInvalidOldObject(t *testing.T) {
	g, v := gomega.NewWithT(t), validator(t, release.Newest)
	old, next := widget.Object("spec: {size: -1}"), widget.Object("spec: {size: -1, tags: [a]}")
	_, err := v.Send(request.Write{Old: old, Object: next})
	g.Expect(err).To(gomega.MatchError(gomega.HavePrefix("the old object is refused: spec.size: ")))
	g.Expect(v.Replace(old, next, false).Causes).To(gomega.BeEmpty(), "ratcheting lets an unchanged value pass")
}

func TestTheReleaseDecidesOnFormats(t *testing.T) {
	g := gomega.NewWithT(t)
	const spec = "{size: 2147483648}"
	for r, refusals := range map[release.Release]int{release.Oldest: 0, release.Newest: 1} {
		g.Expect(validator(t, r).Store(widget.Object("spec: "+spec), false).Causes).To(gomega.HaveLen(refusals))
		keywords, err := admit.NewKeywords(specSchema(), r)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(keywords.Violations(widget.Value(spec))).To(gomega.Equal(refusals))
	}
}

func TestDuplicates(t *testing.T) {
	g := gomega.NewWithT(t)
	tags, err := admit.Structural(new(specSchema().Properties["tags"]))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(admit.Duplicates(tags, widget.Value("[a, b]"))).To(gomega.BeZero())
	g.Expect(admit.Duplicates(tags, widget.Value("[a, b, a]"))).To(gomega.Equal(1))
}

func TestRuleField(t *testing.T) {
	g := gomega.NewWithT(t)
	for fieldPath, want := range map[string]string{"": "", ".size": "size", ".pools['a.b'].sizes": "pools[a.b].sizes"} {
		g.Expect(admit.RuleField(specSchema(), apiextv1.ValidationRule{FieldPath: fieldPath})).To(gomega.Equal(want))
	}
	_, err := admit.RuleField(specSchema(), apiextv1.ValidationRule{FieldPath: ".colour"})
	g.Expect(err).To(gomega.HaveOccurred())
}

// Whatever a map's key is, the cause of a refused value leads to that value.
func FuzzLocation(f *testing.F) {
	for _, key := range []string{"a", "a.b/c", "a[0]", "a]", "[a", ".a", "a.", "", `"`, "a.sizes"} {
		f.Add(key)
	}
	v := validator(f, release.Newest)
	f.Fuzz(func(t *testing.T, key string) {
		g := gomega.NewWithT(t)
		at := location.Location{}.Field("spec").Field("pools").Key(key)
		object := at.Set(widget.Object(""), widget.Value("{zone.id: z, sizes: [10, 5]}")).(request.Object)
		var found []location.Location
		for _, cause := range v.Store(object, false).Causes {
			found = append(found, cause.Location)
		}
		sizes := at.Field("sizes")
		g.Expect(found).To(gomega.ConsistOf(gomega.Equal(sizes.Index(0)), gomega.Equal(sizes.Index(1))))
	})
}
