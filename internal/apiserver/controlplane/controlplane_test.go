package controlplane

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"
	"golang.org/x/mod/modfile"
)

// emptyMachine hides every real store, and returns the three that Find searches.
func emptyMachine(t *testing.T) (project, cache, envtest string) {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv(assetsVariable, "")
	write(t, filepath.Join(home, "op", "go.mod"), "")
	write(t, filepath.Join(home, "op", "test", "a_test.go"), "")
	t.Chdir(filepath.Join(home, "op", "test"))
	all := stores()
	return all[0], all[len(all)-2], all[len(all)-1]
}

func write(t *testing.T, name, text string) {
	t.Helper()
	gomega.NewWithT(t).Expect(os.MkdirAll(filepath.Dir(name), 0o755)).To(gomega.Succeed())
	gomega.NewWithT(t).Expect(os.WriteFile(name, []byte(text), 0o755)).To(gomega.Succeed())
}

// install puts a control plane in store, and returns its folder.
func install(t *testing.T, store, version string) string {
	t.Helper()
	dir := filepath.Join(store, version+platformSuffix)
	write(t, filepath.Join(dir, "kube-apiserver"), "")
	write(t, filepath.Join(dir, "etcd"), "")
	return dir
}

func TestFindPrefersTheMostSpecificPlace(t *testing.T) {
	g := gomega.NewWithT(t)
	project, cache, envtest := emptyMachine(t)
	expectFound := func(want string) {
		t.Helper()
		g.Expect(Find()).To(gomega.Equal(want))
	}

	// One release is too old, and the other lacks a program.
	install(t, envtest, "1.29.5")
	write(t, filepath.Join(cache, "1.40.0"+platformSuffix, "etcd"), "")
	_, err := Find()
	g.Expect(err).To(gomega.MatchError(ErrNotFound))
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("`crdsmith controlplane`")))

	install(t, envtest, "1.31.9")
	expectFound(install(t, envtest, "1.31.10"))
	expectFound(install(t, cache, Version))
	expectFound(install(t, project, "1.30.0"))

	assets := install(t, t.TempDir(), "any")
	t.Setenv(assetsVariable, assets)
	expectFound(assets)

	t.Setenv(assetsVariable, t.TempDir())
	_, err = Find()
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring(assetsVariable)))
	g.Expect(err).NotTo(gomega.MatchError(ErrNotFound), "building would not help")
}

func TestFindTakesTheOldestReleaseThatTheProjectSupports(t *testing.T) {
	g := gomega.NewWithT(t)
	project, cache, _ := emptyMachine(t)
	configure := func(line string) { write(t, filepath.Join("..", "crdsmith.yaml"), "version: 1\n"+line) }
	oldest := install(t, project, "1.30.3")
	install(t, project, "1.34.1")
	patched := install(t, project, "1.34.3")
	install(t, project, "1.35.0")
	g.Expect(Find()).To(gomega.Equal(oldest))

	for line, want := range map[string]string{
		"":                             oldest,
		"minKubernetesVersion: 1.30":   oldest,
		`minKubernetesVersion: "1.32"`: patched,
		`minKubernetesVersion: "1.34"`: patched,
	} {
		configure(line)
		g.Expect(Find()).To(gomega.Equal(want), line)
	}

	configure(`minKubernetesVersion: "1.36"`)
	g.Expect(Find()).Error().To(gomega.MatchError(gomega.ContainSubstring("Kubernetes 1.36 or later")))
	configure(`minKubernetesVersion: "1.99"`)
	built := install(t, cache, Version)
	g.Expect(Find()).To(gomega.Equal(built))
	configure("minKubernetesVersion: soon")
	g.Expect(Find()).Error().To(gomega.MatchError(gomega.ContainSubstring("crdsmith.yaml: minKubernetesVersion")))
}

func TestASuiteInItsOwnModuleFollowsTheProject(t *testing.T) {
	project, _, _ := emptyMachine(t)
	install(t, project, "1.30.3")
	want := install(t, project, "1.34.3")
	write(t, filepath.Join("..", "crdsmith.yaml"), `minKubernetesVersion: "1.34"`)
	write(t, "go.mod", "module example.com/suite")
	gomega.NewWithT(t).Expect(Find()).To(gomega.Equal(want))
}

func TestVariablesNameSinglePrograms(t *testing.T) {
	g := gomega.NewWithT(t)
	project, _, _ := emptyMachine(t)
	elsewhere := install(t, t.TempDir(), "1.31.0")
	expect := func(apiserverDir, etcdDir string) {
		apiserver, etcd, err := Programs()
		g.Expect(err).To(gomega.Succeed())
		g.Expect(apiserver).To(gomega.Equal(filepath.Join(apiserverDir, "kube-apiserver")))
		g.Expect(etcd).To(gomega.Equal(filepath.Join(etcdDir, "etcd")))
	}
	t.Setenv("TEST_ASSET_KUBE_APISERVER", filepath.Join(elsewhere, "kube-apiserver"))
	t.Setenv("TEST_ASSET_ETCD", filepath.Join(elsewhere, "etcd"))
	expect(elsewhere, elsewhere)

	t.Setenv("TEST_ASSET_ETCD", "")
	expect(elsewhere, install(t, project, "1.34.3"))

	t.Setenv("TEST_ASSET_ETCD", filepath.Join(elsewhere, "absent"))
	_, _, err := Programs()
	g.Expect(err).To(gomega.MatchError(gomega.HavePrefix("TEST_ASSET_ETCD names no program")))
}

func TestFailedBuildLeavesNothingToFind(t *testing.T) {
	g := gomega.NewWithT(t)
	_, cache, _ := emptyMachine(t)
	// No sources on disk, and none to be had.
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOPROXY", "off")

	_, err := Build(t.Context(), io.Discard)
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("building kube-apiserver")))
	_, err = Find()
	g.Expect(err).To(gomega.MatchError(ErrNotFound))
	g.Expect(filepath.Glob(filepath.Join(cache, ".build-*"))).To(gomega.BeEmpty())
}

func TestEmbeddedModulePinsVersion(t *testing.T) {
	gomega.NewWithT(t).Expect(versions(t, goMod)).To(gomega.HaveKeyWithValue("k8s.io/kubernetes", "v"+Version))
}

// One library at another version, such as golang.org/x/net, has all of client-go compiled twice.
func TestEmbeddedModuleHasOurLibraryVersions(t *testing.T) {
	g := gomega.NewWithT(t)
	rootMod, err := os.ReadFile("../../../go.mod")
	g.Expect(err).To(gomega.Succeed())

	ours, theirs := versions(t, rootMod), versions(t, goMod)
	g.Expect(theirs).To(gomega.HaveKey("k8s.io/client-go"))
	for path, version := range theirs {
		if want, shared := ours[path]; shared {
			g.Expect(version).To(gomega.Equal(want), "go.mod.txt and go.mod differ on %s", path)
		}
	}
}

// versions returns the version of each module that a go.mod requires, after replacements.
func versions(t *testing.T, content []byte) map[string]string {
	t.Helper()
	file, err := modfile.Parse("go.mod", content, nil)
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	byPath := map[string]string{}
	for _, r := range file.Require {
		byPath[r.Mod.Path] = r.Mod.Version
	}
	for _, r := range file.Replace {
		byPath[r.Old.Path] = r.New.Version
	}
	return byPath
}
