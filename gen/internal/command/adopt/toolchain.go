package adopt

import (
	"cmp"
	"context"
	"go/build"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/gen/internal/command/adopt/calls"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
)

// toolchain carries the settings of a project's generators over to a configuration. It warns of each that it cannot.
type toolchain struct {
	cfg      *config.Config
	survey   *survey
	warnings report.List

	// replaced are the calls of which generate does all or a part.
	replaced []token.Position
	// inputs are the patterns from which CRDs, deepcopy code and clients are made.
	inputs []string
	// crdOptions are those of the first call that writes CRDs, and crds the folders of all.
	crdOptions *config.CRDOptions
	crds       config.CRDFolders
	clientsets config.Clientsets
	// clientParts are the calls of single generators, which add up to clientsets.
	clientParts []clientPart
	// nestedModules are those from which the calls make CRDs or clients, by their absolute folders.
	nestedModules []string
	// roles and webhooks are what the calls ask for, in order.
	roles    []asked[config.RoleFile]
	webhooks []asked[config.WebhookFolder]
	// copies is set once a call that writes deepcopy code has settled the header.
	copies bool
}

// readToolchain reads the calls in top, which is the folder of cfg or one above it.
func readToolchain(ctx context.Context, cfg *config.Config, s *survey, top string) *toolchain {
	t := &toolchain{cfg: cfg, survey: s}
	found := calls.Find(ctx, top, config.Repository(cfg.Dir), func(dir string) bool {
		// Any other module is a project of its own, such as an example.
		holdsAPI := func(api string) bool { return config.Within(filepath.Join(cfg.Dir, api), dir) }
		isOurs := !exists(dir, "go.mod") || slices.ContainsFunc(s.apiFolders(), holdsAPI)
		return isOurs && !gobuild.IsPassedOver(filepath.Base(dir))
	})
	for _, pos := range found.Unread {
		t.warnings.Warnf(pos, "this seems to run a generator, in a way that init cannot follow; "+
			"carry its settings over by hand")
	}
	for _, c := range found.Calls {
		if c.Tool == calls.ControllerGen {
			t.readControllerGen(c)
		} else {
			t.readCodeGenerator(c)
		}
	}
	t.joinClientParts()
	t.settleManifests(ctx)
	return t
}

func (t *toolchain) replaces(c calls.Call) {
	if !slices.Contains(t.replaced, c.Pos) {
		t.replaced = append(t.replaced, c.Pos)
	}
}

// drop says that a setting is not carried over.
func (t *toolchain) drop(c calls.Call, setting, why string) {
	t.warn(c, "not carried over from "+c.Tool+": "+setting+"; "+why)
}

func (t *toolchain) warn(c calls.Call, message string) {
	if !slices.ContainsFunc(t.warnings, func(f report.Finding) bool { return f.Pos == c.Pos && f.Message == message }) {
		t.warnings.Warnf(c.Pos, "%s", message)
	}
}

const (
	noSuchKey   = "crdsmith.yaml has no such setting"
	notKnown    = "only running the project's programs would tell its value, so set it by hand"
	keepTheCall = "crdsmith has no such generator, so keep that call"
)

// locate returns the way from crdsmith.yaml to a path that a call names, if it is in the repository.
func (t *toolchain) locate(c calls.Call, setting, name string) (way string, ok bool) {
	if name == "" || !calls.Known(name) {
		t.drop(c, setting, notKnown)
		return "", false
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(c.Dir, name)
	}
	rel, err := filepath.Rel(t.cfg.Dir, name)
	canBeSpelt := utf8.ValidString(rel) && !strings.ContainsAny(filepath.ToSlash(rel), "\\\n\x00")
	if err != nil || !canBeSpelt || !config.Within(name, config.Repository(t.cfg.Dir)) {
		t.drop(c, setting, "it is outside the repository")
		return "", false
	}
	return filepath.ToSlash(rel), true
}

// header returns a call's header file, or "".
func (t *toolchain) header(c calls.Call, setting, name string) config.Header {
	if name == "" || name == "/dev/null" {
		return ""
	}
	file, ok := t.locate(c, setting, name)
	if ok && !exists(t.cfg.Dir, file) {
		t.drop(c, setting, "there is no such file")
		return ""
	}
	return config.Header(file)
}

// patterns returns a call's go list patterns as seen from crdsmith.yaml. One in the project becomes a relative path.
func (t *toolchain) patterns(c calls.Call, given []string) (patterns []string) {
	for _, p := range given {
		if !calls.Known(p) {
			// Such as the folders that find would list.
			parent, _ := path.Split(calls.KnownStart(p))
			p = cmp.Or(parent, "./") + "..."
			t.warn(c, "only running the project's programs would tell the packages of "+c.Tool+", so init takes "+p)
		}
		first, _, _ := strings.Cut(p, "/")
		isPath := build.IsLocalImport(p) || filepath.IsAbs(p) || !strings.Contains(first, ".")
		folder, ok := t.folderOf(p)
		switch {
		case ok:
		case isPath:
			folder, ok = t.locate(c, "the packages "+p, p)
		default:
			patterns = append(patterns, p)
		}
		if ok && !slices.Contains(patterns, pattern(folder)) {
			patterns = append(patterns, pattern(folder))
		}
	}
	return patterns
}

// folderOf returns the way from crdsmith.yaml to an import path in one of the project's modules.
func (t *toolchain) folderOf(importPath string) (folder string, ok bool) {
	longest := ""
	for _, dir := range append(t.survey.apiFolders(), ".") {
		module := gobuild.ModuleDir(filepath.Join(t.cfg.Dir, dir))
		modulePath, err := gobuild.ImportPath(module)
		if module == "" || err != nil || !within(importPath, modulePath) || len(modulePath) <= len(longest) {
			continue
		}
		if way, err := filepath.Rel(t.cfg.Dir, module); err == nil && calls.Known(importPath) {
			longest, folder = modulePath, path.Join(filepath.ToSlash(way), importPath[len(modulePath):])
		}
	}
	return folder, longest != ""
}

// matching returns those of the folders that one of the patterns matches.
func (t *toolchain) matching(folders []string, patterns ...string) []string {
	return slices.DeleteFunc(slices.Clone(folders), func(folder string) bool {
		return !slices.ContainsFunc(patterns, func(p string) bool {
			return gobuild.Matches(t.cfg.Dir, p, "", filepath.Join(t.cfg.Dir, folder))
		})
	})
}

// ofAPI returns the patterns that may match a kind: one of the project's, or of a module that it requires.
func (t *toolchain) ofAPI(patterns []string) []string {
	for _, p := range patterns {
		_, folders := gobuild.Folders(t.cfg.Dir, p)
		for _, folder := range folders {
			if module := gobuild.ModuleDir(folder); build.IsLocalImport(p) && len(module) > len(t.cfg.Dir) {
				t.nestedModules = union(t.nestedModules, []string{module})
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(patterns), func(p string) bool {
		return build.IsLocalImport(p) && len(t.matching(t.survey.apiFolders(), p)) == 0
	})
}

// packages returns the key of that name. It leaves out what the project keeps from its generators, such as the
// kinds of its tests.
func (t *toolchain) packages() []string {
	all := slices.Sorted(maps.Keys(t.survey.packages))
	chosen := t.matching(all, t.inputs...)
	if len(t.matching(t.survey.apiFolders(), t.inputs...)) == 0 || !t.copies {
		chosen = all
	}
	foreign := slices.DeleteFunc(slices.Clone(t.inputs), build.IsLocalImport)
	return union(t.survey.patterns(t.cfg.Dir, chosen), foreign)
}

// choice returns the patterns of one output, or none if they take every kind anyway.
func (t *toolchain) choice(patterns []string) []string {
	kinds := t.matching(t.survey.apiFolders(), t.cfg.Packages...)
	lacksForeign := slices.ContainsFunc(t.cfg.Packages, func(p string) bool {
		return !build.IsLocalImport(p) && !slices.Contains(patterns, p)
	})
	if !lacksForeign && len(t.matching(kinds, patterns...)) == len(kinds) {
		return nil
	}
	return patterns
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
