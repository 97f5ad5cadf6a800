// Package emit holds what all emitters share. Each emitter is a package below
// it that turns a Context into files in memory.
package emit

import (
	"bytes"
	"fmt"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"
	"golang.org/x/mod/modfile"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Context is the input of every emitter.
type Context struct {
	API     *model.API
	Config  *config.Config
	Program *load.Program
	// Header is the comment that opens each Go file, above the stamp. It may be empty.
	Header string

	importPath string
}

// NewContext reads the header file and the module path that cfg refers to.
func NewContext(cfg *config.Config, prog *load.Program, api *model.API) (*Context, error) {
	ctx := &Context{API: api, Config: cfg, Program: prog}
	if cfg.Header != "" {
		var err error
		if ctx.Header, err = readHeader(cfg); err != nil {
			return nil, err
		}
	}
	for dir := cfg.Dir; ; dir = filepath.Dir(dir) {
		if goMod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			rel, err := filepath.Rel(dir, cfg.Dir)
			ctx.importPath = path.Join(modfile.ModulePath(goMod), filepath.ToSlash(rel))
			return ctx, err
		} else if dir == filepath.Dir(dir) {
			return nil, fmt.Errorf("%s is not inside a Go module", cfg.Path())
		}
	}
}

// ImportPath returns the import path of an output folder.
func (c *Context) ImportPath(folder config.Folder) string {
	return path.Join(c.importPath, string(folder))
}

// Preamble returns the top of a Go file: the header and the stamp.
func (c *Context) Preamble() string {
	if header := strings.TrimSpace(c.Header); header != "" {
		return header + "\n\n" + output.GoStamp + "\n"
	}
	return output.GoStamp + "\n"
}

// Render formats a Go file, with the preamble on top.
func (c *Context) Render(f *jen.File) ([]byte, error) {
	b := bytes.NewBufferString(c.Preamble())
	err := f.Render(b)
	return b.Bytes(), err
}

// PackageName makes a Go package name of a folder's last element.
func PackageName(folder config.Folder) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, path.Base(string(folder)))
	if !token.IsIdentifier(name) {
		return "gen" + name
	}
	return name
}
