package crdfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// The schema starts on line 3 of widgets.
var widgets = widget.Manifest(`{type: object, properties: {
      ports: {type: array, items: {
        type: integer,
        maximum: 9}}}}`)

const patch = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, spec: {}}"

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, tree := t.TempDir(), fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	gomega.NewWithT(t).Expect(os.CopyFS(dir, tree)).To(gomega.Succeed())
	return dir
}

func TestAFolderIsReadWithItsSubfolders(t *testing.T) {
	g := gomega.NewWithT(t)
	set, err := crdfile.Read(folder(t, map[string]string{
		"a.yaml":         widgets,
		"bases/b.yml":    "kind: ConfigMap\n---\n" + strings.ReplaceAll(widgets, "widgets", "gadgets"),
		"patches/c.yaml": patch,
		"README.md":      "not: [yaml",
	}))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(set.CRDs).To(gomega.HaveExactElements(
		gomega.HaveField("Name", "gadgets.example.com"), gomega.HaveField("Name", "widgets.example.com")))
	g.Expect(set.CRDs[1].Spec.Names.ListKind).To(gomega.Equal("WidgetList"), "a default of the server's")

	kind := model.FromCRDs(set.CRDs[1]).Kinds[0]
	port := kind.Root.Find(model.ParsePath("ports[*]"))
	g.Expect(set.NodePos(kind, port, "").String()).To(gomega.HaveSuffix("a.yaml:4:28"))
	g.Expect(set.NodePos(kind, port, "maximum").String()).To(gomega.HaveSuffix("a.yaml:6:9"))
}

func TestABadFile(t *testing.T) {
	edited := func(old, replacement string) string { return strings.Replace(widgets, old, replacement, 1) }
	for content, want := range map[string]string{
		"kind: ConfigMap":                    `a.yaml holds no CustomResourceDefinition`,
		patch:                                `a.yaml:1:\d+: a CRD needs metadata.name, `,
		widgets + "\n---\n" + widgets:        `a.yaml:8:\d+: CRD widgets.example.com is already defined at .*a.yaml:1:`,
		edited("io/v1", "io/v1beta1"):        `a.yaml:1:2: apiVersion is "apiextensions.k8s.io/v1beta1"`,
		edited("served: true", "served: 1"):  `a.yaml:1:1: CRD widgets.example.com: .*served`,
		edited("openAPIV3Schema", "openAPI"): `a.yaml:3:5: version v1 of CRD widgets.example.com has no schema`,
	} {
		_, err := crdfile.Read(filepath.Join(folder(t, map[string]string{"a.yaml": content}), "a.yaml"))
		gomega.NewWithT(t).Expect(err).To(gomega.MatchError(gomega.MatchRegexp(want)))
	}
}
