package adopt

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
)

var (
	groupMarker    = regexp.MustCompile(`^//\s*\+groupName="?([^"\s]*)`)
	deepCopyMarker = regexp.MustCompile(
		`^//\s*\+(kubebuilder:object:(generate|root)(=true)?|k8s:deepcopy-gen=(package.*|true))\s*$`)
	helperMarker      = regexp.MustCompile(`^//\s*\+k8s:(conversion|defaulter|validation)-gen=`)
	applyMarker       = regexp.MustCompile(`^//\s*\+kubebuilder:ac:generate(=true)?\s*$`)
	applyFolderMarker = regexp.MustCompile(`^//\s*\+kubebuilder:ac:output:package="?([^"\s]+)`)
)

// survey is what a project's Go files say about it. It is read from their
// syntax, since the project need not compile yet. Folders are slash-separated.
type survey struct {
	packages map[string]*goPackage
	// hasModules is set if a nested module was not entered.
	hasModules bool
	// clientsets are the folders that kube_codegen.sh has filled.
	clientsets []string
	// crdFolders hold CRDs that controller-gen wrote, of a group that the project declares.
	crdFolders []string
	// groups are those of all packages, and manifests all YAML files.
	groups, manifests []string
	unparsed          report.List
}

type goPackage struct {
	// kind is where the package's first kind is declared, if it has one.
	kind               token.Position
	hasGroup, deepCopy bool
	// hasHelpers is set if it asks code-generator for more than deepcopy code and clients.
	hasHelpers bool
	// applies is set if it asks controller-gen for apply configurations, in applyFolder unless that is "".
	applies     bool
	applyFolder string
}

const clientsetFile = "clientset/versioned/clientset.go"

// clientsetFileOf is clientsetFile under a clientset's own names.
func clientsetFileOf(c config.Clientset) string {
	return c.ClientsetName.Join(string(c.VersionedName), "clientset.go")
}

// newSurvey enters the given nested modules, by their absolute folders. It enters others only if it finds no API
// without them, and so not for a project's examples and tools.
func newSurvey(dir string, modules []string) (*survey, error) {
	s, err := walk(dir, func(module string) bool {
		return slices.ContainsFunc(modules, func(wanted string) bool { return config.Within(wanted, module) })
	})
	if err == nil && len(s.apiFolders()) == 0 && s.hasModules {
		s, err = walk(dir, func(string) bool { return true })
	}
	for _, name := range s.manifests {
		group, _, _ := strings.Cut(path.Base(name), "_")
		if !slices.Contains(s.groups, group) {
			continue
		}
		content, _ := os.ReadFile(filepath.Join(dir, name)) // One that cannot be read tells nothing.
		isTemplate := strings.Contains("/"+name, "/templates/")
		if bytes.Contains(content, []byte("controller-gen.kubebuilder.io/version: ")) && !isTemplate {
			s.crdFolders = append(s.crdFolders, path.Dir(name))
		}
	}
	return s, err
}

func walk(dir string, enter func(module string) bool) (*survey, error) {
	s := &survey{packages: map[string]*goPackage{}}
	tree := os.DirFS(dir)
	return s, fs.WalkDir(tree, ".", func(name string, d fs.DirEntry, err error) error {
		if name == "." {
			return err
		}
		ignored := strings.IndexAny(d.Name(), "._") == 0
		if d.IsDir() {
			if err != nil || gobuild.IsPassedOver(d.Name()) {
				return fs.SkipDir
			}
			if _, err := fs.Stat(tree, path.Join(name, "go.mod")); err == nil && !enter(filepath.Join(dir, name)) {
				s.hasModules = true
				return fs.SkipDir
			}
			return nil
		}
		if path.Ext(name) == ".yaml" {
			s.manifests = append(s.manifests, name)
		}
		if ignored || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		if folder, ok := strings.CutSuffix(name, "/"+clientsetFile); ok {
			s.clientsets = append(s.clientsets, folder)
		}
		source, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		s.read(path.Dir(name), filepath.Join(dir, name), source)
		return nil
	})
}

func (s *survey) read(folder, filename string, source []byte) {
	mentions := func(word string) bool { return bytes.Contains(source, []byte(word)) }
	words := []string{"ObjectMeta", "+groupName", "+kubebuilder:object", "+kubebuilder:ac", "+k8s:"}
	if !slices.ContainsFunc(words, mentions) {
		return
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, filename, source, parser.ParseComments|parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		s.unparsed.Warnf(list[0].Pos, "%s; init may miss what this file declares", list[0].Msg)
	}
	if ast.IsGenerated(file) && !mentions("+kubebuilder:") {
		return
	}
	pkg := s.packages[folder]
	if pkg == nil {
		pkg = &goPackage{}
		s.packages[folder] = pkg
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if found := groupMarker.FindStringSubmatch(comment.Text); found != nil {
				pkg.hasGroup, s.groups = true, append(s.groups, found[1])
			}
			if found := applyFolderMarker.FindStringSubmatch(comment.Text); found != nil {
				pkg.applyFolder = found[1]
			}
			pkg.applies = pkg.applies || comment.Pos() < file.Package && applyMarker.MatchString(comment.Text)
			pkg.hasHelpers = pkg.hasHelpers || helperMarker.MatchString(comment.Text)
			pkg.deepCopy = pkg.deepCopy || deepCopyMarker.MatchString(comment.Text)
		}
	}
	for node := range ast.Preorder(file) {
		spec, isType := node.(*ast.TypeSpec)
		if isType && !pkg.kind.IsValid() && embeds(spec, "TypeMeta") && embeds(spec, "ObjectMeta") {
			pkg.kind = fset.Position(spec.Pos())
		}
	}
}

func embeds(spec *ast.TypeSpec, name string) bool {
	fields, ok := spec.Type.(*ast.StructType)
	return ok && slices.ContainsFunc(fields.Fields.List, func(f *ast.Field) bool {
		selector, ok := f.Type.(*ast.SelectorExpr)
		return ok && len(f.Names) == 0 && selector.Sel.Name == name
	})
}

// problems reports kinds that would get no CRD, as errors if no other would either.
func (s *survey) problems() report.List {
	problems := s.unparsed
	found := len(s.apiFolders()) > 0
	for _, folder := range slices.Sorted(maps.Keys(s.packages)) {
		pkg := s.packages[folder]
		if pkg.kind.IsValid() && !pkg.hasGroup && (pkg.deepCopy || !found) {
			problems.Warnf(pkg.kind, "this kind gets no CRD until its package has a marker "+
				"such as // +groupName=example.com above its package clause")
		}
	}
	if !found {
		problems.Errorf(token.Position{}, "found no API package here or below: one with a +groupName marker, "+
			"and a type that embeds metav1.TypeMeta and metav1.ObjectMeta")
	}
	return problems
}

// patterns covers the chosen packages that have a group or want deepcopy code. Below a folder called api or
// apis it takes everything, so that a new version needs no edit, unless that would take a package that is not chosen.
func (s *survey) patterns(dir string, chosen []string) (patterns []string) {
	var wanted, others []string
	for folder, pkg := range s.packages {
		switch {
		case !pkg.hasGroup && !pkg.deepCopy:
		case slices.Contains(chosen, folder):
			wanted = append(wanted, folder)
		default:
			others = append(others, folder)
		}
	}
	for _, folder := range wanted {
		tree := apiTree(dir, folder)
		if tree != "" && !slices.ContainsFunc(others, func(other string) bool { return within(other, tree) }) {
			folder = tree + "/..."
		}
		patterns = append(patterns, pattern(folder))
	}
	return union(patterns, nil)
}

// apiTree returns the folder called api or apis that holds a package, or "".
func apiTree(dir, folder string) string {
	steps := strings.Split(folder, "/")
	i := slices.IndexFunc(steps, func(step string) bool { return step == "api" || step == "apis" })
	if i < 0 {
		return ""
	}
	// A wildcard does not reach into a module below it.
	top := filepath.Join(dir, path.Join(steps[:i+1]...))
	if module := gobuild.ModuleDir(filepath.Join(dir, folder)); len(module) > len(top) {
		i += strings.Count(module[len(top):], string(filepath.Separator))
	}
	return path.Join(steps[:i+1]...)
}

func pattern(folder string) string {
	if within(folder, "..") {
		return folder
	}
	return strings.TrimSuffix("./"+folder, "/.")
}
