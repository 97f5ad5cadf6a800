package crdfile

import (
	"os"
	"path/filepath"

	"github.com/crdsmith/crdsmith/internal/manifest"
)

// expand returns the manifests in and below a folder, or else path itself.
func expand(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	w := folderWalk{seen: map[string]bool{}}
	err = w.visit(path)
	return w.files, err
}

// folderWalk follows links, and takes what several of them lead to only once.
type folderWalk struct {
	files []string
	seen  map[string]bool
}

func (w *folderWalk) visit(path string) error {
	info, err := os.Stat(path)
	isFolder := err == nil && info.IsDir()
	if !isFolder && !manifest.HasExtension(path) {
		return nil
	}
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		target, err = filepath.Abs(target)
	}
	if err != nil || w.seen[target] {
		return err
	}
	w.seen[target] = true
	if !isFolder {
		w.files = append(w.files, path)
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := w.visit(filepath.Join(path, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
