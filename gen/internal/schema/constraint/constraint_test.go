package constraint

import (
	"math"
	"testing"

	"github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

func parse(t *testing.T, text string) *Schema {
	var s Schema
	gomega.NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(text), &s)).To(gomega.Succeed())
	return &s
}

func TestOf(t *testing.T) {
	n := &model.Node{Required: true, Schema: parse(t, `{
		type: string, enum: ["<", b], minLength: 0, pattern: a, exclusiveMinimum: true, required: [own],
		allOf: [{maxLength: 3}, {pattern: b, required: [x]}], x-kubernetes-validations: [{rule: "self != ''"}]}`)}
	var all, idle []string
	for _, c := range Of(n) {
		all = append(all, c.Path()+" "+c.Argument())
		if !c.HasEffect() {
			idle = append(idle, c.String())
		}
	}
	g := gomega.NewWithT(t)
	g.Expect(all).To(gomega.HaveExactElements(
		"type ", "required ", `enum ["\u003c","b"]`, "minLength 0", "allOf[0].maxLength 3",
		"pattern a", "allOf[1].pattern b", `allOf[1] [{"required":["x"]}]`, "x-kubernetes-validations[0] self != ''",
	))
	g.Expect(idle).To(gomega.HaveExactElements("minLength 0"))
}

func TestEditsTouchOneConstraintOfACopy(t *testing.T) {
	const text = `{maximum: 9, allOf: [{maximum: 5, exclusiveMaximum: true, minItems: 1}],
		x-kubernetes-validations: [{rule: a}, {rule: b}]}`
	n := &model.Node{Schema: parse(t, text)}
	all := Of(n)
	inner, minItems, firstRule := all[1], all[2], all[3]
	g := gomega.NewWithT(t)
	g.Expect(inner.Alone(n.Schema)).To(gomega.Equal(parse(t, `{maximum: 5, exclusiveMaximum: true}`)))
	g.Expect(inner.Others().AllOf).To(gomega.HaveExactElements(*parse(t, `{minItems: 1}`)))

	s := Editable(n.Schema)
	inner.SetBound(s, 6, false)
	minItems.SetSize(s, 2)
	firstRule.Drop(s)
	g.Expect(s).To(gomega.Equal(parse(t, `{maximum: 9, allOf: [{maximum: 6, minItems: 2}],
		x-kubernetes-validations: [{rule: "true"}, {rule: b}]}`)))
	g.Expect(n.Schema).To(gomega.Equal(parse(t, text)))
}

func TestIntegers(t *testing.T) {
	for text, want := range map[string]Interval{
		`{type: integer, minimum: -1, exclusiveMinimum: true, maximum: 9}`: {0, 9},
		`{type: number, minimum: 0.5}`:                                     {0, math.Inf(1)},
		`{type: integer, enum: [7, 3], allOf: [{maximum: 5}]}`:             {3, 5},
		`{anyOf: [{maximum: 2, minimum: 1}, {enum: [8]}, {type: string}]}`: {1, 8},
		`{type: integer, minimum: 2, maximum: 1}`:                          NoNumber,
		`{type: string}`: NoNumber,
	} {
		gomega.NewWithT(t).Expect(Integers(parse(t, text), release.Newest)).To(gomega.Equal(want), text)
	}
}

func TestAFormatBoundsNumbersOnlyWhereItIsEnforced(t *testing.T) {
	g := gomega.NewWithT(t)
	since := release.NumberFormats.Since()
	int32s, float32s := parse(t, `{type: integer, format: int32}`), parse(t, `{type: number, format: float}`)
	g.Expect(Integers(int32s, since)).To(gomega.Equal(Interval{math.MinInt32, math.MaxInt32}))
	g.Expect(Integers(int32s, since-1)).To(gomega.Equal(AnyNumber))
	g.Expect(Floats(float32s, since).Has(1e39)).To(gomega.BeFalse())
	g.Expect(Floats(float32s, since-1)).To(gomega.Equal(AnyNumber))
}

func TestMultiples(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(Interval{-7, 7}.Multiples(5)).To(gomega.Equal(Interval{-5, 5}))
	g.Expect(Interval{1, 4}.Multiples(5).Empty()).To(gomega.BeTrue())
	g.Expect(math.Signbit(Interval{-0.5, 1}.Whole().Min)).To(gomega.BeFalse())
}
