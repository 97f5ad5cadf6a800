package controlplane

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o755)); err != nil {
		t.Fatal(err)
	}
}

func putRelease(t *testing.T, store, version string) string {
	t.Helper()
	dir := filepath.Join(store, version+platformSuffix)
	write(t, filepath.Join(dir, "kube-apiserver"), "")
	write(t, filepath.Join(dir, "etcd"), "")
	return dir
}

func wantFound(t *testing.T, want string) {
	t.Helper()
	if got, err := Find(); got != want || err != nil {
		t.Fatalf("Find() = %q, %v; want %q", got, err, want)
	}
}

func TestFindPrefersTheMostSpecificPlace(t *testing.T) {
	project, cache, envtest := emptyMachine(t)
	putRelease(t, envtest, "1.29.5")
	write(t, filepath.Join(cache, "1.40.0"+platformSuffix, "etcd"), "")
	if _, err := Find(); !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "`crdsmith controlplane`") {
		t.Fatalf("with only an old and an incomplete release: %v", err)
	}

	putRelease(t, envtest, "1.31.9")
	wantFound(t, putRelease(t, envtest, "1.31.10"))
	wantFound(t, putRelease(t, cache, Version))
	wantFound(t, putRelease(t, project, "1.30.0"))

	assets := putRelease(t, t.TempDir(), "any")
	t.Setenv(assetsVariable, assets)
	wantFound(t, assets)

	t.Setenv(assetsVariable, t.TempDir())
	if _, err := Find(); err == nil || errors.Is(err, ErrNotFound) {
		t.Fatalf("a wrong %s must be an error of its own, got %v", assetsVariable, err)
	}
}

func TestFailedBuildLeavesNothingToFind(t *testing.T) {
	_, cache, _ := emptyMachine(t)
	// No sources on disk, and none to be had.
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOPROXY", "off")
	if _, err := Build(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), "building kube-apiserver") {
		t.Fatalf("Build() = %v", err)
	}
	if _, err := Find(); !errors.Is(err, ErrNotFound) {
		t.Errorf("Find() = %v", err)
	}
	if left, _ := filepath.Glob(filepath.Join(cache, ".build-*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestEmbeddedModulePinsVersion(t *testing.T) {
	file, err := modfile.Parse("go.mod.txt", goMod, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range file.Require {
		if r.Mod.Path == "k8s.io/kubernetes" && r.Mod.Version == "v"+Version {
			return
		}
	}
	t.Errorf("go.mod.txt does not require k8s.io/kubernetes v%s", Version)
}
