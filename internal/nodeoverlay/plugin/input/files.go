package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/cli-runtime/pkg/resource"

	"github.com/crdsmith/crdsmith/internal/manifest"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Open opens a file, or stdin for "-", and returns the name to call it by.
func Open(path string, stdin io.Reader) (name string, r io.ReadCloser, err error) {
	if path == Stdin {
		return "<stdin>", io.NopCloser(stdin), nil
	}
	r, err = os.Open(path)
	return path, r, err
}

func readText(path string, stdin io.Reader) (name string, data []byte, err error) {
	name, r, err := Open(path, stdin)
	if err != nil {
		return name, nil, err
	}
	defer func() { _ = r.Close() }()
	data, err = manifest.ReadText(name, r, manifest.MaxSize)
	return name, data, err
}

// expand lists the files that kubectl's -f would read, each of them once.
func expand(paths []string, opts Options) ([]string, error) {
	var files []string
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := expandOne(path, opts)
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

func expandOne(path string, opts Options) ([]string, error) {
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
			return expand(matches, opts)
		}
		return nil, fmt.Errorf("the path %q does not exist", path)
	}
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	// The final separator makes the walk follow a link to a folder.
	folder := path + string(filepath.Separator)
	visitors, err := resource.ExpandPathsToFileVisitors(nil, folder, opts.Recursive, resource.FileExtensions, nil)
	if err != nil {
		return nil, err
	}
	// Where two sets of files are compared, one is empty before the first overlay, or after the last.
	if len(visitors) == 0 && len(opts.Before) == 0 {
		return nil, fmt.Errorf("%s holds no file that ends in %s (-R reads its subfolders)",
			path, strings.Join(resource.FileExtensions, ", "))
	}
	files := make([]string, len(visitors))
	for i, v := range visitors {
		files[i] = v.(*resource.FileVisitor).Path
	}
	return files, nil
}

// readFiles returns the objects of every file that it could read, and joins the errors of the others.
func readFiles(paths []string, opts Options) ([]manifest.Object, error) {
	files, err := expand(paths, opts)
	if err != nil {
		return nil, err
	}
	var (
		objects []manifest.Object
		errs    []error
		total   int
	)
	for _, file := range files {
		name, data, err := readText(file, opts.Stdin)
		if err != nil {
			return nil, err
		}
		total += len(data)
		if total > manifest.MaxSize {
			return nil, fmt.Errorf("%s: %w: the limit for all manifests together is %d MiB",
				name, manifest.ErrTooLarge, manifest.MaxSize/manifest.MiB)
		}
		found, err := manifest.Parse(name, data)
		objects = append(objects, found...)
		errs = append(errs, err)
	}
	return objects, errors.Join(errs...)
}
