package marker

import (
	"cmp"
	"errors"
	"fmt"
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
	// Misspelt are the undefined markers under +kubebuilder:, which controller-gen ignores, and those
	// that it reads otherwise than they were meant.
	Misspelt report.List
	// BadTags are the tags that do not parse or that stand in the wrong place, which controller-gen also ignores.
	BadTags report.List
	// Ignored warns of each sound marker that has no effect without TakeOver.
	Ignored report.List

	fset  *token.FileSet
	pkg   string
	decls map[token.Pos][]model.Marker
	used  map[*ast.Comment]bool
	// joined has the markers over several lines by their first, and continues has their other lines.
	joined    map[*ast.Comment]joined
	continues map[*ast.Comment]bool
	// rewrites are the texts that TakeOver gives to comments.
	rewrites map[*ast.Comment]string
}

// Read indexes a package. It blanks the markers that do not parse, since one
// of them makes controller-tools drop the whole package.
func Read(fset *token.FileSet, pkg *loader.Package) *Index {
	x := &Index{
		fset: fset, pkg: pkg.PkgPath, decls: map[token.Pos][]model.Marker{}, used: map[*ast.Comment]bool{},
		joined: map[*ast.Comment]joined{}, continues: map[*ast.Comment]bool{}, rewrites: map[*ast.Comment]string{},
	}
	pkg.NeedSyntax()
	for _, file := range pkg.Syntax {
		for _, group := range file.Comments {
			x.joinLines(group)
		}
		x.readDecls(file)
		x.readStrays(file)
	}
	return x
}

// On returns the markers of the type, field or constant whose name, or whose whole declaration, starts at pos.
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
		} else if ok && gen.Tok == token.CONST {
			x.readConstants(gen)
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
		x.reportPackageMarkers(doc)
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
		x.reportPackageMarkers(field.Doc)
		for _, name := range field.Names {
			x.decls[name.Pos()] = slices.Concat(found, x.deprecationIn(field.Doc))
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
	if whole, ok := x.joined[c]; ok {
		return whole.text, whole.pos, true
	}
	markerText := strings.TrimSpace(c.Text[2:])
	if !strings.HasPrefix(c.Text, "//") || !strings.HasPrefix(markerText, "+") || x.continues[c] {
		return "", token.Position{}, false
	}
	return markerText, x.fset.Position(c.Pos() + token.Pos(strings.IndexByte(c.Text, '+'))), true
}

func (x *Index) read(comments []*ast.Comment, target markers.TargetType) []model.Marker {
	var found []model.Marker
	for _, c := range comments {
		if x.reportLostPlus(c) {
			x.used[c] = true
			continue
		}
		markerText, pos, ok := x.textOf(c)
		if !ok {
			continue
		}
		if prose.MatchString(markerText) {
			x.keepProse(c, pos)
		}
		if isTag(markerText, target, comments) {
			x.used[c] = true
			if m, ok := x.readTag(c, target); ok {
				x.Misspelt = append(x.Misspelt, contradiction(m, found)...)
				found = append(found, m)
			}
			continue
		}
		def := all().Lookup(markerText, target)
		if def == nil {
			continue
		}
		x.used[c] = true
		m, err := x.parse(def, markerText, pos)
		if err := cmp.Or(err, x.joined[c].check()); err != nil {
			x.reject(c, pos, err)
			continue
		}
		m.FurtherLines = x.furtherLines(c)
		x.Misspelt = append(x.Misspelt, misread(c, m, found)...)
		found = append(found, m)
	}
	return slices.Clip(found)
}

func (x *Index) parse(def *markers.Definition, markerText string, pos token.Position) (model.Marker, error) {
	value, err := parse(def, markerText)
	if at, ok := value.(At); ok {
		var aimed model.Marker
		aimed, err = x.parseAimed(at.Text, pos)
		at.Marker = &aimed
		value = at
	}
	return model.Marker{Name: def.Name, Text: markerText, Value: value, Pos: pos, Package: x.pkg}, err
}

// parseAimed reads the marker inside a +crdsmith:at.
func (x *Index) parseAimed(markerText string, pos token.Position) (model.Marker, error) {
	if nameOfTag(markerText) != "" {
		tag, err := parseTag(markerText)
		return x.markerOf(Tag{Tag: tag, Aimed: true}, markerText, pos), err
	}
	if def := lookup(markerText); def != nil {
		return x.parse(def, markerText, pos)
	}
	if unknown := misspelling(markerText); unknown != nil {
		return model.Marker{}, unknown
	}
	return model.Marker{}, errors.New("unknown marker " + markerText)
}

// reject reports a marker, and blanks it for controller-tools.
func (x *Index) reject(c *ast.Comment, pos token.Position, err error) {
	x.Problems = append(x.Problems, unreadable(c, pos, err))
	c.Text = blanked(c)
	delete(x.rewrites, c)
}

// unreadable returns the finding for the marker in c, with a fix if its name is only misspelt.
func unreadable(c *ast.Comment, pos token.Position, err error) report.Finding {
	f := report.Finding{Pos: pos, Message: err.Error()}
	unknown, ok := errors.AsType[*unknownMarker](err)
	if !ok || unknown.meant == "" || unknown.meant == unknown.name {
		return f
	}
	before, corrected := unknown.correct(strings.TrimSpace(c.Text))
	if corrected == "" {
		return f
	}
	f.Remedy = report.Remedy{Fix: before + corrected, At: pos, Replaces: []token.Position{pos}}
	if corrected == asSet {
		f.Advice = "no server takes uniqueItems; a list of structs needs +listType=map and +listMapKey instead"
	}
	// More than the name has changed, so the name alone would be no answer.
	if strings.HasPrefix(unknown.name, unknown.meant+":") || corrected == asSet {
		f.Message = fmt.Sprintf("unknown marker +%s; did you mean %s?", unknown.name, corrected)
	}
	return f
}

// reportPackageMarkers warns of a package's markers in the doc comment of a declaration, where controller-tools does
// not look for them.
func (x *Index) reportPackageMarkers(doc *ast.CommentGroup) {
	if doc == nil {
		return
	}
	for _, c := range doc.List {
		markerText, pos, ok := x.textOf(c)
		if !ok || x.used[c] || !strings.HasPrefix(markerText, "+kubebuilder:") {
			continue
		}
		if def := all().Lookup(markerText, markers.DescribesPackage); def != nil {
			x.used[c] = true
			x.Problems.Warnf(pos, "+%s has no effect here; it belongs above a %s", def.Name, lookup(markerText).Target)
		}
	}
}

// readStrays looks at the markers that no type or field took.
func (x *Index) readStrays(file *ast.File) {
	for _, group := range file.Comments {
		for _, c := range group.List {
			x.reportBlockComment(c)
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
	if nameOfTag(markerText) != "" {
		x.readStrayTag(markerText, pos)
		return
	}
	ours := strings.HasPrefix(markerText, "+"+Prefix)
	if def := lookup(markerText); def != nil {
		const misplaced = "+%s has no effect here; it belongs above a %s"
		if ours {
			x.Problems.Errorf(pos, misplaced, def.Name, def.Target)
		} else if strings.Contains(def.Name, ":") || def.Name == "default" || def.Name == "nullable" {
			x.Problems.Warnf(pos, misplaced, def.Name, def.Target)
		}
		return
	}
	switch unknown := misspelling(markerText); {
	case unknown == nil:
		x.reportNearMiss(markerText, pos)
	case ours:
		x.Problems = append(x.Problems, unreadable(c, pos, unknown))
	default:
		x.Misspelt = append(x.Misspelt, unreadable(c, pos, unknown))
	}
}
