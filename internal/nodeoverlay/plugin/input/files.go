package input

import (
	"errors"
	"fmt"
	"io"

	"github.com/crdsmith/crdsmith/internal/manifest"
)

func readText(path string, stdin io.Reader) (name string, data []byte, err error) {
	name, r, err := manifest.Open(path, stdin)
	if err != nil {
		return name, nil, err
	}
	defer func() { _ = r.Close() }()
	data, err = manifest.ReadText(name, r, manifest.MaxSize)
	return name, data, err
}

// readFiles returns the objects of every file that it could read, and joins the errors of the others.
func readFiles(paths []string, opts Options) ([]manifest.Object, error) {
	// Where two sets of files are compared, one is empty before the first overlay, or after the last.
	files, err := manifest.Search{Recursive: opts.Recursive, AllowEmpty: len(opts.Before) > 0}.Files(paths)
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
