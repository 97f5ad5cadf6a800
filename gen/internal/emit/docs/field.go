package docs

import (
	"cmp"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// fact is one line about a field. Its subject is empty for the field's own value, or else a part such as "Each item".
type fact struct{ subject, text string }

// maxPlaces is how many places are named for the facts that hold only there.
const maxPlaces = 5

func (w writer) fields(s *section) string {
	byName := map[string][]*model.Node{}
	for _, n := range s.places {
		for _, field := range shownFields(n) {
			byName[field.Name] = append(byName[field.Name], field)
		}
	}
	if len(byName) == 0 {
		return ""
	}
	names := slices.Sorted(maps.Keys(byName))
	slices.SortStableFunc(names, func(a, b string) int {
		return slices.Compare(declaredAt(byName[a][0]), declaredAt(byName[b][0]))
	})
	parts := []string{"Fields:"}
	for _, name := range names {
		parts = append(parts, bullet(w.field(byName[name])))
	}
	return blocks(parts...)
}

// declaredAt returns the index of a field in its Go struct, after those of the structs that inline it.
func declaredAt(n *model.Node) (indexes []int) {
	if n.Go == nil {
		return nil
	}
	holder := n.Parent.Go
	for _, name := range n.Go.Selector {
		fields := slices.Collect(holder.Base().Underlying().(*types.Struct).Fields())
		i := slices.IndexFunc(fields, func(field *types.Var) bool { return field.Name() == name })
		indexes = append(indexes, i)
		holder = &model.Go{Type: fields[i].Type()}
	}
	return indexes
}

// field describes one field of a struct, from its nodes at each place of that struct.
func (w writer) field(nodes []*model.Node) string {
	first := nodes[0]
	heading := "**" + code(first.Name) + "**: " + w.typeOf(first)
	isAlwaysRequired := !slices.ContainsFunc(nodes, func(n *model.Node) bool { return !n.Required })
	if isAlwaysRequired {
		heading += ", required"
	}

	facts := make([][]fact, len(nodes))
	for i, n := range nodes {
		if n.Required && !isAlwaysRequired {
			facts[i] = append(facts[i], fact{text: "Required."})
		}
		facts[i] = append(facts[i], w.fieldFacts(n, "")...)
	}
	shared := facts[0]
	for _, others := range facts[1:] {
		shared = common(shared, others)
	}

	var extras []string
	placesOf := map[string][]string{}
	for i, n := range nodes {
		extra := bullets(bySubject(without(facts[i], shared)))
		if extra == "" {
			continue
		}
		if placesOf[extra] == nil {
			extras = append(extras, extra)
		}
		placesOf[extra] = append(placesOf[extra], w.placeOf(n))
	}
	items := bySubject(shared)
	for _, extra := range extras {
		items = append(items, "Only at "+text.Abridge(placesOf[extra], maxPlaces)+":\n"+extra)
	}
	return blocks(heading, w.description(first), bullets(items))
}

func (w writer) placeOf(n *model.Node) string {
	root := n
	for root.Parent != nil {
		root = root.Parent
	}
	return code(n.Path.String()) + " of " + w.link(w.sectionOf[root])
}

// description puts a field's deprecation first, where a reader cannot miss it.
func (w writer) description(n *model.Node) string {
	comment := n.Comment()
	// A field without a comment has that of its type.
	if comment == w.commentOf(w.sectionOf[n]) {
		comment = firstSentence(comment)
	}
	for note := range model.Markers[marker.Deprecation](n) {
		return blocks(introduced("**Deprecated:**", prose(string(note))), prose(marker.WithoutDeprecation(comment)))
	}
	return prose(comment)
}

// fieldFacts returns the facts of n and of its elements, less those that the sections of their types have.
func (w writer) fieldFacts(n *model.Node, subject string) (facts []fact) {
	if n.Schema.Default != nil {
		facts = append(facts, fact{subject, "Default: " + code(string(n.Schema.Default.Raw))})
	}
	s := w.sectionOf[n]
	for _, line := range w.factsOf(n) {
		// The members of an enum are worth repeating: they are what most readers look for.
		if s == nil || !slices.Contains(s.facts, line) || listsMembers(line) {
			facts = append(facts, fact{subject, line})
		}
	}
	switch {
	case n.Elem != nil:
		return append(facts, w.fieldFacts(n.Elem, elementOf(n, subject))...)
	case s == nil:
		return append(facts, w.aimedFacts(n)...)
	}
	return facts
}

func elementOf(n *model.Node, subject string) string {
	element := "Each value"
	if n.IsList() {
		element = "Each item"
	}
	if subject == "" {
		return element
	}
	return element + " of " + strings.ToLower(subject)
}

// aimedFacts returns the facts of the fields inside a type of Kubernetes' at which the authors aim a marker.
func (w writer) aimedFacts(n *model.Node) (facts []fact) {
	isAimed := func(m model.Marker) bool { return w.program.Owns(m.Pos) }
	field := n
	for field.Name == model.Each {
		field = field.Parent
	}
	for below := range n.All() {
		if below == n || !slices.ContainsFunc(below.Markers, isAimed) {
			continue
		}
		lines := []string{"Type: " + w.typeOf(below)}
		if below.Required {
			lines[0] += ", required"
		}
		if below.Schema.Default != nil {
			lines = append(lines, "Default: "+code(string(below.Schema.Default.Raw)))
		}
		subject := code(below.Path[len(field.Path)-1:].String())
		for _, line := range append(lines, w.factsOf(below)...) {
			facts = append(facts, fact{subject, line})
		}
	}
	return facts
}

// bySubject returns the items of a list, in which the facts of each part are a list of their own.
func bySubject(facts []fact) (items []string) {
	subject := ""
	for _, f := range facts {
		switch f.subject {
		case "":
			items = append(items, f.text)
		case subject:
			items[len(items)-1] += "\n" + bullet(f.text)
		default:
			items = append(items, f.subject+":\n"+bullet(f.text))
		}
		subject = f.subject
	}
	return items
}

// typeOf names the type of n, with links. Unless it is a struct, it says first what a manifest has there.
func (w writer) typeOf(n *model.Node) string {
	var link string
	if s := w.sectionOf[n]; s != nil {
		link = w.link(s)
	} else if named := namedType(n); named != nil && w.referenceOf(named) != "" {
		link = "[" + plain(named.Obj().Name()) + "](" + w.referenceOf(named) + ")"
	}
	switch {
	case link == "":
		return w.shapeOf(n)
	case len(n.Fields) > 0:
		return link
	}
	return link + " (" + w.shapeOf(n) + ")"
}

func (w writer) shapeOf(n *model.Node) string {
	switch s := n.Schema; {
	case s.XIntOrString:
		return "integer or string"
	case n.IsList() && n.Elem != nil:
		return "list of " + w.typeOf(n.Elem)
	case n.IsMap():
		return "map of " + w.typeOf(n.Elem)
	case s.Format != "" && s.Type == "integer":
		return plain(s.Format)
	case s.Format != "":
		return plain(s.Format) + " " + s.Type
	default:
		return cmp.Or(s.Type, "any JSON")
	}
}
