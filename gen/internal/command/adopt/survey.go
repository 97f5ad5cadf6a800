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
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
)

var (
	groupMarker    = regexp.MustCompile(`^//\s*\+groupName=`)
	deepCopyMarker = regexp.MustCompile(
		`^//\s*\+(kubebuilder:object:(generate|root)(=true)?|k8s:deepcopy-gen=(package.*|true))\s*$`)
)

// survey is what a project's Go files say about it. It is read from their
// syntax, since the project need not compile yet. Folders are slash-separated.
type survey struct {
	packages map[string]*goPackage
	// hasModules is set if a nested module was not entered.
	hasModules bool
	// clientsets are the folders that kube_codegen.sh has filled.
	clientsets []string
	unparsed   report.List
}

type goPackage struct {
	// kind is where the package's first kind is declared, if it has one.
	kind               token.Position
	hasGroup, deepCopy bool
}

const clientsetFile = "clientset/versioned/clientset.go"

// newSurvey enters nested modules only if the API is there, and not for a project's examples and tools.
func newSurvey(dir string) (*survey, error) {
	s, err := walk(dir, false)
	if err == nil && len(s.apiFolders()) == 0 && s.hasModules {
		return walk(dir, true)
	}
	return s, err
}

func walk(dir string, enterModules bool) (*survey, error) {
	s := &survey{packages: map[string]*goPackage{}}
	tree := os.DirFS(dir)
	return s, fs.WalkDir(tree, ".", func(name string, d fs.DirEntry, err error) error {
		if name == "." {
			return err
		}
		ignored := strings.IndexAny(d.Name(), "._") == 0
		if d.IsDir() {
			if err != nil || ignored || slices.Contains([]string{"vendor", "testdata", "node_modules"}, d.Name()) {
				return fs.SkipDir
			}
			if _, err := fs.Stat(tree, path.Join(name, "go.mod")); err == nil && !enterModules {
				s.hasModules = true
				return fs.SkipDir
			}
			return nil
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
	if !slices.ContainsFunc([]string{"ObjectMeta", "+groupName", "+kubebuilder:object", "+k8s:deepcopy"}, mentions) {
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
			pkg.hasGroup = pkg.hasGroup || groupMarker.MatchString(comment.Text)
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

// patterns covers the packages that have a group or want deepcopy code. Below
// a folder called api or apis it takes everything, so a new version needs no edit.
func (s *survey) patterns(dir string) []string {
	var patterns []string
	for folder, pkg := range s.packages {
		if !pkg.hasGroup && !pkg.deepCopy {
			continue
		}
		steps := strings.Split(folder, "/")
		if i := slices.IndexFunc(steps, func(step string) bool { return step == "api" || step == "apis" }); i >= 0 {
			// A wildcard does not reach into a module below it.
			top := filepath.Join(dir, path.Join(steps[:i+1]...))
			if module := gobuild.ModuleDir(filepath.Join(dir, folder)); len(module) > len(top) {
				i += strings.Count(module[len(top):], string(filepath.Separator))
			}
			folder = path.Join(steps[:i+1]...) + "/..."
		}
		patterns = append(patterns, pattern(folder))
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

func pattern(folder string) string { return strings.TrimSuffix("./"+folder, "/.") }
