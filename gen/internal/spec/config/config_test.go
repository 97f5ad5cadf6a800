package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/report"
)

func loadText(t *testing.T, content string) (*Config, error) {
	t.Chdir(t.TempDir())
	gomega.NewWithT(t).Expect(os.WriteFile(FileName, []byte(content), 0o644)).To(gomega.Succeed())
	return Find(".")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "packages: [./api/...]\nminKubernetesVersion: \"1.40\"\nharden: false\n" +
		"output:\n  docs: false\n  crds: config/crd\n"
	for name, content := range map[string]string{
		"clean":             clean,
		"BOM and CRLF":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"empty documents":   "---\n# settings\n---\n" + clean + "---\n",
		"unquoted version":  strings.ReplaceAll(clean, `"`, ""),
		"decorated folder":  strings.Replace(clean, "config/crd", "./config/crd/", 1),
		"default made true": clean + "  tests: true\n",
	} {
		t.Run(name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			cfg, err := loadText(t, content)
			g.Expect(err).NotTo(gomega.HaveOccurred())
			want := Default(cfg.Dir)
			want.Packages, want.MinKubernetesVersion, want.Harden = []string{"./api/..."}, "1.40", false
			want.Output.Docs, want.Output.CRDs = "", CRDFolders{{Dir: "config/crd"}}
			g.Expect(cfg).To(gomega.Equal(want))
		})
	}
}

func TestFaultsNameTheLine(t *testing.T) {
	const first = "packages: [./api]\n"
	for content, want := range map[string]string{
		"":                                   "crdsmith.yaml:1:1: packages: name at least one",
		first + "hardn: false":               `crdsmith.yaml:2:1: unknown key "hardn"; did you mean "harden"?`,
		first + "output:\n  test: x":         `crdsmith.yaml:3:3: unknown key "test"; did you mean "tests"?`,
		first + "output:\n  crds: ../x":      "crdsmith.yaml:3:9: want a folder in the repository",
		first + "output:\n  crds: /x":        "crdsmith.yaml:3:1: want a folder, relative to this file",
		first + "buildTags: [a b]":           "crdsmith.yaml:2:12: buildTags: want one tag",
		first + "conversion: {servic: {}}":   `crdsmith.yaml:2:14: unknown key "servic"`,
		first + "conversion: {service: {}}":  "crdsmith.yaml:2:14: conversion.service: give the namespace",
		first + "check: maybe":               "crdsmith.yaml:2:8: check: want error, warn or off",
		first + "version: 2":                 "crdsmith.yaml:2:10: version: this crdsmith reads format 1",
		first + "minKubernetesVersion: 1.3":  "crdsmith.yaml:2:23: minKubernetesVersion: want a release from 1.30 on",
		first + first:                        `crdsmith.yaml:2:1: mapping key "packages" already defined`,
		first + "---\ncheck: warn":           "crdsmith.yaml:3:1: a second YAML document",
		first + "waivers:\n- {rule: poison}": "crdsmith.yaml:3:3: a waiver needs",
		first + "output:\n\tdocs: false":     "crdsmith.yaml:3:1: found character that cannot start any token",
		first + strings.Repeat("#\n", 1<<19): "crdsmith.yaml:1:1: the file is larger than the limit",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := loadText(t, content)
			g := gomega.NewWithT(t)
			g.Expect(err).To(gomega.BeAssignableToTypeOf(report.List{}))
			g.Expect(err).To(gomega.MatchError(gomega.HavePrefix(want)))
		})
	}
}

func TestFindStopsAtTheModule(t *testing.T) {
	g := gomega.NewWithT(t)
	_, err := loadText(t, "packages: [./api]")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(os.MkdirAll("a/b", 0o755)).To(gomega.Succeed())
	g.Expect(Find("a/b")).To(gomega.HaveField("Packages", []string{"./api"}))

	g.Expect(os.WriteFile(filepath.Join("a", "go.mod"), nil, 0o644)).To(gomega.Succeed())
	g.Expect(Find("a/b")).Error().To(gomega.MatchError(ErrNotFound))
}

// Any text gives either a configuration whose folders stay in the project, or faults with a line.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"packages: [./api]\noutput: {crds: a/../b, docs: false}\nwaivers:\n- {rule: a, kind: B, reason: c}",
		"packages: &p [a]\nwaivers: *p", "<<: {packages: [a]}", "---\n---\n[]", "a", "output:\n\tdocs: /etc",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		g := gomega.NewWithT(t)
		cfg, err := (&reader{file: FileName}).read([]byte(content))
		if err != nil {
			g.Expect(err).To(gomega.HaveEach(gomega.HaveField("Pos.Line", gomega.BeNumerically(">", 0))))
			return
		}
		for _, folder := range valuesIn[Folder](cfg.Output) {
			g.Expect(filepath.IsLocal(folder.Join("file"))).To(gomega.BeTrue(), "%q", folder)
		}
	})
}
