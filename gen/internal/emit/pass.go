package emit

import (
	"bytes"
	"context"
	"go/token"
	"path"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Pass is what an emitter reads, and where it reports. Each emitter gets its own, but they share what it points to.
type Pass struct {
	API     *model.API
	Config  *config.Config
	Program *load.Program
	// Header is the comment that opens each Go file, above the stamp. It may be empty.
	Header string

	// Findings waits for the check, and returns all that it found, waived or not. If ok is false, the
	// run has failed and needs no more files. It is nil unless the emitter has NeedsFindings.
	Findings func() (findings report.List, ok bool)
	// Probe returns the API's own decoders, which the caller closes. It may be called once Findings has returned.
	Probe func(context.Context) (*probe.Probe, error)
	// Problems takes what the emitter finds wrong in the user's files. After an error nothing is written.
	Problems report.List
}

// NewPass reads the header file that cfg refers to.
func NewPass(cfg *config.Config, prog *load.Program, api *model.API) (Pass, error) {
	header, err := GoHeader(cfg, cfg.Header)
	return Pass{API: api, Config: cfg, Program: prog, Header: header}, err
}

// ImportPath returns the import path of an output folder. If it has none, that is among the problems.
func (p *Pass) ImportPath(folder config.Folder) (importPath string, ok bool) {
	importPath, err := gobuild.ImportPath(p.Config.Abs(folder))
	if err != nil {
		p.Problems.Errorf(p.Config.PosOfOutput(string(folder)), "Go code cannot be written to %s: %v", folder, err)
	}
	return importPath, err == nil
}

// Preamble returns the top of a Go file: the header and the stamp.
func (p *Pass) Preamble() string {
	if header := strings.TrimSpace(p.Header); header != "" {
		return header + "\n\n" + output.GoStamp + "\n"
	}
	return output.GoStamp + "\n"
}

// Render formats a Go file, with the preamble on top.
func (p *Pass) Render(f *jen.File) ([]byte, error) {
	b := bytes.NewBufferString(p.Preamble())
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
