package adopt

import (
	"bytes"
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"github.com/crdsmith/crdsmith/gen/internal/emit/clients"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
	"github.com/crdsmith/crdsmith/internal/version"
)

const (
	clientGo = "k8s.io/client-go"
	crdsmith = version.Module
)

// Advice says what each module needs before the files, which are written below or beside dir, compile.
func Advice(dir string, files output.Files) (advice []string) {
	byModule := map[string]output.Files{}
	for name, content := range files {
		module := gobuild.ModuleDir(filepath.Dir(filepath.Join(dir, name)))
		if byModule[module] == nil {
			byModule[module] = output.Files{}
		}
		byModule[module][name] = content
	}
	delete(byModule, "")
	for _, module := range slices.Sorted(maps.Keys(byModule)) {
		goMod, err := gobuild.GoMod(module)
		if err != nil {
			advice = append(advice, err.Error())
			continue
		}
		folder, _ := filepath.Rel(dir, module)
		m := userModule{goMod: goMod, folder: filepath.ToSlash(folder), outsideWorkspace: gobuild.LeftOut(module)}
		_, m.isSuite = files[path.Join(m.folder, "go.mod")]
		advice = append(advice, m.advise(imports(byModule[module]), version.Downloadable())...)
	}
	return advice
}

// userModule is a module that holds generated files.
type userModule struct {
	goMod *modfile.File
	// folder is its way from crdsmith.yaml.
	folder string
	// isSuite is set if generate has made the module, and outsideWorkspace if a go.work above it leaves it out.
	isSuite, outsideWorkspace bool
}

// advise is Advice for one module, and for a release of crdsmith that may be "".
func (m userModule) advise(imported []string, release string) (advice []string) {
	uses := func(path string) bool {
		return slices.ContainsFunc(imported, func(pkg string) bool { return within(pkg, path) })
	}
	lacks := func(path string) bool {
		return uses(path) && gobuild.Required(m.goMod, path) == "" && m.goMod.Module.Mod.Path != path
	}
	libraries := gobuild.Required(m.goMod, "k8s.io/apimachinery")

	// Left to itself, tidy takes the latest of each, which raises the other libraries and may need a newer Go.
	var pins []string
	if lacks(clientGo) && libraries != "" {
		pins = append(pins, clientGo+"@"+libraries)
	}
	if lacks(crdsmith) && release != "" {
		pins = append(pins, crdsmith+"@"+release)
	}
	incomplete := slices.ContainsFunc(imported, func(pkg string) bool { return !requires(m.goMod, pkg) })
	switch {
	case m.isSuite && (incomplete || !m.hasChecksums()):
		advice = append(advice, "The suite is a module of its own. Before you test it, run `"+m.tidyCommand(nil)+"`.")
	case incomplete:
		advice = append(advice, "The generated code imports packages that "+path.Join(m.folder, "go.mod")+
			" does not yet require directly. Run `"+m.tidyCommand(pins)+"`.")
	}

	if lacks(crdsmith) && !m.isSuite && uses(crdsmith+"/crdtest") && m.folder == "." {
		advice = append(advice, "The suite imports crdsmith, which raises this module's Kubernetes libraries to its "+
			"own. To keep yours, set output.testsModule to true in crdsmith.yaml.")
	}
	if uses(clientGo) && libraries != "" && semver.Compare(libraries, clients.OldestClientGo) < 0 {
		advice = append(advice, fmt.Sprintf("This module has Kubernetes libraries %s, and the clients need %s or "+
			"later. To keep yours, set output.clients to false in crdsmith.yaml.", libraries, clients.OldestClientGo))
	}
	return advice
}

// hasChecksums reports whether go.sum has caught up with the crdsmith that go.mod requires.
func (m userModule) hasChecksums() bool {
	sums, err := os.ReadFile(filepath.Join(filepath.Dir(m.goMod.Syntax.Name), "go.sum"))
	replaced := slices.ContainsFunc(m.goMod.Replace, func(r *modfile.Replace) bool { return r.Old.Path == crdsmith })
	entry := crdsmith + " " + gobuild.Required(m.goMod, crdsmith) + " "
	return err == nil && (replaced || bytes.Contains(sums, []byte(entry)))
}

// tidyCommand returns the shell command that adds what the module lacks, with the given versions.
func (m userModule) tidyCommand(pins []string) string {
	goCommand := "go"
	if m.folder != "." {
		goCommand += " -C " + modfile.AutoQuote(m.folder)
	}
	if m.outsideWorkspace {
		goCommand = "GOWORK=off " + goCommand
	}
	command := goCommand + " mod tidy"
	if len(pins) > 0 {
		command = goCommand + " get " + strings.Join(pins, " ") + " && " + command
	}
	if exists(filepath.Dir(m.goMod.Syntax.Name), "vendor/modules.txt") {
		command += " && " + goCommand + " mod vendor"
	}
	return command
}

func imports(files output.Files) []string {
	var imported []string
	for name, content := range files {
		if path.Ext(name) != ".go" {
			continue
		}
		// The emitters have parsed these files already.
		file, _ := parser.ParseFile(token.NewFileSet(), name, content, parser.ImportsOnly)
		for _, spec := range file.Imports {
			pkg, _ := strconv.Unquote(spec.Path.Value)
			imported = append(imported, pkg)
		}
	}
	slices.Sort(imported)
	return slices.Compact(imported)
}

// requires reports whether pkg is at hand. An indirect requirement, such as
// `go get -tool` leaves, promises no checksums for what pkg imports in turn.
func requires(module *modfile.File, pkg string) bool {
	host, _, _ := strings.Cut(pkg, "/")
	standard := !strings.Contains(host, ".")
	provides := func(r *modfile.Require) bool { return !r.Indirect && within(pkg, r.Mod.Path) }
	return standard || within(pkg, module.Module.Mod.Path) || slices.ContainsFunc(module.Require, provides)
}

func within(pkg, module string) bool { return strings.HasPrefix(pkg+"/", module+"/") }
