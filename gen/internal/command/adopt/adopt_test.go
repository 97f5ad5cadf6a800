package adopt

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"golang.org/x/mod/modfile"
	"golang.org/x/tools/txtar"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

const (
	kind  = "package v1\ntype Widget struct {\n\tmetav1.TypeMeta\n\tmetav1.ObjectMeta\n}\n"
	group = "// +groupName=example.com\n"

	requirement = "require k8s.io/client-go v0.36.0\n"
)

func tree(t *testing.T, archive string) string {
	t.Helper()
	files, err := txtar.FS(txtar.Parse([]byte("-- go.mod --\nmodule example.com/op\n" + requirement + archive)))
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	dir := t.TempDir()
	gomega.NewWithT(t).Expect(os.CopyFS(dir, files)).To(gomega.Succeed())
	return dir
}

func initialise(t *testing.T, dir string) *Proposal {
	t.Helper()
	proposal, err := Propose(t.Context(), dir)
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	gomega.NewWithT(t).Expect(Write(t.Context(), proposal.Config)).To(gomega.Succeed())
	return proposal
}

func TestInit(t *testing.T) {
	for name, c := range map[string]struct {
		archive string
		want    func(*config.Config)
	}{
		"plain": {
			"-- types/v1/t.go --\n" + group + kind +
				"-- vendor/x/t.go --\n" + group + kind + "-- testdata/t.go --\n" + group + kind,
			func(c *config.Config) { c.Packages = []string{"./types/v1"} },
		},
		"at the root, beside a CRD folder": {
			"-- t.go --\n" + group + kind + "-- crds/kustomization.yaml --\n",
			func(c *config.Config) {
				c.Packages, c.Output.Kustomization, c.Output.Embed = []string{"."}, false, false
			},
		},
		"kubebuilder": {
			"-- PROJECT --\n-- hack/boilerplate.go.txt --\n// Copyright YEAR.\n" +
				"-- api/a/v1/t.go --\n" + group + kind + "-- api/b/v2/t.go --\n" + group + kind +
				"-- internal/options/o.go --\n//+kubebuilder:object:generate=true\npackage options\n" +
				"-- Makefile --\n# crd:ignoreUnexportedFields=true output:crd:dir=old\nmanifests:\n" +
				"\t$(GEN) crd:allowDangerousTypes=true,maxDescLen=0 paths=./... " +
				"output:crd:artifacts:config=config/crd/bases\n",
			func(c *config.Config) {
				c.Packages = []string{"./api/...", "./internal/options"}
				c.Header, c.Year = "hack/boilerplate.go.txt", strconv.Itoa(time.Now().Year())
				c.CRD = config.CRDOptions{AllowDangerousTypes: true, MaxDescLen: new(0)}
				c.Output.CRDs[0].Dir, c.Output.Kustomization, c.Output.Embed = "config/crd/bases", false, false
			},
		},
		"an API module, whose generators run in it": {
			"-- apis/a/go.mod --\nmodule example.com/op/a\n-- apis/a/v1/t.go --\n" + group + kind +
				"-- hack/head --\n-- Makefile --\ngen:\n" +
				"\tcd apis/a; $(GEN) object:headerFile=../../hack/head crd paths=./... output:crd:dir=../../kinds\n",
			func(c *config.Config) {
				c.Packages, c.Header, c.Output.Clients = []string{"./apis/a/..."}, "hack/head", nil
				c.Output.CRDs[0].Dir, c.Output.Kustomization, c.Output.Embed = "kinds", false, false
			},
		},
		"two published clientsets": {
			"-- api/a/v1/t.go --\n" + group + kind + "-- api/b/v1/t.go --\n" + group + kind +
				"-- one/" + clientsetFile + " --\n-- one/listers/doc.go --\n-- two/" + clientsetFile + " --\n" +
				"-- one/clientset/versioned/scheme/register.go --\n\"example.com/op/api/b/v1\"\n" +
				"-- two/clientset/versioned/scheme/register.go --\n\"example.com/op/api/a/v1\"\n",
			func(c *config.Config) {
				one := config.Clientset{
					Dir: "one", Packages: []string{"./api/b/v1"}, TaggedOnly: true,
					ClientsetName: "clientset", VersionedName: "versioned", ListersName: "listers",
				}
				two := one
				two.Dir, two.Packages, two.ListersName = "two", []string{"./api/a/v1"}, ""
				c.Packages, c.Output.Clients = []string{"./api/..."}, config.Clientsets{one, two}
			},
		},
		"code-generator and a chart, saved on Windows": {
			"-- pkg/apis/a/v1/t.go --\n\ufeff" + strings.ReplaceAll(group+kind, "\n", "\r\n") +
				"-- pkg/client/clientset/versioned/clientset.go --\npackage versioned\n-- hack/header --\n" +
				"-- Makefile --\ngen:\r\n\tcontroller-gen object:headerFile=\"./hack/header\" " +
				"crd paths=./... output:crd:dir=./chart/crds/\r\n",
			func(c *config.Config) {
				c.Packages, c.Header, c.Output.Clients[0].Dir = []string{"./pkg/apis/..."}, "hack/header", "pkg/client"
				c.Output.CRDs[0].Dir, c.Output.Kustomization, c.Output.Embed = "chart/crds", false, false
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, dir := gomega.NewWithT(t), tree(t, c.archive)
			g.Expect(initialise(t, dir).Warnings).To(gomega.BeEmpty())
			want := config.Default(dir)
			want.Output.TestsModule = true
			c.want(want)
			g.Expect(config.Find(dir)).To(gomega.Equal(want))
		})
	}
}

func TestInitRefuses(t *testing.T) {
	for name, c := range map[string]struct{ archive, want string }{
		"existing file": {
			"-- crdsmith.yaml --\nmine\n-- t.go --\n" + group + kind,
			"crdsmith.yaml:1:1: the file exists",
		},
		"no API": {
			"-- main.go --\npackage main // ObjectMeta\n-- broken.go --\nObjectMeta {",
			"found no API package",
		},
		"syntax error": {
			"-- t.go --\n" + group + "pakage v1",
			"t.go:2:1: warning: expected 'package'",
		},
		"no group": {
			"-- t.go --\n" + kind,
			"t.go:2:6: warning: this kind gets no CRD until its package has a marker",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, dir := gomega.NewWithT(t), tree(t, c.archive)
			before, _ := os.ReadFile(filepath.Join(dir, config.FileName))
			_, err := Propose(t.Context(), dir)
			g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring(c.want)))
			after, _ := os.ReadFile(filepath.Join(dir, config.FileName))
			g.Expect(after).To(gomega.Equal(before))
		})
	}
}

func TestAdvice(t *testing.T) {
	imported := imports(output.Files{
		"a.go": []byte(`package a; import ("fmt"; "example.com/op/api"; "k8s.io/client-go/rest"; "` +
			crdsmith + `/crdtest")`),
		"a.yaml": nil,
	})
	const both = crdsmith + " v1.0.0\nk8s.io/client-go v0.37.2"
	for _, c := range []struct{ require, own, want string }{
		{both, "v1.0.0", "^$"},
		{both + " // indirect", "v1.0.0", "Run `go mod tidy`.$"},
		{
			"k8s.io/apimachinery v0.35.0", "v1.0.0",
			"`go get k8s.io/client-go@v0.35.0 " + crdsmith + "@v1.0.0 && go mod tidy`.*testsModule[^`]*$",
		},
		{"k8s.io/apimachinery v0.38.1", "", "`go get k8s.io/client-go@v0.38.1 && go mod tidy`"},
		{both + "\nk8s.io/apimachinery v0.34.1", "", "^This module has Kubernetes libraries v0.34.1"},
	} {
		g := gomega.NewWithT(t)
		module, err := modfile.ParseLax("go.mod", []byte("module example.com/op\nrequire (\n"+c.require+"\n)"), nil)
		g.Expect(err).To(gomega.Succeed())
		g.Expect(strings.Join(userModule{goMod: module, folder: "."}.advise(imported, c.own), " ")).
			To(gomega.MatchRegexp(c.want), c.require)
	}
}

// Whatever a Makefile says, init writes a file that loads as what it proposed.
func FuzzMakefile(f *testing.F) {
	for _, seed := range []string{
		"crd:maxDescLen=0,allowDangerousTypes=true output:crd:dir=./a/b/", "crd output:crd:dir=../a",
		"crd output:crd:dir=false", "crd output:dir=1.0 rbac:roleName=1,fileName=.. webhook",
		"output:crd:dir=- crd:maxDescLen=99999999999999999999", "object:headerFile=go.mod,year=x",
		"crd $(A)\nA = $(A)$(A)", "crd $(", "crd; while true; do :; done", "crd\ndefine A",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, arguments string) {
		dir := tree(t, "-- t.go --\n"+group+kind)
		makefile := []byte("all:\n\tcontroller-gen " + arguments)
		gomega.NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, "Makefile"), makefile, 0o644)).To(gomega.Succeed())
		proposed := initialise(t, dir).Config
		gomega.NewWithT(t).Expect(config.Find(dir)).To(gomega.Equal(proposed))
	})
}
