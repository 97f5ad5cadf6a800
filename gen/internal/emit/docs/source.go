package docs

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// source answers what the schemas do not say of Go's declarations.
type source struct {
	program *load.Program
	// comments has those of the types and constants of each package so far, by name.
	comments map[string]map[string]string
}

func newSource(program *load.Program) *source {
	return &source{program: program, comments: map[string]map[string]string{}}
}

// commentOn returns the comment of a type or a constant, without its markers.
func (s *source) commentOn(in *types.Package, name string) string {
	if s.comments[in.Path()] == nil {
		s.comments[in.Path()] = s.readComments(in.Path())
	}
	return s.comments[in.Path()][name]
}

func (s *source) readComments(path string) map[string]string {
	comments := map[string]string{}
	pkg := s.program.Package(path)
	if pkg == nil {
		return comments
	}
	// A marker that cannot be read has been reported, if it is the authors' own.
	_ = markers.EachType(s.program.Collector, pkg, func(info *markers.TypeInfo) { comments[info.Name] = info.Doc })
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			if constants, ok := decl.(*ast.GenDecl); ok && constants.Tok == token.CONST {
				readConstants(constants, comments)
			}
		}
	}
	return comments
}

func readConstants(decl *ast.GenDecl, comments map[string]string) {
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		doc := spec.Doc
		if !decl.Lparen.IsValid() {
			doc = decl.Doc
		}
		for _, name := range spec.Names {
			comments[name.Name] = wordsOf(cmp.Or(doc, spec.Comment))
		}
	}
}

// packageComment goes by Go's convention for the first word, which tells the comment from a licence in its place.
func (s *source) packageComment(p *model.Package) string {
	if p == nil || s.program.Package(p.Path) == nil {
		return ""
	}
	for _, file := range s.program.Package(p.Path).Syntax {
		if comment := wordsOf(file.Doc); strings.HasPrefix(comment, "Package ") {
			return comment
		}
	}
	return ""
}

// wordsOf returns a comment without its markers, and without the notes below a line of three dashes.
func wordsOf(comment *ast.CommentGroup) string {
	isMarker := func(line string) bool { return strings.HasPrefix(line, "+") }
	public, _, _ := strings.Cut("\n"+comment.Text(), "\n---\n")
	return strings.TrimSpace(strings.Join(slices.DeleteFunc(strings.Split(public, "\n"), isMarker), "\n"))
}

var (
	// listedPackage matches those whose structs have an anchor such as podspec-v1-core in Kubernetes' API reference.
	listedPackage = regexp.MustCompile(
		`^k8s\.io/(?:api|apimachinery/pkg/apis)/(core|apps|batch|autoscaling|policy|meta)/(v\d+)$`)
	// libraryVersion has the minor version of Kubernetes that a module such as k8s.io/api belongs to.
	libraryVersion = regexp.MustCompile(`^v0\.([1-9]\d*)\.`)
)

// referenceOf returns the address at which one of Kubernetes' or Go's own types is described, and "" for any other.
func (s *source) referenceOf(t *types.Named) string {
	path, name := t.Obj().Pkg().Path(), t.Obj().Name()
	pkg := s.program.Package(path)
	host, _, _ := strings.Cut(path, "/")
	isStandard := !strings.Contains(host, ".") && (pkg == nil || pkg.Module == nil)
	if host != "k8s.io" && !isStandard || s.program.IsOwn(path) {
		return ""
	}
	_, isStruct := t.Underlying().(*types.Struct)
	// No built-in resource has a metav1.Duration, so the API reference lacks it.
	if listed := listedPackage.FindStringSubmatch(path); listed != nil && isStruct && name != "Duration" {
		if minor := s.minorVersionOf(path); minor != "" {
			return "https://kubernetes.io/docs/reference/generated/kubernetes-api/v1." + minor + "/#" +
				strings.ToLower(name) + "-" + listed[2] + "-" + listed[1]
		}
	}
	return "https://pkg.go.dev/" + path + "#" + name
}

func (s *source) minorVersionOf(path string) string {
	pkg := s.program.Package(path)
	if pkg == nil || pkg.Module == nil {
		return ""
	}
	if version := libraryVersion.FindStringSubmatch(cmp.Or(pkg.Module.Replace, pkg.Module).Version); version != nil {
		return version[1]
	}
	return ""
}
