package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"
)

func TestSeveralFolders(t *testing.T) {
	g := gomega.NewWithT(t)
	cfg, err := loadText(t, `packages: [./...]
output:
  crds: [chart/crds, {dir: lean, packages: [./api/...], maxDescLen: 0}]
  clients: {versionedName: kube, applyConfigName: false}
`)
	g.Expect(err).To(gomega.Succeed())
	g.Expect(cfg.Output.CRDs).To(gomega.Equal(CRDFolders{
		{Dir: "chart/crds"}, {Dir: "lean", Packages: []string{"./api/..."}, MaxDescLen: new(0)},
	}))
	want := NewClientset("generated")
	want.VersionedName, want.ApplyConfigName = "kube", ""
	g.Expect(cfg.Output.Clients).To(gomega.Equal(Clientsets{want}))
	g.Expect(cfg.PosOfOutput("./api/...").String()).To(gomega.HaveSuffix("crdsmith.yaml:3:45"))
}

func TestFaultsInEntries(t *testing.T) {
	for output, want := range map[string]string{
		"clients: {listerName: x}":                   `2:20: unknown key "listerName"; did you mean "listersName"?`,
		"clients: [a, {dir: b, listersName: false}]": "2:29: informers need listers",
		"clients: {versionedName: a-b}":              "a versionedName that can name a Go package",
		"clients: {listersName: ../x}":               "2:9: want a folder below generated, not ../x",
		"helm: true":                                 "2:1: name a folder among the chart's templates",
		"rbac: {fileName: a/b.yaml}":                 "fileName: want a name without a folder",
		"clients: {applyConfigExternals: {a: b}}":    "2:43: applyConfigExternals: want",
		"clients: {pluralExceptions: {A: 'b:c'}}":    "2:39: pluralExceptions: want",
		"crds: [a, {dir: a/../../b}]":                "2:26: want a folder in the repository",
		"tests: ., testsModule: true":                "2:20: testsModule: the suite needs a folder of its own",
	} {
		t.Run(output, func(t *testing.T) {
			_, err := loadText(t, "packages: [.]\noutput: {"+output+"}")
			gomega.NewWithT(t).Expect(err).To(gomega.MatchError(gomega.ContainSubstring(want)))
		})
	}
}

func TestNestedModules(t *testing.T) {
	g := gomega.NewWithT(t)
	_, err := loadText(t, "packages: [./api/...]")
	g.Expect(err).To(gomega.Succeed())
	for _, module := range []string{".", "api", "validation-tests", "tools"} {
		g.Expect(os.MkdirAll(module, 0o755)).To(gomega.Succeed())
		g.Expect(os.WriteFile(filepath.Join(module, "go.mod"), nil, 0o644)).To(gomega.Succeed())
	}
	g.Expect(Find("api")).To(gomega.HaveField("Packages", []string{"./api/..."}))
	g.Expect(Find("validation-tests")).To(gomega.HaveField("Packages", []string{"./api/..."}))
	g.Expect(Find("tools")).Error().To(gomega.MatchError(ErrNotFound))

	own := []byte("packages: [./v1]\noutput: {docs: ../site}")
	g.Expect(os.WriteFile(filepath.Join("api", FileName), own, 0o644)).To(gomega.Succeed())
	g.Expect(Find("api")).To(gomega.HaveField("Output.Docs", Folder("../site")))
}
