package adopt

import (
	"bytes"
	"cmp"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/crdsmith/crdsmith/gen/internal/emit/clients"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
)

// projectTop returns the way from dir to the folder with the project's Makefile. That is above a nested module
// if the module has none, and one further up runs controller-gen on it.
func projectTop(dir string) string {
	repository := config.Repository(dir)
	for at, way := dir, "."; at != repository && !exists(at, "Makefile"); {
		at, way = filepath.Dir(at), path.Join(way, "..")
		makefile, _ := os.ReadFile(filepath.Join(at, "Makefile")) // There may be none.
		folder, _ := filepath.Rel(at, dir)
		for line := range bytes.Lines(makefile) {
			runsGenerator := bytes.Contains(line, []byte("paths="))
			if runsGenerator && bytes.Contains(line, []byte(filepath.ToSlash(folder))) {
				return way
			}
		}
	}
	return "."
}

// fitModules places the Go outputs so that each is in a module, and none adds crdsmith to a go.mod.
func fitModules(cfg *config.Config, t *toolchain) error {
	s := t.survey
	apiModule := gobuild.ModuleDir(filepath.Join(cfg.Dir, s.apiFolders()[0]))
	goMod, err := gobuild.GoMod(cmp.Or(gobuild.ModuleDir(cfg.Dir), apiModule, cfg.Dir))
	if err != nil {
		return err
	}
	out := &cfg.Output
	hasCrdsmith := gobuild.Required(goMod, crdsmith) != "" || goMod.Module.Mod.Path == crdsmith
	topIsInNoModule := gobuild.ModuleDir(cfg.Dir) == ""
	out.TestsModule = (!hasCrdsmith || topIsInNoModule) && !exists(cfg.Dir, out.Tests.Join("go.mod"))
	// An API whose module has done without client-go does not get it by a change of tools.
	apiGoMod, err := gobuild.GoMod(cmp.Or(apiModule, cfg.Dir))
	if err != nil {
		return err
	}
	if len(t.replaced) > 0 && len(t.clientsets) == 0 && gobuild.Required(apiGoMod, clientGo) == "" {
		out.Clients = nil
	}
	if !topIsInNoModule {
		return nil
	}
	folder, err := filepath.Rel(cfg.Dir, apiModule)
	out.Embed = false
	if len(t.clientsets) == 0 && len(out.Clients) > 0 {
		out.Clients[0].Dir = config.Folder(path.Join(filepath.ToSlash(folder), string(out.Clients[0].Dir)))
	}
	return err
}

// apiFolders returns the packages that have a group and a kind, in order.
func (s *survey) apiFolders() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.packages)), func(folder string) bool {
		return !s.packages[folder].hasGroup || !s.packages[folder].kind.IsValid()
	})
}

// publishedClientsets describes the clientsets that the project has, so that their Go API stays as it is.
// onlyThese is set if it has no others.
func (s *survey) publishedClientsets(dir string, onlyThese bool) (clientsets config.Clientsets, problems report.List) {
	unclaimed := s.apiFolders()
	for _, folder := range s.clientsets {
		c := config.NewClientset(config.Folder(folder))
		// The scheme imports each package of the clientset.
		scheme, _ := os.ReadFile(filepath.Join(dir, folder, "clientset/versioned/scheme/register.go"))
		for _, api := range s.apiFolders() {
			importPath, err := gobuild.ImportPath(filepath.Join(dir, api))
			if err == nil && bytes.Contains(scheme, []byte(`"`+importPath+`"`)) {
				c.Packages = append(c.Packages, pattern(api))
				c.TaggedOnly = true
				unclaimed = slices.DeleteFunc(unclaimed, func(other string) bool { return other == api })
			}
		}
		for _, name := range []*config.Folder{&c.ApplyConfigName, &c.ListersName, &c.InformersName} {
			if c.TaggedOnly && !exists(dir, c.Dir.Join(string(*name))) {
				*name = ""
			}
		}
		clientsets = append(clientsets, c)
	}
	if len(clientsets) == 1 && onlyThese {
		return clientsets, nil
	}
	guessPackages(clientsets, unclaimed)
	return slices.DeleteFunc(clientsets, func(c config.Clientset) bool {
		at := token.Position{Filename: filepath.Join(dir, c.Dir.Join(clientsetFile)), Line: 1, Column: 1}
		if len(c.Packages) == 0 {
			problems.Warnf(at, "init finds no API package for this clientset, and leaves it out of output.clients")
		} else if !c.TaggedOnly {
			problems.Warnf(at, "this clientset has no scheme to tell its packages by; look over output.clients")
		}
		return len(c.Packages) == 0
	}), problems
}

// olderRelease returns the release of code-generator that wrote a clientset, if that is before the module's client-go.
func olderRelease(cfg *config.Config, c config.Clientset) string {
	// Either may be missing.
	clientset, _ := os.ReadFile(filepath.Join(cfg.Abs(c.Dir), clientsetFileOf(c)))
	informers, _ := os.ReadFile(filepath.Join(cfg.Abs(c.Dir), c.InformersName.Join("externalversions/factory.go")))
	release := clients.ReleaseOf(bytes.ReplaceAll(clientset, []byte("\r"), nil), informers)
	goMod, err := gobuild.GoMod(cfg.Abs(c.Dir))
	if err != nil || semver.Compare(release, semver.MajorMinor(gobuild.Required(goMod, clientGo))) >= 0 {
		return ""
	}
	return release
}

// guessPackages gives each package to the clientset without a scheme whose folder is named most like its own.
func guessPackages(clientsets config.Clientsets, packages []string) {
	for _, api := range packages {
		var best *config.Clientset
		for i := range clientsets {
			c := &clientsets[i]
			if !c.TaggedOnly && (best == nil || likeness(string(c.Dir), api) > likeness(string(best.Dir), api)) {
				best = c
			}
		}
		if best != nil {
			best.Packages = append(best.Packages, pattern(api))
		}
	}
}

// likeness counts the steps of folder that other has too, less those that it lacks.
func likeness(folder, other string) (score int) {
	for step := range strings.SplitSeq(folder, "/") {
		if slices.Contains(strings.Split(other, "/"), step) {
			score++
		} else {
			score--
		}
	}
	return score
}
