package clients

import (
	"bytes"
	"fmt"
	"go/build"
	"go/format"
	"io"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/gengo/v2/generator"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
)

// memory takes the place of gengo's Go file type, which writes to disk and
// runs gofmt for each file.
type memory struct {
	*bridge
	files []*generator.File
}

func (m *memory) AssembleFile(f *generator.File, _ string) error {
	m.files = append(m.files, f)
	return nil
}

func (m *memory) format() (output.Files, error) {
	texts := make([][]byte, len(m.files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range m.files {
		group.Go(func() error {
			text, err := format.Source(m.source(f))
			if err != nil {
				return fmt.Errorf("%s:%w", m.path(f), err)
			}
			texts[i] = text
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	files := output.Files{}
	for i, f := range m.files {
		files[m.path(f)] = texts[i]
	}
	return files, nil
}

// anyPlatform matches the files that are built whatever the platform.
var anyPlatform = build.Context{OpenFile: func(string) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader("package p")), nil
}}

func (m *memory) path(f *generator.File) string {
	name := f.Name
	// The go command would leave out the fakes of kinds called Test or Windows.
	if built, _ := anyPlatform.MatchFile("", name); !built || strings.HasSuffix(name, "_test.go") {
		name = strings.TrimSuffix(name, ".go") + "_kind.go"
	}
	return m.file(strings.TrimPrefix(f.PackagePath, m.pkg("")), name)
}

// source lays f out as gengo does. None of the four generators uses f.Vars or f.Consts.
func (m *memory) source(f *generator.File) []byte {
	text := bytes.NewBufferString(m.Preamble())
	_, packageDoc, _ := bytes.Cut(f.Header, []byte("\n\n")) // After gengo's stamp.
	fmt.Fprintf(text, "%spackage %s\n\n", packageDoc, f.PackageName)
	if len(f.Imports) > 0 {
		fmt.Fprintf(text, "import (\n%s)\n\n", m.imports(f))
	}
	body := f.Body.Bytes()
	if m.applyFolder != "" && f.PackagePath == m.pkg(m.applyFolder+"/internal") {
		// The schema holds users' text, inside a raw string.
		start, end := bytes.IndexByte(body, '`')+1, bytes.LastIndexByte(body, '`')
		escaped := bytes.ReplaceAll(body[start:end], []byte("`"), []byte("` + \"`\" + `"))
		body = slices.Concat(body[:start], escaped, body[end:])
	} else if m.applyFolder != "" && strings.HasPrefix(f.PackagePath, m.pkg(m.applyFolder)+"/") {
		body = repairApplyConfiguration(body)
	}
	return append(text.Bytes(), body...)
}

// imports groups the import lines as goimports would, and leaves sorting them to gofmt.
func (m *memory) imports(f *generator.File) string {
	var standard, others string
	for _, spec := range slices.Sorted(maps.Keys(f.Imports)) {
		name, pkg, named := strings.Cut(spec, " ")
		if !named {
			name, pkg = "", spec
		}
		pkg = strings.Trim(pkg, `"`)
		// A scheme imports the input packages, for their AddToScheme.
		if i := slices.IndexFunc(m.packages, func(p *apiPackage) bool { return p.input() == pkg }); i >= 0 {
			pkg = m.provider(m.packages[i], addToSchemeFunc)
		}
		line := name + " " + strconv.Quote(pkg) + "\n"
		if host, _, _ := strings.Cut(pkg, "/"); strings.Contains(host, ".") {
			others += line
		} else {
			standard += line
		}
	}
	if standard != "" && others != "" {
		standard += "\n"
	}
	return standard + others
}
