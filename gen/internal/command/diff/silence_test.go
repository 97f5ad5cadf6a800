package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/narrowing"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// with adds keywords to a schema.
func with(schema, keywords string) string {
	return strings.TrimSuffix(schema, "}") + ", " + keywords + "}"
}

const (
	preserve = "x-kubernetes-preserve-unknown-fields: true"
	embedded = "x-kubernetes-embedded-resource: true"
	anything = "{" + preserve + ", nullable: true}"
	gains    = "{type: object, properties: {a: {type: integer}, b: {type: integer}, c: {type: integer, default: 1}}}"
)

func TestChangesThatNoSingleKeywordShows(t *testing.T) {
	const (
		objects   = "{type: array, items: {type: object}}"
		bytes     = "{type: string, format: byte}"
		guarded   = "{type: integer, x-kubernetes-validations: [{rule: self == self}]}"
		gainsNull = "{type: object, properties: {c: {type: array, default: [null], items: {" + preserve + "}}}}"
		pair      = "{type: object, required: [a, b], maxProperties: 2, " +
			"additionalProperties: {type: integer, format: int64, enum: [1, 2]%s}}"
		nullField = "{type: object, properties: {a: {type: string, nullable: true}}}"
		drafts    = `{type: string, enum: [Draft, Final], x-kubernetes-validations: [
			{rule: "oldSelf.hasValue() || self == 'Draft'", optionalOldSelf: true}]}`
	)
	for _, test := range []struct{ old, next, want string }{
		{open, with(open, embedded), "error embedded-resource spec.x"},
		{with(open, embedded), open, ""},
		{with(two, embedded), with(three, embedded), ""},
		{dict, with(dict, "required: [app]"), "error required spec.x.app"},
		{"{type: string, nullable: true, maxLength: 0}", "{type: string, nullable: true, enum: ['']}",
			"error nullable spec.x"},
		{ruled(bytes, "size(self) <= 3"), ruled(str, "size(self) <= 3"), "error rule spec.x"},
		{with(bytes, "maxLength: 8"), with(bytes, "maxLength: 9"), ""},
		{bytes, str, "warning type-guard spec.x"},
		{with(two, "format: date"), two, "warning type-guard spec.x; warning type-guard spec.x"},
		{with(integer, "maximum: 4, exclusiveMaximum: true"), with(integer, "maximum: 3"), "warning type-guard spec.x"},
		{with(integer, "enum: [1, 2]"), ruled(integer, "self < 3"), "warning type-guard spec.x"},
		{with(guarded, "maximum: 4, exclusiveMaximum: true"), with(guarded, "maximum: 3"), ""},
		{with(objects, preserve), objects, "error pruning spec.x[*]"},
		{with(objects, preserve), "{type: array, items: " + open + "}", ""},
		{with(dict, preserve), dict, ""},
		{open, "{type: object, additionalProperties: true}", "error pruning spec.x"},
		{dict, "{type: object, additionalProperties: true}", ""},
		{open, with(open, "properties: {a: "+anything+"}"), ""},
		{open, with(open, "properties: {a: {"+preserve+"}}"), "warning type spec.x.a"},
		{
			open, with(open, "properties: {a: "+with(anything, "enum: [a, 1, 0.5, true, {}, []]")+"}"),
			"error type spec.x.a",
		},
		{gains, open, "error default spec.x.c"},
		{
			"{type: object}",
			"{type: object, properties: {c: {x-kubernetes-int-or-string: true, default: 0.9999999999999999}}}",
			"warning default spec.x.c",
		},
		{
			with(dict, "format: password"), ruled(with(dict, "format: password"), "self == self"),
			"warning type-guard spec.x",
		},
		{ruled(two, "self == self"), ruled(gains, "self == self"), ""},
		{ruled("{type: object}", "self == self"), ruled(gainsNull, "self == self"), "error default spec.x.c"},
		{ruled(two, "self == oldSelf"), ruled(gains, "self == oldSelf"), ""},
		{ruled("{type: object}", "self == oldSelf"), ruled(gainsNull, "self == oldSelf"), "warning default spec.x.c"},
		{dict, ruled(dict, "self == self"), ""},
		{nullField, ruled(nullField, "self == self"), "warning type-guard spec.x"},
		{"{type: object, additionalProperties: false}", gains, "warning default spec.x.c"},
		{"{type: object, additionalProperties: false}", two, ""},
		{with(two, "maxProperties: 2"), with(gains, "maxProperties: 2"), "error maxProperties spec.x"},
		{with(two, "maxProperties: 3"), with(gains, "maxProperties: 3"), ""},
		{with(two, "not: {required: [a, c]}"), with(gains, "not: {required: [a, c]}"), "error not spec.x"},
		{with(two, "not: {required: [a, b]}"), with(gains, "not: {required: [a, b]}"), ""},
		{"{type: integer, format: int32, maximum: 9}", "{type: integer, format: int32, maximum: 3000000000}",
			"error keywords spec.x"},
		{with(integer, "minimum: 0, maximum: 2.5"), ruled(integer, "self > 0"), "error rule spec.x"},
		{fmt.Sprintf(pair, ""), fmt.Sprintf(pair, ", minimum: 0.5"), "warning keywords spec.x[*]"},
		{integer, with(integer, "multipleOf: 0.5"), "error multipleOf spec.x"},
		{"{type: number, enum: [1, 2]}", "{type: number, enum: [1, 2], maximum: 2}", "error maximum spec.x"},
		{"{type: number, enum: [1, 2]}", "{type: number, enum: [1, 2, 3]}", ""},
		{drafts, strings.Replace(drafts, ", Final", "", 1), "warning enum spec.x"},
		{ruled(integer, "self * self != 1522756"), integer, "warning removed-rule spec.x"},
		{str, with(str, "x-kubernetes-later: {a: 1}"), "warning unknown-keyword"},
		{strs, with(strs, "uniqueItems: true"), "warning unknown-keyword"},
		{with(str, "x-kubernetes-later: 1"), with(str, "x-kubernetes-later: 1, description: text"), ""},
	} {
		t.Run(test.old+" to "+test.next, func(t *testing.T) {
			oneLine := strings.NewReplacer("\n", " ", "\t", "")
			got, _ := compare(t, widget(leaf(oneLine.Replace(test.old))), widget(leaf(oneLine.Replace(test.next))))
			gomega.NewWithT(t).Expect(strings.Join(got, "; ")).To(gomega.Equal(test.want))
		})
	}
}

func TestANewDefaultBelowARuleThatComparesWholeValues(t *testing.T) {
	const timed = "type: object, properties: {at: {type: string, format: date-time, nullable: true}}"
	for field, want := range map[string]string{
		"c: {" + timed + ", default: {}}":                           "",
		"c: {" + timed + ", default: {at: '1970-01-01T00:00:00Z'}}": "",
		"c: {" + preserve + ", default: {a: 1}}":                    "",
		"c: {" + timed + ", default: {at: null}}":                   "warning default spec.c",
		"a__dot__b: {type: string, default: a}":                     "warning default spec.a__dot__b",
	} {
		for _, rule := range []string{"self == self", "self == oldSelf"} {
			old, next := ruled("{type: object}", rule), ruled("{type: object, properties: {"+field+"}}", rule)
			got, _ := compare(t, widget(old), widget(next))
			gomega.NewWithT(t).Expect(strings.Join(got, "; ")).To(gomega.Equal(want), "%s below %s", field, rule)
		}
	}
}

func TestVersionsAndSubresources(t *testing.T) {
	const webhook = "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], " +
		"clientConfig: {service: {name: a, namespace: b}}}}\n"
	v2 := func(spec string, isStored bool) string {
		return strings.Replace(widget(two), "storage: true", fmt.Sprint("storage: ", !isStored), 1) +
			fmt.Sprintf("  - {name: v2, served: true, storage: %t, "+
				"schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}}\n", isStored, spec)
	}
	scaled := func(spec, path string) string {
		return widget(spec) +
			"    subresources: {scale: {specReplicasPath: " + path + ", statusReplicasPath: .status.n}}\n"
	}
	const onlyA = "{type: object, properties: {a: {type: integer}}}"
	const count = "{type: integer, minimum: 0, maximum: 10}"
	formatted := leaf("{type: object, format: password}")
	negative := leaf("{type: object, default: {a: -1}, properties: {a: {type: integer}}}")
	counted, loose := leaf(ruled(count, "self == self")), leaf(count)
	for name, test := range map[string]struct{ old, next, want string }{
		"storage moves to an equal version": {widget(two), v2(two, true), ""},
		"storage moves and loses a field":   {widget(two), v2(onlyA, true), "error removed-field spec.b"},
		"a new version lacks a field":       {widget(two), v2(onlyA, false), "warning removed-field spec.b"},
		"storage moves behind a webhook": {
			v2(onlyA, false) + webhook, v2(onlyA, true) + webhook, "warning storage-version",
		},
		"a webhook that is needed goes":  {v2(onlyA, true) + webhook, v2(onlyA, true), "error conversion"},
		"a webhook between equals goes":  {v2(two, true) + webhook, v2(two, true), "warning conversion"},
		"a webhook comes":                {v2(two, true), v2(two, true) + webhook, "warning conversion"},
		"scale reads an unbounded field": {widget(two), scaled(two, ".spec.a"), "error subresource spec.a"},
		"scale reads an unknown field":   {widget(open), scaled(open, ".spec.a"), "error subresource spec.a"},
		"scale reads a bounded field":    {widget(counted), scaled(counted, ".spec.x"), ""},
		"scale may meet a float":         {widget(loose), scaled(loose, ".spec.x"), "warning subresource spec.x"},
		"scale reads a new field":        {widget(two), scaled(three, ".spec.c"), ""},
		"scale may meet a list": {
			widget(formatted), scaled(formatted, ".spec.x.a"), "warning subresource spec.x.a",
		},
		"scale reads a parent's default": {
			widget("{type: object}"), scaled(negative, ".spec.x.a"), "error subresource spec.x.a",
		},
		"scale reads a good default": {
			widget("{type: object}"), scaled(strings.Replace(negative, "-1", "1", 1), ".spec.x.a"), "",
		},
		"a default lacks the replicas": {widget("{type: object}"), scaled(negative, ".spec.x.b"), ""},
		"scale reads another field":    {scaled(two, ".spec.a"), scaled(two, ".spec.b"), "error subresource"},
		"spec has an unknown key":      {widget(two), widget(two) + "  retention: 3\n", "warning unknown-keyword"},
		"pruning is switched on for the CRD": {
			widget(two) + "  preserveUnknownFields: true\n", widget(open) + "        " + preserve + "\n",
			"error pruning metadata",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := compare(t, test.old, test.next)
			gomega.NewWithT(t).Expect(strings.Join(got, "; ")).To(gomega.Equal(test.want))
		})
	}
}

// wide is a spec with many fields of one schema.
func wide(fields int, schema string) string {
	var all []string
	for i := range fields {
		all = append(all, fmt.Sprintf("f%d: %s", i, schema))
	}
	return widget("{type: object, properties: {" + strings.Join(all, ", ") + "}}")
}

func TestOnlyAWideStructRunsOutOfObjects(t *testing.T) {
	g := gomega.NewWithT(t)
	lastOf := func(fields int) report.Finding {
		_, findings := compare(t, wide(fields, integer), wide(fields, with(integer, "maximum: 9")))
		g.Expect(findings.Count(report.Error)).To(gomega.Equal(fields))
		return findings[fields-1]
	}
	g.Expect(lastOf(narrowing.MaxShown + 1).Object).To(gomega.HaveKey("spec"))
	g.Expect(lastOf(narrowing.Wide + 1)).To(gomega.And(
		gomega.HaveField("Value", "10"), gomega.HaveField("Object", gomega.BeNil())))
}

func BenchmarkLargeSchemas(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		members := make([]string, size)
		for i := range members {
			members[i] = fmt.Sprintf("v%dx%d", i*7919%100003, i)
		}
		enum := func(members []string) string {
			return widget(leaf("{type: string, enum: [" + strings.Join(members, ", ") + "]}"))
		}
		for name, change := range map[string][2]string{
			"wider enum":     {enum(members[1:]), enum(members)},
			"narrower enum":  {enum(members), enum(members[:size/2])},
			"bounded enum":   {enum(members), strings.Replace(enum(members), "enum:", "maxLength: 64, enum:", 1)},
			"narrowed field": {wide(size/5, integer), wide(size/5, with(integer, "maximum: 9"))},
			"removed field":  {wide(size/5, integer), wide(1, integer)},
		} {
			b.Run(fmt.Sprint(name, " ", size), func(b *testing.B) {
				before, after := read(b, change[0]), read(b, change[1])
				for b.Loop() {
					_, err := Compare(before, after, release.Oldest)
					gomega.NewWithT(b).Expect(err).NotTo(gomega.HaveOccurred())
				}
			})
		}
	}
}
