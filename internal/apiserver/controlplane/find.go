// Package controlplane finds or builds the kube-apiserver and etcd binaries
// that envtest runs. Test suites import it, so it stays clear of the apiserver's
// own code.
package controlplane

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

const (
	// Version is the Kubernetes release that Build compiles.
	Version = "1.37.2"

	assetsVariable = "KUBEBUILDER_ASSETS"
	platformSuffix = "-" + runtime.GOOS + "-" + runtime.GOARCH
)

// ErrNotFound means that no place holds a control plane, and Build would help.
var ErrNotFound = errors.New("found no kube-apiserver and etcd")

// Find returns a folder that holds kube-apiserver and etcd. It takes the first
// of: $KUBEBUILDER_ASSETS, the project's bin/k8s (where kubebuilder's Makefile
// puts them), the folder that Build fills, and setup-envtest's store.
// In a store it takes the release that is closest to the project's minKubernetesVersion, and none before that.
func Find() (dir string, err error) {
	if dir := os.Getenv(assetsVariable); dir != "" {
		// Falling through would test on another version than was asked for.
		if name := missing(dir); name != "" {
			return "", fmt.Errorf("%s is %q, which has no executable %s: "+
				"correct it, or unset it and run `crdsmith controlplane`", assetsVariable, dir, name)
		}
		return filepath.Abs(dir)
	}
	oldest, err := oldestSupported()
	if err != nil {
		return "", err
	}
	stores := stores()
	for _, store := range stores {
		if dir := closest(store, oldest); dir != "" {
			return dir, nil
		}
	}
	return "", fmt.Errorf("%w of Kubernetes %s or later in %s: "+
		"run `crdsmith controlplane` to build them with Go, or set %s",
		ErrNotFound, oldest, strings.Join(stores, ", "), assetsVariable)
}

// Programs returns the paths of kube-apiserver and etcd. As for envtest, a variable that names one comes before Find.
func Programs() (apiserver, etcd string, err error) {
	apiserver, err = locate("kube-apiserver", "TEST_ASSET_KUBE_APISERVER")
	if err != nil {
		return "", "", err
	}
	etcd, err = locate("etcd", "TEST_ASSET_ETCD")
	return apiserver, etcd, err
}

func locate(name, variable string) (string, error) {
	named := os.Getenv(variable)
	if named == "" {
		dir, err := Find()
		return filepath.Join(dir, name), err
	}
	found, err := exec.LookPath(named)
	if err != nil {
		return "", fmt.Errorf("%s names no program: %w", variable, err)
	}
	return filepath.Abs(found)
}

// stores lists the folders whose subfolders are named VERSION-GOOS-GOARCH.
func stores() []string {
	var dirs []string
	// An API is often a nested module of the project that has the bin folder.
	for _, dir := range enclosing() {
		if isProject(dir) {
			dirs = append(dirs, filepath.Join(dir, "bin", "k8s"))
		}
	}
	if dir, err := cacheStore(); err == nil {
		dirs = append(dirs, dir)
	}
	if dir, err := setupEnvtestDir(); err == nil {
		dirs = append(dirs, filepath.Join(dir, "k8s"))
	}
	return dirs
}

func cacheStore() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "crdsmith", "controlplane"), err
}

// setupEnvtestDir is the default of setup-envtest's --bin-dir.
func setupEnvtestDir() (string, error) {
	const name = "kubebuilder-envtest"
	switch runtime.GOOS {
	case "windows":
		dir, err := os.UserCacheDir()
		return filepath.Join(dir, name), err
	case "darwin":
		dir, err := os.UserConfigDir()
		return filepath.Join(dir, "io.kubebuilder.envtest"), err
	}
	if dir := os.Getenv("XDG_DATA_HOME"); dir != "" {
		return filepath.Join(dir, name), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", name), err
}

// closest returns the folder in store of the first release from oldest on, at its latest patch, or "".
// An old server is the one that refuses a CRD for the syntax or the cost of its rules.
func closest(store string, oldest release.Release) string {
	entries, _ := os.ReadDir(store) // Most stores do not exist.
	var versions []string
	for _, entry := range entries {
		version, ok := strings.CutSuffix(entry.Name(), platformSuffix)
		supported := semver.Compare("v"+version, "v"+oldest.String()) >= 0
		if ok && supported && missing(filepath.Join(store, entry.Name())) == "" {
			versions = append(versions, "v"+version)
		}
	}
	if len(versions) == 0 {
		return ""
	}
	best := slices.MinFunc(versions, func(a, b string) int {
		return cmp.Or(semver.Compare(semver.MajorMinor(a), semver.MajorMinor(b)), semver.Compare(b, a))
	})
	return filepath.Join(store, best[1:]+platformSuffix)
}

// missing names the first program that dir lacks, or "".
func missing(dir string) string {
	for _, p := range programs {
		// Not filepath.Join, which drops a "." and so would search $PATH.
		if _, err := exec.LookPath(dir + string(filepath.Separator) + p.name); err != nil {
			return p.name
		}
	}
	return ""
}
