package config

import (
	"path/filepath"
	"slices"
	"strings"
)

// Header is the comment that opens generated files. It names a file or, if it has a line break, is the text itself.
type Header string

// File returns the path of the header's file, for a crdsmith.yaml in dir, or "" if it names none.
func (h Header) File(dir string) string {
	if h == "" || strings.Contains(string(h), "\n") {
		return ""
	}
	return filepath.Join(dir, string(h))
}

// NamedFiles returns the absolute paths of the headers and the patches.
func (c *Config) NamedFiles() []string {
	files := []string{c.Header.File(c.Dir)}
	for _, header := range valuesIn[Header](c.Output) {
		files = append(files, header.File(c.Dir))
	}
	for _, patch := range c.Patches {
		files = append(files, patch.File(c.Dir))
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}
