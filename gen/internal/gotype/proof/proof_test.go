package proof

import (
	"go/types"
	"math"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// compare holds the first leaf of a spec against a decoder.
func compare(spec string, d *known.Decoder, oldest release.Release) Result {
	n := model.FromCRDs(widget.Spec(spec)).Kinds[0].Root.Child("spec")
	for !n.IsLeaf() {
		if n.Elem != nil {
			n = n.Elem
		} else {
			n = n.Fields[0]
		}
	}
	return Compare(admitted.At(n, oldest).Values(), d)
}

// Each row is a schema that is safe, and one that differs by a hair and admits a value that Go cannot read.
func TestNearMissesAreNotProved(t *testing.T) {
	rule := func(schema, text string) string {
		return "{" + schema + `, x-kubernetes-validations: [{rule: "` + text + `"}]}`
	}
	const (
		natural = "type: integer, minimum: 0"
		object  = "type: object, properties: {a: {" + natural + "}, b: {type: integer}}"
		list    = "type: array, items: {" + natural + "}"
		dict    = "type: object, additionalProperties: {" + natural + "}"
	)
	uint8s, float32s := known.ForType(types.Typ[types.Uint8]), known.ForType(types.Typ[types.Float32])
	digits := known.ForKey(types.Typ[types.Uint8]) // strings of one or two digits
	for _, c := range []struct {
		decoder      *known.Decoder
		safe, unsafe string
		breaks       known.Value
	}{
		{uint8s, rule(natural, "self < 256"), rule(natural, "self <= 256"), int64(256)},
		{uint8s, rule(natural, "256 > self"), rule(natural, "256 < self"), int64(math.MaxInt64)},
		{uint8s, rule(natural, "!(self >= 256)"), rule(natural, "!(self > 256)"), int64(256)},
		{uint8s, rule(natural, "self < 9 && self != 3"), rule(natural, "self < 9 || self != 3"), int64(256)},
		{uint8s, rule(natural, "self in [1, 255]"), rule(natural, "!(self in [1, 255])"), int64(256)},
		{uint8s, rule(natural, "self > 1 ? self < 9 : true"), rule(natural, "self > 1 ? true : self < 9"), int64(256)},
		{uint8s, rule(natural, "self < 9"), rule(natural, "self < 9 && self >= oldSelf"), int64(256)},
		{uint8s, rule(object, "!has(self.a) || self.a < 9"), rule(object, "!has(self.b) || self.a < 9"), int64(256)},
		{uint8s, rule(object, "self.a < 9"), rule(object, "self.b < 9 && has(self.a)"), int64(256)},
		{uint8s, rule(list, "self.all(x, x < 9)"), rule(list, "self.exists(x, x < 9)"), int64(256)},
		{uint8s, rule(dict, "self.all(k, self[k] < 9)"), rule(dict, "self.all(k, self['a'] < 9)"), int64(256)},
		{
			uint8s, "{type: integer, minimum: -1, exclusiveMinimum: true, maximum: 255}",
			"{type: integer, minimum: -1, maximum: 255}", int64(-1),
		},
		{uint8s, "{" + natural + ", maximum: 9}", "{type: number, minimum: 0, maximum: 9}", 0.5},
		{uint8s, "{type: integer, enum: [1, 2]}", "{type: number, enum: [1, 2]}", 1.5},
		{uint8s, "{" + natural + ", allOf: [{maximum: 9}]}", "{" + natural + ", not: {maximum: 9}}", int64(256)},
		{
			uint8s, "{" + natural + ", anyOf: [{maximum: 9}, {enum: [255]}]}",
			"{" + natural + ", anyOf: [{maximum: 9}, {multipleOf: 2}]}", int64(256),
		},
		{float32s, rule("type: number", "self > 0.0 && self < 1e38"), rule("type: number", "type(self) != int"), 1e39},
		{digits, "{type: string, pattern: '^[0-9]{1,2}$'}", "{type: string, pattern: '^[0-9]{1,3}$'}", "999"},
		{digits, "{type: string, pattern: '^(1|2)$'}", "{type: string, pattern: '^1|2$'}", "1.5"},
		{
			digits, rule("type: string", "self == '1' && isURL(self)"),
			rule("type: string", "self == '1' || isURL(self)"), "a",
		},
		{
			digits, rule("x-kubernetes-int-or-string: true", "type(self) == string && self == '1'"),
			rule("x-kubernetes-int-or-string: true", "type(self) == int || self == '1'"), int64(1),
		},
	} {
		g := gomega.NewWithT(t)
		g.Expect(compare(c.safe, c.decoder, release.Oldest)).To(gomega.BeZero(), c.safe)
		result := compare(c.unsafe, c.decoder, release.Oldest)
		g.Expect(result.Gap).NotTo(gomega.BeEmpty(), c.unsafe)
		g.Expect(result.Candidates).To(gomega.ContainElement(c.breaks), c.unsafe)
	}
}

func TestAFormatProvesOnlyWhereItIsEnforced(t *testing.T) {
	g := gomega.NewWithT(t)
	const schema = "{type: integer, format: int32}"
	int32s, since := known.ForType(types.Typ[types.Int32]), release.NumberFormats.Since()
	g.Expect(compare(schema, int32s, since)).To(gomega.BeZero())
	g.Expect(compare(schema, int32s, since-1).Candidates).To(gomega.ContainElement(int64(math.MaxInt32 + 1)))
}

func TestCustomCodeIsNeverProved(t *testing.T) {
	result := compare("{type: string, enum: [a]}", known.Custom("Mode"), release.Newest)
	gomega.NewWithT(t).Expect(result).To(gomega.Equal(Result{
		Gap: "Mode is custom code, which can only be run", Candidates: []known.Value{"a"},
	}))
}
