package marker

import (
	"errors"
	"go/ast"
	"go/token"
	"slices"
	"sort"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Index holds the markers of one package. controller-tools' collector finds
// the same ones, but forgets where each stands.
type Index struct {
	// Problems are markers that do not parse, or that stand where they have no effect.
	Problems report.List
	// Misspelt are the undefined markers under +kubebuilder:, which controller-gen ignores.
	Misspelt report.List

	fset  *token.FileSet
	pkg   string
	decls map[token.Pos][]model.Marker
	used  map[*ast.Comment]bool
}

// Read indexes a package. It blanks the markers that do not parse, since one
// of them makes controller-tools drop the whole package.
func Read(fset *token.FileSet, pkg *loader.Package) *Index {
	x := &Index{fset: fset, pkg: pkg.PkgPath, decls: map[token.Pos][]model.Marker{}, used: map[*ast.Comment]bool{}}
	pkg.NeedSyntax()
	for _, file := range pkg.Syntax {
		x.readDecls(file)
		x.readStrays(file)
	}
	return x
}

// On returns the markers of the type or field whose name, or whose whole declaration, starts at pos.
func (x *Index) On(pos token.Pos) []model.Marker { return x.decls[pos] }

// At is On for a position that went through an error message.
func (x *Index) At(pos token.Position) []model.Marker {
	for p, found := range x.decls {
		if q := x.fset.Position(p); q.Line == pos.Line && q.Filename == pos.Filename {
			return found
		}
	}
	return nil
}

func (x *Index) readDecls(file *ast.File) {
	after := file.Name.End()
	for _, decl := range file.Decls {
		if gen, ok := decl.(*ast.GenDecl); ok && gen.Tok == token.TYPE {
			x.readTypes(file, gen, after)
		}
		after = decl.End()
	}
}

// readTypes reads one type declaration, which may be a group. What comes before it ends at after.
func (x *Index) readTypes(file *ast.File, decl *ast.GenDecl, after token.Pos) {
	grouped := decl.Lparen.IsValid()
	if grouped {
		after = decl.Lparen
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.TypeSpec)
		doc := decl.Doc
		if grouped {
			doc = spec.Doc
		}
		x.decls[spec.Name.Pos()] = x.read(x.above(file, after, spec.Pos(), doc), markers.DescribesType)
		if st, ok := spec.Type.(*ast.StructType); ok {
			x.readFields(file, st.Fields)
		}
		after = spec.End()
	}
}

func (x *Index) readFields(file *ast.File, fields *ast.FieldList) {
	after := fields.Opening
	for _, field := range fields.List {
		found := x.read(x.above(file, after, field.Pos(), field.Doc), markers.DescribesField)
		for _, name := range field.Names {
			x.decls[name.Pos()] = found
		}
		if field.Names == nil {
			// go/types places an embedded field at the last identifier of its type.
			ast.Inspect(field.Type, func(n ast.Node) bool {
				if id, ok := n.(*ast.Ident); ok {
					x.decls[id.Pos()] = found
				}
				return true
			})
		}
		after = field.End()
	}
}

// above returns the comments that controller-tools gives a declaration: its doc and one more group.
func (x *Index) above(file *ast.File, after, decl token.Pos, doc *ast.CommentGroup) []*ast.Comment {
	end := sort.Search(len(file.Comments), func(i int) bool { return file.Comments[i].Pos() > decl })
	start := end - 1
	if doc != nil {
		start--
	}
	var comments []*ast.Comment
	for _, group := range file.Comments[max(start, 0):end] {
		if x.fset.Position(group.Pos()).Line > x.fset.Position(after).Line {
			comments = append(comments, group.List...)
		}
	}
	return comments
}

// textOf returns the marker in c, with its plus sign, and the position of that sign.
func (x *Index) textOf(c *ast.Comment) (string, token.Position, bool) {
	markerText := strings.TrimSpace(c.Text[2:])
	if !strings.HasPrefix(c.Text, "//") || !strings.HasPrefix(markerText, "+") {
		return "", token.Position{}, false
	}
	return markerText, x.fset.Position(c.Pos() + token.Pos(strings.IndexByte(c.Text, '+'))), true
}

func (x *Index) read(comments []*ast.Comment, target markers.TargetType) []model.Marker {
	var found []model.Marker
	for _, c := range comments {
		markerText, pos, ok := x.textOf(c)
		if !ok {
			continue
		}
		def := all().Lookup(markerText, target)
		if def == nil {
			continue
		}
		x.used[c] = true
		m, err := x.parse(def, markerText, pos)
		if err != nil {
			x.reject(c, pos, err)
			continue
		}
		found = append(found, m)
	}
	return slices.Clip(found)
}

func (x *Index) parse(def *markers.Definition, markerText string, pos token.Position) (model.Marker, error) {
	value, err := parse(def, markerText)
	if at, ok := value.(At); ok {
		aimedDef := lookup(at.Text)
		if aimedDef == nil {
			if unknown := misspelling(at.Text); unknown != nil {
				return model.Marker{}, unknown
			}
			return model.Marker{}, errors.New("unknown marker " + at.Text)
		}
		var aimed model.Marker
		aimed, err = x.parse(aimedDef, at.Text, pos)
		at.Marker = &aimed
		value = at
	}
	return model.Marker{Name: def.Name, Value: value, Pos: pos, Package: x.pkg}, err
}

// reject reports a marker, and blanks it for controller-tools.
func (x *Index) reject(c *ast.Comment, pos token.Position, err error) {
	x.Problems = append(x.Problems, unreadable(c, pos, err))
	c.Text = "//+" + strings.Repeat("-", len(c.Text)-3)
}

// unreadable returns the finding for the marker in c, with a fix if its name is only misspelt.
func unreadable(c *ast.Comment, pos token.Position, err error) report.Finding {
	f := report.Finding{Pos: pos, Message: err.Error()}
	if unknown, ok := errors.AsType[*unknownMarker](err); ok && unknown.meant != "" {
		fix := unknown.correct(strings.TrimSpace(c.Text))
		f.Remedy = report.Remedy{Fix: fix, At: pos, Replaces: []token.Position{pos}}
	}
	return f
}

// readStrays looks at the markers that no type or field took.
func (x *Index) readStrays(file *ast.File) {
	for _, group := range file.Comments {
		for _, c := range group.List {
			if markerText, pos, ok := x.textOf(c); ok && !x.used[c] {
				x.readStray(c, markerText, pos)
			}
		}
	}
}

// readStray reports a marker unless it is a valid one for the package, or may be another tool's.
func (x *Index) readStray(c *ast.Comment, markerText string, pos token.Position) {
	if def := all().Lookup(markerText, markers.DescribesPackage); def != nil {
		if _, err := parse(def, markerText); err != nil {
			x.reject(c, pos, err)
		}
		return
	}
	ours := strings.HasPrefix(markerText, "+"+Prefix)
	if def := lookup(markerText); def != nil {
		const misplaced = "+%s has no effect here; it belongs above a %s"
		if ours {
			x.Problems.Errorf(pos, misplaced, def.Name, def.Target)
		} else if strings.HasPrefix(def.Name, "kubebuilder:") {
			x.Problems.Warnf(pos, misplaced, def.Name, def.Target)
		}
		return
	}
	switch unknown := misspelling(markerText); {
	case unknown == nil:
	case ours:
		x.Problems = append(x.Problems, unreadable(c, pos, unknown))
	default:
		x.Misspelt = append(x.Misspelt, unreadable(c, pos, unknown))
	}
}
