package diff

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// widget is a CRD whose spec has the given schema, on line 16.
func widget(spec string) string {
	return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets, shortNames: [w]}
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: ` + spec + "\n"
}

// leaf is a spec with the one field x.
func leaf(x string) string { return "{type: object, properties: {x: " + x + "}}" }

func ruled(schema string, rules ...string) string {
	for i, rule := range rules {
		rules[i] = fmt.Sprintf("{rule: %q}", rule)
	}
	return strings.TrimSuffix(schema, "}") + ", x-kubernetes-validations: [" + strings.Join(rules, ", ") + "]}"
}

func read(t testing.TB, manifest string) *crdfile.Set {
	path := filepath.Join(t.TempDir(), "crd.yaml")
	g := gomega.NewWithT(t)
	g.Expect(os.WriteFile(path, []byte(manifest), 0o600)).To(gomega.Succeed())
	set, err := crdfile.Read(path)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	return set
}

// compare returns "severity cause path" for each finding, once it has replayed the finding's witness.
func compare(t testing.TB, old, next string) (summaries []string, findings report.List) {
	g := gomega.NewWithT(t)
	before, after := read(t, old), read(t, next)
	findings, err := Compare(before, after, release.Oldest)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for _, f := range findings {
		summaries = append(summaries, strings.TrimSpace(fmt.Sprintf("%s %s %s", f.Severity, f.Cause, f.Path)))
		if f.Refusal == "" {
			continue
		}
		judge := release.Newest
		if f.AdmittedBefore != "" {
			judge = release.Oldest
		}
		for set, want := range map[*crdfile.Set]bool{before: true, after: false} {
			v, err := admit.New(set.CRDs[0], f.Version, judge)
			g.Expect(err).NotTo(gomega.HaveOccurred())
			result := v.Store(f.Object, false)
			if f.OldObject != nil {
				result = v.Replace(f.OldObject, f.Object, false)
			}
			g.Expect(result.Admitted()).To(gomega.Equal(want), "%s: %v", f.Message, f.Object)
		}
	}
	return summaries, findings
}

const (
	str     = "{type: string}"
	integer = "{type: integer}"
	strs    = "{type: array, items: {type: string}}"
	dict    = "{type: object, additionalProperties: {type: string}}"
	two     = "{type: object, properties: {a: {type: integer}, b: {type: integer}}}"
	three   = "{type: object, properties: {a: {type: integer}, b: {type: integer}, c: {type: integer}}}"
	open    = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
)
