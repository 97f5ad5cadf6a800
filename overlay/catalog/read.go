package catalog

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/crdsmith/crdsmith/internal/manifest"
)

// ReadFile reads the catalog at path.
func ReadFile(path string) (*File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return Read(path, f)
}

// Read reads a catalog of up to 32 MiB, which may come gzipped. It refuses unknown and repeated
// fields. The error has a line for each problem, which starts with name and the problem's position.
func Read(name string, r io.Reader) (*File, error) {
	text, err := manifest.ReadUnpacked(name, r, manifest.MaxSize)
	if err != nil {
		return nil, err
	}
	source, err := manifest.ParseVerbatim(name, text)
	if err != nil {
		return nil, err
	}
	if source.Content == nil {
		return nil, fmt.Errorf("%s:1: the file is empty; a catalog has a list of instanceTypes", name)
	}
	d := &decoder{source: source}
	file := d.file(value{raw: source.Content})
	if err := errors.Join(d.problems...); err != nil {
		return nil, err
	}
	return file, nil
}
