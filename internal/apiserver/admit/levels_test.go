package admit

import (
	"encoding/json"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

func TestLevelsObjectAsTheWholeSchemaDoes(t *testing.T) {
	g := gomega.NewWithT(t)
	const pool = `{type: object, required: [name], maxProperties: 3, oneOf: [{required: [low]}, {required: [high]}],
	  properties: {name: {type: string, pattern: "^[a-c]$"}, low: {type: integer, minimum: 1},
	    high: {type: integer, nullable: true}, mode: {type: string, enum: [a]}}}`
	encoded, err := json.Marshal(widget.Value(`{type: object, properties: {one: ` + pool + `,
	  list: {type: array, maxItems: 2, items: ` + pool + `}, byKey: {type: object, additionalProperties: ` + pool + `},
	  closed: {type: object, additionalProperties: false, properties: {name: {type: string}}}}}`))
	g.Expect(err).To(gomega.Succeed())
	schema := &spec.Schema{}
	g.Expect(json.Unmarshal(encoded, schema)).To(gomega.Succeed())
	whole, byLevel := validation.NewSchemaValidatorFromOpenAPI(schema), newLevel(schema)

	const good = "{name: a, low: 1}"
	var values []any
	for _, p := range []string{
		good, "{name: a}", "{name: z, low: 1}", "{name: z, low: 2}", "{name: a, low: 0}", "{name: a, low: '1'}",
		"{name: a, low: null}", "{name: a, high: null}", "{low: 1}", "{name: a, low: 1, mode: b, x: 1}", "[]", "null",
	} {
		for _, text := range []string{
			"one: " + p, "closed: " + p, "byKey: {a: " + good + ", b: " + p + "}", "list: [" + good + ", " + p + "]",
			"list: [" + p + ", " + p + ", " + good + "], one: " + good,
		} {
			values = append(values, widget.Value("{"+text+"}"))
		}
	}
	messages := func(r *validate.Result) (all []string) {
		for _, err := range r.Errors {
			all = append(all, err.Error())
		}
		return all
	}
	admitted := 0
	for _, value := range values {
		want := messages(whole.Validate(value))
		g.Expect(messages(byLevel.Validate(value))).To(gomega.ConsistOf(want), "%v", value)
		if len(want) == 0 {
			admitted++
		}
		for _, old := range values {
			want := messages(whole.ValidateUpdate(value, old, validation.WithRatcheting(nil)))
			got := messages(byLevel.ValidateUpdate(value, old, validation.WithRatcheting(nil)))
			g.Expect(got).To(gomega.ConsistOf(want), "%v to %v", old, value)
		}
	}
	g.Expect(admitted).To(gomega.Equal(7))
}

func TestDefaultsAloneDefaultAsTheWholeSchemaDoes(t *testing.T) {
	g := gomega.NewWithT(t)
	const pool = `{type: object, default: {}, properties: {name: {type: string}, size: {type: integer, default: 1},
	  limit: {type: integer, nullable: true, default: 2}, tags: {type: array, items: {type: string}}}}`
	crd := widget.CRD(`{type: object, properties: {one: ` + pool + `, list: {type: array, items: ` + pool + `},
	  byKey: {type: object, additionalProperties: ` + pool + `},
	  plain: {type: object, properties: {a: {type: string}}}}}`)
	whole, err := Structural(crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	g.Expect(err).To(gomega.Succeed())
	g.Expect(Defaults(whole).Properties).NotTo(gomega.HaveKey("plain"))
	g.Expect(Defaults(new(whole.Properties["plain"]))).To(gomega.BeNil())

	for _, p := range []string{"null", "{}", "{name: null, size: null, limit: null, tags: [null]}", "{size: 5}"} {
		text := "{one: " + p + ", list: [" + p + "], byKey: {a: " + p + "}, plain: {a: null}}"
		got, want := widget.Value(text), widget.Value(text)
		defaulting.Default(got, Defaults(whole))
		defaulting.Default(want, whole)
		g.Expect(got).To(gomega.Equal(want), text)
	}
}
