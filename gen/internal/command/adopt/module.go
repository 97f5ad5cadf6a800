package adopt

import (
	"fmt"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
	modules "golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/internal/version"
)

const (
	clientGo = "k8s.io/client-go"
	crdsmith = "github.com/crdsmith/crdsmith"
)

// Advice says what the module needs before the generated files compile.
func Advice(module *modfile.File, files output.Files) []string {
	return advise(module, imports(files), builtWith("k8s.io/code-generator"), version.String())
}

// advise is Advice for a given version of crdsmith, built with a given version of the Kubernetes libraries.
func advise(module *modfile.File, imported []string, ourLibraries, ourVersion string) (advice []string) {
	uses := func(path string) bool {
		return slices.ContainsFunc(imported, func(pkg string) bool { return within(pkg, path) })
	}
	lacks := func(path string) bool {
		return uses(path) && required(module, path) == "" && module.Module.Mod.Path != path
	}
	theirLibraries := required(module, "k8s.io/apimachinery")

	// Left to itself, tidy takes the latest of each, which may need a newer Go.
	var pins []string
	if lacks(clientGo) && ourLibraries != "" {
		pins = append(pins, clientGo+"@"+slices.MaxFunc([]string{ourLibraries, theirLibraries}, semver.Compare))
	}
	if lacks(crdsmith) && isDownloadable(ourVersion) {
		pins = append(pins, crdsmith+"@"+ourVersion)
	}
	if slices.ContainsFunc(imported, func(pkg string) bool { return !requires(module, pkg) }) {
		advice = append(advice, "The generated code imports packages that go.mod does not yet require directly. "+
			"Run `"+tidyCommand(module, pins)+"`.")
	}

	older := theirLibraries != "" &&
		semver.Compare(semver.MajorMinor(theirLibraries), semver.MajorMinor(ourLibraries)) < 0
	if older && (uses(clientGo) || uses(crdsmith)) {
		advice = append(advice, fmt.Sprintf(
			"This module has Kubernetes libraries %s, and the clients and the suite need %s. "+
				"To keep yours, set clients and tests to false in crdsmith.yaml.", theirLibraries, ourLibraries))
	}
	return advice
}

// isDownloadable reports whether go get takes a version. It does not take what git describe prints.
func isDownloadable(v string) bool {
	return semver.Canonical(v) == v && (semver.Prerelease(v) == "" || modules.IsPseudoVersion(v))
}

// tidyCommand returns the shell command that adds what module lacks, with the given versions.
func tidyCommand(module *modfile.File, pins []string) string {
	command := "go mod tidy"
	if len(pins) > 0 {
		command = "go get " + strings.Join(pins, " ") + " && " + command
	}
	if exists(filepath.Dir(module.Syntax.Name), "vendor/modules.txt") {
		command += " && go mod vendor"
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

func required(module *modfile.File, path string) string {
	for _, r := range module.Require {
		if r.Mod.Path == path {
			return r.Mod.Version
		}
	}
	return ""
}

// builtWith returns the version of a module in this binary.
func builtWith(path string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == path {
				return dep.Version
			}
		}
	}
	return ""
}
