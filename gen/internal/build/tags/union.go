package tags

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/presence"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// group is a union, or the fields that depend on one mode.
type group struct {
	// holder is the object or the list that has the members.
	holder *model.Node
	// name tells apart the groups of one holder.
	name          string
	discriminator *use
	members       []member
	// declaration is the older +union, above the struct.
	declaration *use
	// incomplete is set if a member could not join, so that an object may be valid with none of the others.
	incomplete bool
}

type member struct {
	use
	// isSet is a condition on the holder, and label what a message calls the member.
	isSet, label string
}

// groupIn returns the group with a holder and a name, which it adds to groups if it is new.
func groupIn(groups *[]*group, holder *model.Node, name ...string) *group {
	joined := strings.Join(name, " ")
	for _, g := range *groups {
		if g.holder == holder && g.name == joined {
			return g
		}
	}
	g := &group{holder: holder, name: joined}
	*groups = append(*groups, g)
	return g
}

// structOf returns the selector of the inlined struct that declares a field. Each such struct has its own groups.
func structOf(field *model.Node) string {
	if field.Go == nil {
		return ""
	}
	return strings.Join(field.Go.Selector[:len(field.Go.Selector)-1], ".")
}

func (g *group) setDiscriminator(u use) error {
	if g.discriminator != nil && g.discriminator.node != u.node {
		return fmt.Errorf("%s is the discriminator already", g.discriminator.node.Name)
	}
	g.discriminator = &u
	return nil
}

// unionFamily keeps apart the tags that do not combine.
var unionFamily = map[string]string{
	"k8s:unionDiscriminator": "one", "k8s:unionMember": "one",
	"k8s:zeroOrOneOfMember": "zeroOrOne",
	"union":                 "older", "unionDiscriminator": "older", "unionMember": "older",
}

func (g *group) isOlder() bool { return strings.HasPrefix(g.name, unionFamily["union"]) }

func (a *applier) joinUnion(u use) error {
	if u.Name == "union" {
		groupIn(&a.unions, u.node, unionFamily[u.Name], strings.Join(u.inlined, "."), "").declaration = &u
		return nil
	}
	if err := needField(u); err != nil {
		return err
	}
	g := a.unionOf(u)
	if strings.HasSuffix(u.Name, "Discriminator") {
		return g.setDiscriminator(u)
	}
	if err := needOptional(u.node); err != nil {
		g.incomplete = true
		return err
	}
	g.members = append(g.members, fieldMember(u))
	return nil
}

// noteGatedMember marks the union, if any, that a field joins only under an option.
func (a *applier) noteGatedMember(u use) {
	for slices.Contains([]string{"k8s:ifEnabled", "k8s:ifDisabled", "k8s:alpha", "k8s:beta"}, u.Name) {
		u = u.with(u.node)
	}
	if u.Name == "k8s:unionMember" && presence.IsField(u.node) {
		a.unionOf(u).incomplete = true
	}
}

// unionOf returns the union that the tag of a field is about.
func (a *applier) unionOf(u use) *group {
	return groupIn(&a.unions, u.node.Parent, unionFamily[u.Name], structOf(u.node), marker.Arg(u.Tag, "union"))
}

func fieldMember(u use) member {
	return member{u, presence.IsSet(u.node.Parent, "self", u.node), u.node.Name}
}

func (a *applier) joinItemUnion(u use, it item) {
	g := groupIn(&a.unions, it.list, unionFamily[u.Name], marker.Arg(u.Tag, "union"))
	g.members = append(g.members, member{u, it.isIn(it.list, "self"), it.String()})
}

func (a *applier) finishUnion(g *group) {
	if g.incomplete && len(g.members) == 0 {
		return
	}
	// A struct may carry the older tags beside the newer ones, which then say what the union is.
	isNewer := func(other *group) bool { return other.holder == g.holder && !other.isOlder() }
	if g.isOlder() && slices.ContainsFunc(a.unions, isNewer) {
		return
	}
	if len(g.members) == 0 && g.declaration != nil {
		g.members = impliedMembers(g)
	}
	switch {
	case len(g.members) == 0:
		a.report(*cmp.Or(g.discriminator, g.declaration),
			noEffect("the union has no members; give each one +k8s:unionMember"))
	case g.discriminator == nil:
		a.countMembers(g)
	default:
		for _, m := range g.members {
			if err := a.tieToDiscriminator(g, m); err != nil {
				a.report(m.use, err)
			}
		}
	}
}

// impliedMembers returns the members of a +union that marks none: its optional fields. Nothing says that one of them
// must be set. With a discriminator, only a field whose Go name is in its enum is taken for a member.
func impliedMembers(g *group) (members []member) {
	for _, field := range inlinedFields(g.holder, g.declaration.inlined) {
		u := *g.declaration
		u.node = field
		isChosen := g.discriminator == nil || len(g.discriminator.node.Schema.Enum) > 0 &&
			admits(g.discriminator.node, goName(field))
		if needOptional(field) == nil && isChosen && (g.discriminator == nil || g.discriminator.node != field) {
			members = append(members, fieldMember(u))
		}
	}
	return members
}

// mayStayUnset reports whether a union is valid without this member, although nothing else is chosen.
func (m member) mayStayUnset() bool {
	return m.Name == "k8s:zeroOrOneOfMember" || m.Name == "union" || marker.Arg(m.Tag, "optional") != ""
}

// countMembers adds the rule of a union without a discriminator.
func (a *applier) countMembers(g *group) {
	var terms, labels []string
	for _, m := range g.members {
		terms = append(terms, "("+m.isSet+" ? 1 : 0)")
		labels = append(labels, m.label)
	}
	sum, list := strings.Join(terms, " + "), strings.Join(labels, ", ")
	c := check{sum + " == 1", "exactly one of these must be set: " + list}
	if g.incomplete || slices.ContainsFunc(g.members, member.mayStayUnset) {
		if len(g.members) == 1 {
			a.report(g.members[0].use, noEffect("the union has no other member"))
			return
		}
		c = check{sum + " <= 1", "at most one of these may be set: " + list}
	}
	a.addRule(g.members[0].use, g.holder, g.holder, c)
}

// tieToDiscriminator adds the rules by which a member is set if the discriminator chooses it, and only then.
func (a *applier) tieToDiscriminator(g *group, m member) error {
	value := cmp.Or(marker.Arg(m.Tag, "memberName"), goName(m.node))
	chosen, err := g.chooses(value)
	if err != nil {
		return err
	}
	onlyIfChosen := check{presence.Implies(m.isSet, chosen.rule), "may be set only" + chosen.message}
	a.addRule(m.use, g.holder, m.node, onlyIfChosen)
	if !m.mayStayUnset() {
		ifChosen := check{presence.Implies(chosen.rule, m.isSet), "must be set" + chosen.message}
		a.addRule(m.use, g.holder, m.node, ifChosen)
	}
	return nil
}

func goName(field *model.Node) string {
	if field.Go == nil {
		return field.Name
	}
	return field.Go.Selector[len(field.Go.Selector)-1]
}

// chooses returns the condition that the discriminator has one of some values, and the end of a message that says so.
func (g *group) chooses(values ...string) (check, error) {
	d := g.discriminator.node
	tagType, known := map[string]string{"string": "string", "boolean": "bool"}[d.Schema.Type]
	if !known {
		return check{}, errors.New("the discriminator " + d.Name + " must be a string or a boolean")
	}
	var literals []string
	for _, value := range values {
		written, err := literal(d, value, tagType)
		if err != nil {
			return check{}, err
		}
		if !admits(d, value) {
			return check{}, fmt.Errorf("%s cannot be %q%s", d.Name, value, text.DidYouMean(value, enumTexts(d)))
		}
		literals = append(literals, written)
	}
	test := " == " + literals[0]
	if len(literals) > 1 {
		test = " in [" + strings.Join(literals, ", ") + "]"
	}
	has, rule := presence.Has(g.holder, "self", d), presence.Select(g.holder, "self", d)+test
	isZero := slices.Contains(literals, "''") || slices.Contains(literals, "false")
	if isZero && has != presence.Always {
		rule = "(" + presence.Implies(has, rule) + ")" // Go reads an absent discriminator as the zero value.
	} else {
		rule = presence.And(has, rule)
	}
	return check{rule, " when " + d.Name + " is " + strings.Join(literals, " or ")}, nil
}

// admits reports whether a discriminator can have a value.
func admits(d *model.Node, value string) bool {
	if d.Schema.Type == "boolean" {
		return value == "true" || value == "false"
	}
	return len(d.Schema.Enum) == 0 || value == "" || slices.Contains(enumTexts(d), value)
}

func enumTexts(n *model.Node) (texts []string) {
	for _, member := range n.Schema.Enum {
		texts = append(texts, fmt.Sprint(model.Decode(member)))
	}
	return texts
}
