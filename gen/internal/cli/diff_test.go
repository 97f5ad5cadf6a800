package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/report"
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

// commitAll makes dir a repository whose one commit has its files.
func commitAll(t *testing.T, dir string) {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for _, args := range []string{"init -q", "add -A", "-c user.name=a -c user.email=a@example.com commit -qm old"} {
		out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir}, strings.Fields(args)...)...).
			CombinedOutput()
		gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred(), "%s", out)
	}
}

func TestDiffGatesAPullRequest(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := t.TempDir()
	fixture.Write(t, dir, "real/widgets.yaml", sizedCRD)
	fixture.Write(t, dir, "config/README.md", "not: [yaml")
	g.Expect(os.Symlink("../real", filepath.Join(dir, "config/linked"))).To(gomega.Succeed())
	g.Expect(os.Symlink("../config", filepath.Join(dir, "config/loop"))).To(gomega.Succeed())
	commitAll(t, dir)
	fixture.Write(t, dir, "real/widgets.yaml", strings.Replace(sizedCRD, "size:", "count:", 1))
	fixture.Write(t, dir, "ok.yaml", "accepted:\n- {cause: removed-field, path: spec.size, reason: never read}\n")
	fixture.Write(t, dir, "unreasoned.yaml", "accepted:\n- {cause: removed-field, path: spec.size}\n")
	fixture.Write(t, dir, "misspelt.yaml", "accepted:\n- {cause: removed-field, paths: spec.size, reason: a}\n")
	t.Chdir(filepath.Join(dir, "config"))
	for _, test := range []struct {
		args string
		code int
		want string
	}{
		{"git:HEAD:config .", exitFindings, "git:HEAD:config/linked/widgets.yaml:16:"},
		{"git:HEAD:./linked/widgets.yaml .", exitFindings, "Widget v1 spec.size: the field is removed"},
		{"git:HEAD:real . -o sarif", exitFindings, `"uri": "real/widgets.yaml"`},
		{"git:HEAD: . --accept ../ok.yaml", exitClean, "0 breaking changes, 0 warnings, 1 accepted"},
		{"git:HEAD:real . --accept ../ok.yaml -o json", exitClean, `"reason": "never read"`},
		{". . --accept ../ok.yaml", exitClean, "ok.yaml:2:3: warning: spec.size: the entry for removed-field"},
		{". . --accept ../unreasoned.yaml", exitCannotRun, "unreasoned.yaml:2:3: an entry needs a cause, a reason"},
		{". . --accept ../misspelt.yaml", exitCannotRun, `unknown key "paths"`},
		{"git:gone:real .", exitCannotRun, "the repository has no gone"},
		{"git:HEAD:gone .", exitCannotRun, "the commit has no such file or folder"},
		{"git:HEAD .", exitCannotRun, "want git:REF:PATH"},
	} {
		var out strings.Builder
		code := Run(t.Context(), strings.Fields("diff "+test.args), &out, &out)
		g.Expect(out.String()).To(gomega.ContainSubstring(test.want), test.args)
		g.Expect(code).To(gomega.Equal(test.code), test.args)
	}
}

func TestDiffSaysWhatARollbackWouldMeet(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, fixture.Widget(`
	Size uint8 ´json:"size,omitempty"´
	Old uint8 ´json:"old,omitempty"´
	Name string ´json:"name"´`, ""))
	withFields := func(fields string) string {
		const both = "old: {type: integer}, forgotten: {type: string}, "
		return strings.Replace(sizedCRD, "size: {type: integer, maximum: 100}", both+fields, 1) +
			"        required: [spec]\n"
	}
	fixture.Write(t, dir, "crd.yaml",
		withFields("size: {type: integer, minimum: 0, maximum: 100}, name: {type: string}"))
	commitAll(t, dir)
	fixture.Write(t, dir, "crd.yaml", withFields("size: {type: integer, minimum: 0, maximum: 1000}, "+
		"name: {type: string, minLength: 1}, color: {type: string}, mode: {type: string, default: fast}, "+
		"limits: {type: object, properties: {a: {type: string}}}"))
	g.Expect(os.RemoveAll(filepath.Join(dir, "api"))).To(gomega.Succeed())
	t.Chdir(dir)

	var out, stderr strings.Builder
	args := strings.Fields("diff git:HEAD:crd.yaml crd.yaml -o json --rollback git:HEAD:api/...")
	g.Expect(Run(t.Context(), args, &out, &stderr)).To(gomega.Equal(exitFindings), stderr.String())
	var result struct{ Findings []report.FindingJSON }
	g.Expect(json.Unmarshal([]byte(out.String()), &result)).To(gomega.Succeed())
	var got []string
	for _, f := range result.Findings {
		got = append(got, f.Severity.String()+" "+f.Cause+" "+f.Path)
		g.Expect(f.Position).To(gomega.HavePrefix("crd.yaml:16:"))
		g.Expect(f.Object).To(gomega.HaveKey("spec"))
	}
	g.Expect(got).To(gomega.ConsistOf(
		"error rollback-poison spec.size", "error rollback-update spec.color", "error rollback-update spec.mode",
		"error rollback-update spec.limits",
		// Go has always written "" for an absent name, but only the new CRD refuses that.
		"error minLength spec.name", "error rollback-update spec.name",
		"warning rollback-poison spec.old", "warning rollback-update spec.forgotten",
	))
}
