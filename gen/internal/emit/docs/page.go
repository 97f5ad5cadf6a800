package docs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// writer writes one page of a reference.
type writer struct {
	*reference
	page *page
}

func (w writer) markdown() string {
	parts := []string{strings.TrimSpace(output.MarkdownStamp)}
	sections := w.page.sections
	if w.page.kind == nil {
		parts = append(parts, w.index())
		sections = slices.SortedStableFunc(slices.Values(sections), byTitle)
	} else {
		parts = append(parts, w.kind())
	}
	for _, s := range sections {
		parts = append(parts, w.section(s))
	}
	return blocks(parts...) + "\n"
}

// index lists the kinds of a group and version, and all the types that they use.
func (w writer) index() string {
	var kinds, types []string
	for _, p := range w.page.kinds {
		entry := w.link(w.sectionOf[p.kind.Root])
		if summary := firstSentence(p.kind.Root.Comment()); summary != "" {
			entry += ": " + withSpans(summary)
		}
		kinds = append(kinds, entry)
	}
	for _, s := range slices.SortedStableFunc(slices.Values(w.sections), byTitle) {
		if slices.ContainsFunc(s.users, func(p *page) bool { return p.index == w.page }) {
			types = append(types, w.link(s))
		}
	}
	first := w.page.kinds[0].kind
	introduction := prose(w.packageComment(first.Package))
	index := blocks("# "+plain(first.APIVersion()), introduction, "## "+kindsHeading, bullets(kinds))
	if len(types) == 0 {
		return index
	}
	return blocks(index, "## "+typesHeading, strings.Join(types, ",\n"))
}

var sentenceEnd = regexp.MustCompile(`(?s)(\.)\s+\p{Lu}.*|\n\s*\n.*`)

func firstSentence(comment string) string { return sentenceEnd.ReplaceAllString(comment, "$1") }

func (w writer) kind() string {
	kind := w.page.kind
	root := w.sectionOf[kind.Root]
	version := fmt.Sprintf("API version: [%s](%s)", code(kind.APIVersion()), w.page.index.file)
	facts := slices.Concat([]string{version}, kindFacts(kind), root.facts)
	return blocks("# "+plain(kind.Name), prose(kind.Root.Comment()), bullets(facts), w.fields(root))
}

func kindFacts(kind *model.Kind) []string {
	scope := "cluster-scoped"
	if kind.Namespaced {
		scope = "namespaced"
	}
	names := kind.CRD.Spec.Names
	facts := []string{fmt.Sprintf("Resource: %s, %s", code(kind.Plural), scope)}
	if kind.Entry.Deprecated {
		facts = append(facts, "This version is deprecated.")
	}
	if !kind.Served {
		facts = append(facts, "This version is not served.")
	}
	var subresources, columns []string
	if kind.HasStatus {
		subresources = append(subresources, "status")
	}
	if kind.Entry.Subresources != nil && kind.Entry.Subresources.Scale != nil {
		subresources = append(subresources, "scale")
	}
	for _, column := range kind.Entry.AdditionalPrinterColumns {
		columns = append(columns, column.Name)
	}
	list := func(label string, items []string) {
		if len(items) > 0 {
			facts = append(facts, label+": "+codes(items))
		}
	}
	list("Short names", names.ShortNames)
	list("Categories", names.Categories)
	list("Subresources", subresources)
	list("Columns", columns)
	return facts
}

func (w writer) section(s *section) string {
	var facts []string
	if !slices.ContainsFunc(s.places, func(n *model.Node) bool { return len(n.Fields) > 0 }) {
		facts = append(facts, "Type: "+w.shapeOf(s.places[0]))
	}
	facts = append(facts, "Used in: "+strings.Join(w.holders(s), ", "))
	facts = append(facts, s.facts...)
	members := w.members(s)
	if members != "" {
		facts = slices.DeleteFunc(facts, listsMembers)
	}
	return blocks("## "+plain(s.title), prose(w.commentOf(s)), bullets(facts), members, w.fields(s))
}

func (w writer) commentOf(s *section) string {
	if s == nil || s.named == nil {
		return ""
	}
	return w.commentOn(s.named.Obj().Pkg(), s.named.Obj().Name())
}

// holders returns a link to each struct that has a field of the type.
func (w writer) holders(s *section) []string {
	var holders []*section
	for _, n := range s.places {
		for n.Name == model.Each {
			n = n.Parent
		}
		if holder := w.sectionOf[n.Parent]; !slices.Contains(holders, holder) {
			holders = append(holders, holder)
		}
	}
	slices.SortStableFunc(holders, byTitle)
	links := make([]string, len(holders))
	for i, holder := range holders {
		links[i] = w.link(holder)
	}
	return links
}

// members describes the values of an enum by the comments of their constants, if any has one.
func (w writer) members(s *section) string {
	var listed, items []string
	described := false
	for _, n := range s.places {
		for _, member := range n.Schema.Enum {
			value := string(member.Raw)
			if slices.Contains(listed, value) {
				continue
			}
			listed = append(listed, value)
			item := code(value)
			if comment := w.commentOnMember(s, value); comment != "" {
				item = introduced(item+":", prose(comment))
				described = true
			}
			items = append(items, item)
		}
	}
	if !described {
		return ""
	}
	return blocks("Values:", bullets(items))
}

func (w writer) commentOnMember(s *section, value string) string {
	if s.named == nil {
		return ""
	}
	for _, n := range s.places {
		for _, c := range n.Go.Constants {
			if comment := w.commentOn(s.named.Obj().Pkg(), c.Name); c.JSON == value && comment != "" {
				return comment
			}
		}
	}
	return ""
}

func (w writer) link(s *section) string {
	target := "#" + anchor(s.title)
	switch isKind := s.places[0].Parent == nil; {
	case s.home == w.page:
	case isKind:
		target = s.home.file
	default:
		target = s.home.file + target
	}
	return "[" + plain(s.title) + "](" + target + ")"
}
