package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// extensions are those of the files that kubectl reads from a folder.
var extensions = []string{".json", ".yaml", ".yml"}

// HasExtension reports whether a file in a folder is named as a manifest.
func HasExtension(name string) bool { return slices.Contains(extensions, filepath.Ext(name)) }

// Open opens a file, or stdin for "-", and returns the name to call it by.
func Open(path string, stdin io.Reader) (name string, r io.ReadCloser, err error) {
	if path == Stdin {
		return "<stdin>", io.NopCloser(stdin), nil
	}
	r, err = os.Open(path)
	return path, r, err
}

// Search finds files as kubectl's -f does.
type Search struct {
	// Recursive is kubectl's -R.
	Recursive bool
	// AllowEmpty takes a folder that holds no manifest.
	AllowEmpty bool
}

// Files lists the files that paths name, each of them once.
func (s Search) Files(paths []string) ([]string, error) {
	var files []string
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := s.filesOf(path)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			clean := filepath.Clean(file)
			if !seen[clean] {
				files = append(files, file)
			}
			seen[clean] = true
		}
	}
	return files, nil
}

func (s Search) filesOf(path string) ([]string, error) {
	if path == Stdin {
		return []string{path}, nil
	}
	if strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://") {
		return nil, fmt.Errorf("%s: URLs are not read; download it and pipe it to -f -", path)
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		matches, _ := filepath.Glob(path)
		if len(matches) > 0 && !slices.Contains(matches, path) {
			return s.Files(matches)
		}
		return nil, fmt.Errorf("the path %q does not exist", path)
	}
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	names, err := s.In(os.DirFS(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(names) == 0 && !s.AllowEmpty {
		return nil, fmt.Errorf("%s holds no file that ends in %s (-R reads its subfolders)",
			path, strings.Join(extensions, ", "))
	}
	files := make([]string, len(names))
	for i, name := range names {
		files[i] = filepath.Join(path, name)
	}
	return files, nil
}

// In lists the manifests in a folder.
func (s Search) In(folder fs.FS) (names []string, err error) {
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && !s.Recursive:
			return fs.SkipDir
		case !entry.IsDir() && HasExtension(name):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
