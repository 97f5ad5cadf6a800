package scan

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdsmith/crdsmith/gen/internal/command/internal/poison"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// offline returns the scan of a Widget with that schema for its spec, which replaces one with the schema installed.
func offline(t *testing.T, installed, schema string) *kindScan {
	kind := model.FromCRDs(widget.Spec(schema)).Kinds[0]
	k := &kindScan{kind: kind, source: kind.Version, upgrade: upgrade{next: kind.Resource}}
	gomega.NewWithT(t).Expect(k.prepare(widget.Spec(installed))).To(gomega.Succeed())
	return k
}

func findingsIn(t *testing.T, k *kindScan, spec string) []Finding {
	findings, err := k.scanObject(t.Context(), &unstructured.Unstructured{Object: widget.Object("spec: " + spec)})
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return findings
}

func TestWhereAFindingIsAndWhatItQuotes(t *testing.T) {
	g := gomega.NewWithT(t)
	k := offline(t, "{type: object}", `{type: object, x-kubernetes-validations: [{rule: self.group == oldSelf.group}],
    properties: {
      group: {type: string, maxLength: 1, default: a},
      name: {type: string, pattern: "^a"},
      ttl: {type: string, x-kubernetes-validations: [{rule: "duration(self) > duration('0s')"}]},
      pools: {type: object, x-kubernetes-validations: [{rule: self == oldSelf}],
        additionalProperties: {type: object, required: [zone], properties: {zone: {type: string}}}}}}`)
	type place struct {
		rule, path, value string
		immutable         bool
	}
	for spec, want := range map[string]place{
		"{group: ab}":                         {Refused, "spec.group", "", true},
		"{name: b}":                           {Refused, "spec.name", "b", false},
		"{ttl: 1hr}":                          {Refused, "spec.ttl", "1hr", false},
		"{pools: {a.b: {}}}":                  {Refused, "spec.pools[a.b].zone", "", true},
		"{pools: {a.b: {zone: z, extra: 1}}}": {Pruned, "spec.pools[a.b].extra", "", true},
	} {
		findings := findingsIn(t, k, spec)
		g.Expect(findings).To(gomega.HaveLen(1), spec)
		f := findings[0]
		g.Expect(place{f.Rule, f.Path, f.Value, f.Immutable}).To(gomega.Equal(want))
	}
}

func TestNoPasswordIsShown(t *testing.T) {
	g := gomega.NewWithT(t)
	const installed = "{type: object, properties: {former: {type: string, format: password}}}"
	k := offline(t, installed, `{type: object, properties: {
      short: {type: string, format: password, minLength: 16},
      former: {type: string, format: uuid},
      plain: {type: string, format: password, x-kubernetes-validations: [{rule: "size(self) > 9", message: too short}]},
      parsed: {type: string, format: password, x-kubernetes-validations: [{rule: "url(self).getHost() != ''"}]},
      set: {type: array, x-kubernetes-list-type: set, items: {type: string, format: password}},
      both: {type: string, allOf: [{format: password}, {format: uuid}]},
      either: {type: string, format: uuid, anyOf: [{format: password}]},
      outer: {type: object, allOf: [{properties: {word: {format: password}}}],
        properties: {word: {type: string, format: uuid}}},
      byUser: {type: object, format: password, additionalProperties: {type: string, enum: [a]}},
      login: {type: object, properties: {user: {type: string}, word: {type: string, format: password}},
        x-kubernetes-validations: [
          {rule: self.user != 'root', fieldPath: .user, messageExpression: "'not with ' + self.word"}]}}}`)
	for spec, says := range map[string]string{
		"{short: sesame}":                     "at least 16 chars",
		"{former: sesame}":                    "must be of type uuid",
		"{plain: sesame}":                     "too short",
		"{parsed: sesame}":                    "cannot be evaluated",
		"{set: [sesame, sesame]}":             "Duplicate value",
		"{both: sesame}":                      "must be of type uuid",
		"{either: sesame}":                    "must be of type uuid",
		"{outer: {word: sesame}}":             "must be of type uuid",
		"{byUser: {root: sesame}}":            "supported values",
		"{login: {user: root, word: sesame}}": "is not shown",
	} {
		g.Expect(json.Marshal(findingsIn(t, k, spec))).
			To(gomega.And(gomega.ContainSubstring(says), gomega.Not(gomega.ContainSubstring("sesame"))))
	}
	undecodable := poison.Value{At: location.Location{}.Field("spec").Field("set"), Text: "sesame", Err: "bad: sesame"}
	g.Expect(json.Marshal(wording{kind: k.kind, secrets: k.secrets}.poison(undecodable))).
		NotTo(gomega.ContainSubstring("sesame"))
}

func TestAnInterruptedObjectIsNotClean(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	k := offline(t, "{type: object}", "{type: object}")
	_, err := k.scanObject(ctx, &unstructured.Unstructured{Object: widget.Object("spec: {}")})
	gomega.NewWithT(t).Expect(err).To(gomega.MatchError(context.Canceled))
}

func TestQuotesSuitTheShell(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(shellQuote("--context=a", "windows")).To(gomega.Equal("--context=a"))
	g.Expect(shellQuote("--as=it's me", "linux")).To(gomega.Equal(`'--as=it'\''s me'`))
	g.Expect(shellQuote(`--kubeconfig=C:\my files\`, "windows")).To(gomega.Equal(`"--kubeconfig=C:\my files\\"`))
}
