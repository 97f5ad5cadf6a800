package check

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// Each kind has the same Go type, and a CRD that was written by hand.
func TestCRDsThatDifferFromGo(t *testing.T) {
	const guarded = `{type: integer, x-kubernetes-validations: [{rule: "self >= 0"}]}`
	spec := func(schema string) string { return "{type: object, properties: {spec: " + schema + "}}" }
	fields := func(properties string) string { return spec("{type: object, properties: {" + properties + "}}") }
	cases := []struct {
		kind, schema, subresources string
		// second is the schema of another served version, which has no Go type.
		second string
		// want has the verdicts other than proved, and the findings.
		want []string
	}{
		{kind: "Schemaless", schema: "{type: object, x-kubernetes-preserve-unknown-fields: true}", want: []string{
			"unsafe", "poison", "round-trip",
		}},
		{kind: "Mapped", schema: spec("{type: object, additionalProperties: {type: string}}"), want: []string{
			"unsafe spec", "tested spec[*]", "poison spec", "round-trip spec",
		}},
		{
			kind: "Listed", schema: fields("sizes: {type: object, properties: {a: {type: string}}}"),
			want: []string{"unsafe spec.sizes.a", "poison spec.sizes.a"},
		},
		{
			kind:   "Keyed",
			schema: fields("shards: {type: object, properties: {a: {type: string}}}"),
			want:   []string{"unsafe spec.shards", "poison spec.shards"},
		},
		{
			kind: "Merged", schema: fields(`shards: {type: object, additionalProperties: {type: string}, ` +
				`maxProperties: 4, x-kubernetes-validations: [{rule: "self.all(k, k in ['1', '01'])"}]}`),
			want: []string{"round-trip spec.shards"},
		},
		{
			kind:   "Inherited",
			schema: fields("parts: {type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object}}"),
			want:   []string{"unsafe spec.parts[*]", "poison spec.parts[*]", "round-trip spec.parts[*]"},
		},
		{
			kind: "Overruled", schema: fields("name: {type: string, x-kubernetes-int-or-string: true}"),
			want: []string{"unsafe spec.name", "poison spec.name"},
		},
		{
			kind: "Unguarded", schema: fields("size: {type: integer}"),
			want: []string{"unsafe spec.size from 1.36", "poison spec.size before 1.36"},
		},
		{kind: "Guarded", schema: fields("size: " + guarded)},
		{kind: "Twinned", schema: fields("size: " + guarded), second: fields("size: " + guarded)},
		{
			kind: "Outguarded", schema: fields("size: " + guarded), second: fields("size: {type: integer}"),
			want: []string{"tested spec.size"},
		},
		{
			kind: "Outkept", schema: fields("size: " + guarded),
			second: spec("{type: object, x-kubernetes-preserve-unknown-fields: true}"), want: []string{"tested spec"},
		},
		{
			kind: "Outkeyed", schema: fields(`shards: {type: object, additionalProperties: {type: string}, ` +
				`maxProperties: 4, x-kubernetes-validations: [{rule: "self.all(k, k in ['1'])"}]}`),
			second: fields("shards: {type: object, additionalProperties: {type: string}}"),
			want:   []string{"tested spec.shards"},
		},
		{
			kind: "Skipped", schema: spec(`{type: object, x-kubernetes-validations: [{rule: "self == self"}], ` +
				`properties: {size: {type: integer}, a__b__c: {type: integer}}}`),
			want: []string{"unsafe spec.a__b__c from 1.36", "poison spec.a__b__c before 1.36"},
		},
		{
			kind: "Octets", schema: fields("octets: {type: array, items: {type: integer, minimum: 1, maximum: 1}}"),
			want: []string{"round-trip spec.octets"},
		},
		{
			kind: "Scaled", schema: fields("size: {type: integer}"),
			subresources: "scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}",
			want:         []string{"round-trip spec.size", "dead-path"}, // it has no status
		},
		{
			kind: "Endless", schema: fields("parts: " + strings.Repeat("{type: array, minItems: 2000, items: ", 3) +
				"{type: string}}}}"),
			want: []string{"install spec.parts[*]"},
		},
	}

	var kinds, crds string
	for _, c := range cases {
		kinds += "type " + c.kind + " Widget\n"
		second := ""
		if c.second != "" {
			second = "- {name: v2, served: true, storage: false, schema: {openAPIV3Schema: " + c.second + "}}"
		}
		crds += fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: %[1]s, plural: %[2]s}
  versions:
  - {name: v1, served: true, storage: true, subresources: {%[4]s}, schema: {openAPIV3Schema: %[3]s}}
  %[5]s
`, c.kind, strings.ToLower(c.kind)+"es", c.schema, c.subresources, second)
	}
	dir := standalone(t, fixture.Widget(`
	Name   string           ´json:"name,omitempty"´
	Size   int64            ´json:"size,omitempty"´
	Odd    int64            ´json:"a__b__c,omitempty"´
	Sizes  map[string]int64 ´json:"sizes,omitempty"´
	Shards map[int]string   ´json:"shards,omitempty"´
	Octets []Octet          ´json:"octets,omitempty"´
	Parts  []Part           ´json:"parts,omitempty"´`, `
type Octet uint8

type Part struct {
	Name string ´json:"name,omitempty"´
}
`+kinds)+"-- crds.yaml --\n"+crds)
	p, r := loadAndCheck(t, project.Request{Dir: dir, CRDs: filepath.Join(dir, "crds.yaml")})

	got := map[string][]string{}
	note := func(place report.Place, what, when, release string) {
		text := strings.TrimSpace(what + " " + place.Path)
		if release != "" {
			text += when + release
		}
		got[place.Kind] = append(got[place.Kind], text)
	}
	for _, f := range r.Fields {
		if f.Verdict != report.Proved {
			note(f.Place, string(f.Verdict), " from ", f.ProvedFrom)
		}
	}
	for _, f := range r.Findings {
		note(f.Place, f.Rule, " before ", f.AdmittedBefore)
	}
	for _, c := range cases {
		t.Run(c.kind, func(t *testing.T) { gomega.NewWithT(t).Expect(got[c.kind]).To(gomega.ConsistOf(c.want)) })
	}
	confirm(t, p, r)
}
