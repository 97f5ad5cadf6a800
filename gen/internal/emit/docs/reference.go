package docs

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"
	"unicode"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// reference says which types there are, and where each is described.
type reference struct {
	*source
	pages []*page
	// sections are in the order of their first use. sectionOf has the one that describes the type of a node.
	sections  []*section
	sectionOf map[*model.Node]*section
	byType    map[string]*section
}

// page is one file: that of a kind, or the index of a group and version.
type page struct {
	file string
	// kind is nil for an index, and index is nil for one. kinds are the pages that an index lists.
	kind     *model.Kind
	index    *page
	kinds    []*page
	sections []*section
	anchors  map[string]bool
}

// section describes one type.
type section struct {
	title string
	// named is nil for an object that no Go type stands for, as inside a type that decodes itself.
	named *types.Named
	// places have the type, and users are the pages of their kinds.
	places []*model.Node
	users  []*page
	// facts hold at every place.
	facts []string
	home  *page
}

// The headings of an index.
const (
	kindsHeading = "Kinds"
	typesHeading = "Types"
)

func newReference(api *model.API, s *source) *reference {
	r := &reference{source: s, sectionOf: map[*model.Node]*section{}, byType: map[string]*section{}}
	for _, kind := range api.Kinds {
		p := r.addPage(kind)
		root := &section{title: kind.Name, places: []*model.Node{kind.Root}, facts: r.factsOf(kind.Root), home: p}
		r.sectionOf[kind.Root] = root
		for _, field := range shownFields(kind.Root) {
			r.visit(field, p, kind.Name+"."+field.Name)
		}
	}
	for _, s := range r.sections {
		s.facts = r.factsOf(s.places[0])
		for _, n := range s.places[1:] {
			s.facts = common(s.facts, r.factsOf(n))
		}
		s.settle()
	}
	return r
}

func (r *reference) addPage(kind *model.Kind) *page {
	prefix := kind.Group + "_" + kind.Version
	at := slices.IndexFunc(r.pages, func(p *page) bool { return p.file == prefix+".md" })
	if at < 0 {
		at = len(r.pages)
		anchors := map[string]bool{anchor(kindsHeading): true, anchor(typesHeading): true}
		r.pages = append(r.pages, &page{file: prefix + ".md", anchors: anchors})
	}
	p := &page{
		file: prefix + "_" + strings.ToLower(kind.Name) + ".md", kind: kind, index: r.pages[at],
		anchors: map[string]bool{anchor(kind.Name): true},
	}
	p.index.kinds = append(p.index.kinds, p)
	r.pages = append(r.pages, p)
	return p
}

// shownFields leaves out apiVersion, kind and metadata, which all kinds have.
func shownFields(n *model.Node) []*model.Node {
	return slices.DeleteFunc(slices.Clone(n.Fields), (*model.Node).InMeta)
}

// visit notes the types at and below n. An object that no Go struct stands for goes by its field.
func (r *reference) visit(n *model.Node, user *page, fieldName string) {
	named := namedType(n)
	isLinked := named != nil && r.referenceOf(named) != ""
	switch {
	case isLinked && len(n.Fields) > 0:
		return
	case named != nil && !isLinked:
		title := types.TypeString(named, func(*types.Package) string { return "" })
		r.note(n, user, n.Go.Name(), section{title: title, named: named})
		fieldName = title
	case len(n.Fields) > 0:
		r.note(n, user, n.Pos.String()+fieldName, section{title: fieldName})
	}
	for _, field := range n.Fields {
		r.visit(field, user, fieldName+"."+field.Name)
	}
	if n.Elem != nil {
		r.visit(n.Elem, user, fieldName)
	}
}

// note counts n among the places of a type, whose section starts as fresh.
func (r *reference) note(n *model.Node, user *page, key string, fresh section) {
	s := r.byType[key]
	if s == nil {
		s = &fresh
		r.byType[key] = s
		r.sections = append(r.sections, s)
	}
	s.places = append(s.places, n)
	if !slices.Contains(s.users, user) {
		s.users = append(s.users, user)
	}
	r.sectionOf[n] = s
}

// namedType returns the declared Go type of n, or nil if it is a built-in one or has no name.
func namedType(n *model.Node) *types.Named {
	if n.Go == nil {
		return nil
	}
	if named, ok := n.Go.Base().(*types.Named); ok && named.Obj().Pkg() != nil {
		return named
	}
	return nil
}

// settle puts s on a page, under a title that is its own there. Of the versions that use the type, it prefers the one
// that declares it, and then one that is stored, since that will be the last to go.
func (s *section) settle() {
	declares := func(p *page) bool {
		return s.named != nil && p.kind.Package != nil && p.kind.Package.Path == s.named.Obj().Pkg().Path()
	}
	at := slices.IndexFunc(s.users, declares)
	if at < 0 {
		at = max(slices.IndexFunc(s.users, func(p *page) bool { return p.kind.Storage }), 0)
	}
	s.home = s.users[at]
	if slices.ContainsFunc(s.users, func(p *page) bool { return p != s.home && p.index == s.home.index }) {
		s.home = s.home.index
	}

	name := s.title
	for i := 2; s.home.anchors[anchor(s.title)]; i++ {
		s.title = fmt.Sprintf("%s (%d)", name, i)
	}
	s.home.anchors[anchor(s.title)] = true
	s.home.sections = append(s.home.sections, s)
}

// anchor returns the fragment that GitHub, MkDocs and Hugo give to a heading.
func anchor(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-':
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

func byTitle(a, b *section) int {
	return cmp.Compare(strings.ToLower(a.title), strings.ToLower(b.title))
}

// common returns the items of a that b has too.
func common[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { return !slices.Contains(b, item) })
}

// without returns the items of a that b lacks.
func without[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { return slices.Contains(b, item) })
}
