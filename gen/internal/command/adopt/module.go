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

// advise is Advice for a crdsmith of version own, built with Kubernetes libraries of version ours.
func advise(module *modfile.File, imported []string, ours, own string) []string {
	lacks := func(path string) bool {
		return required(module, path) == "" && module.Module.Mod.Path != path &&
			slices.ContainsFunc(imported, func(pkg string) bool { return within(pkg, path) })
	}
	theirs := required(module, "k8s.io/apimachinery")
	var advice, pins, commands []string
	// Left to itself, tidy takes the latest of each, which may need a newer Go.
	if lacks(clientGo) && ours != "" {
		pins = append(pins, clientGo+"@"+slices.MaxFunc([]string{ours, theirs}, semver.Compare))
	}
	if lacks(crdsmith) && semver.Canonical(own) == own && (semver.Prerelease(own) == "" || modules.IsPseudoVersion(own)) {
		pins = append(pins, crdsmith+"@"+own)
	}
	if len(pins) > 0 {
		commands = append(commands, "go get "+strings.Join(pins, " "))
	}
	commands = append(commands, "go mod tidy")
	if exists(filepath.Dir(module.Syntax.Name), "vendor/modules.txt") {
		commands = append(commands, "go mod vendor")
	}
	if slices.ContainsFunc(imported, func(pkg string) bool { return !requires(module, pkg) }) {
		advice = append(advice, "The generated code imports packages that go.mod does not yet require directly. Run `"+strings.Join(commands, " && ")+"`.")
	}
	if theirs != "" && semver.Compare(semver.MajorMinor(theirs), semver.MajorMinor(ours)) < 0 &&
		slices.ContainsFunc(imported, func(pkg string) bool { return within(pkg, clientGo) || within(pkg, crdsmith) }) {
		advice = append(advice, fmt.Sprintf("This module has Kubernetes libraries %s, and the clients and the suite need %s. "+
			"To keep yours, set clients and tests to false in crdsmith.yaml.", theirs, ours))
	}
	return advice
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
	return !strings.Contains(host, ".") || within(pkg, module.Module.Mod.Path) ||
		slices.ContainsFunc(module.Require, func(r *modfile.Require) bool { return !r.Indirect && within(pkg, r.Mod.Path) })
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
