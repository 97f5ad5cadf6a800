package cli

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const sizedCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: integer, maximum: 100}}}
`

func TestDiffReadsFilesAndFolders(t *testing.T) {
	page := fixture.Read(t, fixture.Root(), "docs/diff.md")
	_, shown, _ := strings.Cut(page, "$ crdsmith diff old.yaml new.yaml\n")
	shown, _, _ = strings.Cut(shown, "```")
	gomega.NewWithT(t).Expect(shown).NotTo(gomega.BeEmpty())

	dir := t.TempDir()
	t.Chdir(dir)
	for name, content := range map[string]string{
		"old.yaml":                  sizedCRD,
		"new.yaml":                  strings.Replace(sizedCRD, "100", "99", 1),
		"config/bases/widgets.yaml": "\uFEFF" + strings.ReplaceAll(sizedCRD, "\n", "\r\n"),
		"config/patches/patch.yaml": "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n" +
			"metadata: {name: widgets.example.com}\n",
		"config/kustomization.yaml": "resources: [bases]\n",
		"twice.yaml":                sizedCRD + "---\n" + sizedCRD,
		"beta.yaml":                 strings.Replace(sizedCRD, "k8s.io/v1", "k8s.io/v1beta1", 1),
	} {
		fixture.Write(t, dir, name, content)
	}
	for _, test := range []struct {
		args string
		code int
		want string
	}{
		{"new.yaml", exitFindings, shown},
		{"new.yaml -o json", exitFindings, `"rule": "breaking"`},
		{"config", exitClean, "0 breaking changes, 0 warnings"},
		{
			"twice.yaml", exitCannotRun,
			"twice.yaml:20:12: CRD widgets.example.com is already defined at twice.yaml:3:12",
		},
		{"beta.yaml", exitCannotRun, `beta.yaml:1:1: apiVersion is "apiextensions.k8s.io/v1beta1"`},
		{"config/kustomization.yaml", exitCannotRun, "holds no CustomResourceDefinition"},
		{"missing", exitCannotRun, "missing"},
	} {
		g := gomega.NewWithT(t)
		var out strings.Builder
		code := Run(t.Context(), strings.Fields("diff old.yaml "+test.args), &out, &out)
		g.Expect(code).To(gomega.Equal(test.code), test.args)
		g.Expect(out.String()).To(gomega.ContainSubstring(test.want))
	}
}

func TestDiffJudgesFromTheOldestReleaseGiven(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	fixture.Write(t, dir, "old.yaml", strings.Replace(sizedCRD, "maximum: 100", "format: int32", 1))
	fixture.Write(t, dir, "new.yaml", strings.Replace(sizedCRD, "100", "2147483647, format: int32", 1))
	for _, test := range []struct {
		flags string
		code  int
		want  string
	}{
		{"", exitFindings, "maximum 2147483647 is new, which narrows the field before Kubernetes 1.36"},
		{"--min-kubernetes-version 1.35 -o json", exitFindings, `"admittedBefore": "1.36"`},
		{"--min-kubernetes-version 1.36", exitClean, "0 breaking changes, 0 warnings"},
		{"--min-kubernetes-version 1.2", exitCannotRun, `--min-kubernetes-version: want a release from 1.30 on`},
	} {
		g := gomega.NewWithT(t)
		var out strings.Builder
		args := strings.Fields("diff old.yaml new.yaml " + test.flags)
		g.Expect(Run(t.Context(), args, &out, &out)).To(gomega.Equal(test.code), test.flags)
		g.Expect(out.String()).To(gomega.ContainSubstring(test.want))
	}
}
