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

// ReadText reads a file, or stdin for "-", and returns the name to call it by.
func ReadText(path string, stdin io.Reader, limit int64) (name string, data []byte, err error) {
	if path == Stdin {
		data, err = manifest.ReadText("<stdin>", stdin, limit)
		return "<stdin>", data, err
	}
	f, err := os.Open(path)
	if err != nil {
		return path, nil, err
	}
	defer func() { _ = f.Close() }()
	data, err = manifest.ReadText(path, f, limit)
	return path, data, err
}

// expand lists the files that kubectl's -f would read, each of them once.
func expand(paths []string, recursive bool) ([]string, error) {
	var files []string
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := expandOne(path, recursive)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			if clean := filepath.Clean(file); !seen[clean] {
				seen[clean], files = true, append(files, file)
			}
		}
	}
	return files, nil
}

func expandOne(path string, recursive bool) ([]string, error) {
	if path == Stdin {
		return []string{path}, nil
	}
	if strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://") {
		return nil, fmt.Errorf("%s: URLs are not read; download it and pipe it to -f -", path)
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if matches, _ := filepath.Glob(path); len(matches) > 0 && !slices.Contains(matches, path) {
			return expand(matches, recursive)
		}
		return nil, fmt.Errorf("the path %q does not exist", path)
	}
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	// The final separator makes the walk follow a link to a folder.
	visitors, err := resource.ExpandPathsToFileVisitors(nil, path+string(filepath.Separator), recursive, resource.FileExtensions, nil)
	if err != nil {
		return nil, err
	}
	if len(visitors) == 0 {
		return nil, fmt.Errorf("%s holds no file that ends in %s (-R reads its subfolders)", path, strings.Join(resource.FileExtensions, ", "))
	}
	files := make([]string, len(visitors))
	for i, v := range visitors {
		files[i] = v.(*resource.FileVisitor).Path
	}
	return files, nil
}

// readFiles returns the objects of every file that it could read, and joins the errors of the others.
func readFiles(opts Options) ([]manifest.Object, error) {
	files, err := expand(opts.Paths, opts.Recursive)
	if err != nil {
		return nil, err
	}
	var (
		objects []manifest.Object
		errs    []error
		total   int
	)
	for _, file := range files {
		name, data, err := ReadText(file, opts.Stdin, manifest.MaxSize)
		if total += len(data); err == nil && total > manifest.MaxSize {
			err = fmt.Errorf("%s: %w: the limit for all manifests together is %d MiB", name, manifest.ErrTooLarge, manifest.MaxSize/manifest.MiB)
		}
		if err != nil {
			return nil, err
		}
		found, err := manifest.Parse(name, data)
		objects, errs = append(objects, found...), append(errs, err)
	}
	return objects, errors.Join(errs...)
}
