package controlplane

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/manifest"
)

// enclosing lists the working directory and the folders above it, innermost first.
func enclosing() (dirs []string) {
	dir, err := os.Getwd()
	if err != nil {
		return nil
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// isProject reports whether dir is the root of a Go module or of a workspace.
func isProject(dir string) bool {
	_, moduleErr := os.Stat(filepath.Join(dir, "go.mod"))
	_, workErr := os.Stat(filepath.Join(dir, "go.work"))
	return moduleErr == nil || workErr == nil
}

// oldestSupported returns the minKubernetesVersion of the nearest crdsmith.yaml within the repository.
// The suite or the API may be a module of its own.
// It reads the key itself, since a suite must not import the toolkit.
func oldestSupported() (release.Release, error) {
	for _, dir := range enclosing() {
		oldest, err := readMinVersion(filepath.Join(dir, "crdsmith.yaml"))
		if !errors.Is(err, fs.ErrNotExist) {
			// Build has nothing later, and later releases are taken to behave as it does.
			return min(oldest, release.Newest), err
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			break
		}
	}
	return release.Oldest, nil
}

func readMinVersion(file string) (release.Release, error) {
	data, err := manifest.ReadTextFile(file, manifest.MiB)
	if err != nil {
		return 0, err
	}
	config := struct {
		MinVersion string `yaml:"minKubernetesVersion"`
	}{release.Oldest.String()}
	if err := yaml.Unmarshal(data, &config); err != nil {
		return 0, fmt.Errorf("%s: %w", file, err)
	}
	oldest, err := release.Parse(config.MinVersion)
	if err != nil {
		return 0, fmt.Errorf("%s: minKubernetesVersion: %w", file, err)
	}
	return oldest, nil
}
