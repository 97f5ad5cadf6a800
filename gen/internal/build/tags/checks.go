package tags

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/gengo/v2/codetags"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/presence"
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// check is a condition in CEL, and what a refusal says where it is false.
type check struct{ rule, message string }

// applyRule applies the tags that become rules, and passes over those that earlier steps have dealt with.
func (a *applier) applyRule(u use) error {
	switch u.Name {
	case "k8s:maxBytes", "k8s:neq", "k8s:unique", "k8s:eachKey":
		c, err := a.checkOf(u, "self")
		if err == nil {
			a.addRule(u, u.node, u.node, c)
		}
		return err
	case "k8s:forbidden":
		return a.applyForbidden(u)
	case "k8s:dependentRequired", "k8s:dependentForbidden":
		return a.applyDependent(u)
	case "k8s:immutable", "k8s:update", "k8s:monotonic":
		return a.applyUpdate(u)
	case "k8s:item":
		return a.applyItem(u)
	case "k8s:unionDiscriminator", "k8s:unionMember", "k8s:zeroOrOneOfMember", "union", "unionDiscriminator",
		"unionMember":
		return a.joinUnion(u)
	case "k8s:modeDiscriminator", "k8s:ifMode":
		return a.joinModes(u)
	case "unionDeprecated":
		return noEffect("it names no union; give each member +k8s:unionMember")
	case "k8s:enumExclude":
		return noEffect("it belongs above a constant")
	case "k8s:ifEnabled", "k8s:ifDisabled":
		a.noteGatedMember(u)
		return noEffect("a CRD has no options")
	case "k8s:customValidation", "k8s:customUnique":
		return noEffect("a CRD runs no Go code; write a CEL rule")
	case "k8s:isSubresource", "k8s:supportsSubresource":
		return noEffect("a CRD takes its subresources from +kubebuilder:subresource")
	}
	return nil
}

// checkOf returns what the tag of u asks of a value of its node, all in CEL. That is the only form for a tag that
// has no keyword, or that holds only for keys, for one item or in one mode.
func (a *applier) checkOf(u use, value string) (check, error) {
	n := u.node
	if b, ok := bounds[u.Name]; ok {
		return b.check(n, u.Tag, value)
	}
	switch u.Name {
	case "k8s:alpha", "k8s:beta":
		return a.checkOf(u.with(n), value)
	case "k8s:format":
		return formatCheck(n, u.Tag, value)
	case "k8s:neq":
		other, err := literal(n, u.Value, string(u.ValueType))
		return check{value + " != " + other, "must not be " + other}, err
	case "k8s:enum", "enum":
		members, err := a.enumOf(u, n)
		list := strings.Join(members, ", ")
		return check{value + " in [" + list + "]", "must be one of " + list}, err
	case "k8s:unique":
		return a.uniqueCheck(u, value)
	case "k8s:eachKey", "k8s:eachVal":
		return a.eachCheck(u, value)
	case "k8s:subfield":
		field, err := fieldOf(n, marker.Arg(u.Tag, ""))
		if err != nil {
			return check{}, err
		}
		c, err := a.fieldCheck(u.with(field), value)
		return check{c.rule, field.Name + " " + c.message}, err
	}
	return check{}, noEffect("a CRD cannot hold +" + u.Name + " to only some values or keys")
}

// fieldCheck is checkOf for a field that may be absent, given the value of its parent.
func (a *applier) fieldCheck(u use, parent string) (check, error) {
	n := u.node
	isSet := presence.IsSet(n.Parent, parent, n)
	switch u.Name {
	case "k8s:alpha", "k8s:beta":
		return a.fieldCheck(u.with(n), parent)
	case "k8s:optional":
		return check{rule: presence.Always}, nil
	case "k8s:required":
		return check{isSet, "must be set"}, nil
	case "k8s:forbidden":
		return check{presence.Not(isSet), "must not be set"}, nil
	}
	c, err := a.checkOf(u, presence.Select(n.Parent, parent, n))
	return check{presence.Implies(isSet, c.rule), c.message}, err
}

func (b bound) check(n *model.Node, tag codetags.Tag, value string) (check, error) {
	limit, err := b.limit(n, tag)
	operator, side := ">=", "least"
	if b.isUpper {
		operator, side = "<=", "most"
	}
	if b.unit == "" {
		return check{fmt.Sprintf("%s %s %d", value, operator, limit), fmt.Sprintf("must be at %s %d", side, limit)}, err
	}
	if b.unit == "byte" && n.Schema.Format != "byte" {
		value = "bytes(" + value + ")"
	}
	rule := fmt.Sprintf("size(%s) %s %d", value, operator, limit)
	return check{rule, fmt.Sprintf("must have at %s %s", side, text.Count(int(limit), b.unit))}, err
}

func formatCheck(n *model.Node, tag codetags.Tag, value string) (check, error) {
	f, err := formatOf(n, tag)
	var conditions []string
	if f.MaxLength > 0 {
		conditions = append(conditions, fmt.Sprintf("size(%s) <= %d", value, f.MaxLength))
	}
	for _, pattern := range f.Patterns {
		conditions = append(conditions, format.Rule{Pattern: pattern}.CEL(value))
	}
	return check{presence.And(conditions...), "must be a valid " + tag.Value}, err
}

// eachCheck holds every key, value or item to the tag that is the value of u.
func (a *applier) eachCheck(u use, value string) (check, error) {
	// Each level of nesting needs a variable of its own.
	variable := "k"
	if depth := strings.Count(u.String(), "k8s:each"); depth > 1 {
		variable += strconv.Itoa(depth)
	}
	each, element, noun := u.node.Elem, variable, "item"
	switch {
	case u.Name == "k8s:eachKey":
		each, noun = keyOf(u.node), "key"
	case u.node.IsMap():
		element, noun = value+"["+variable+"]", "value"
	}
	if each == nil {
		return check{}, fmt.Errorf("applies to what has %ss, not to type %s", noun, u.node.Schema.Type)
	}
	c, err := a.checkOf(u.with(each), element)
	return check{fmt.Sprintf("%s.all(%s, %s)", value, variable, c.rule), "each " + noun + " " + c.message}, err
}

func (a *applier) uniqueCheck(u use, value string) (check, error) {
	list := u.node
	if err := needType(list, "array"); err != nil {
		return check{}, err
	}
	same, message := "a == b", "must not have the same item twice"
	if u.Value == "map" {
		keys := a.keysOf(list)
		if len(keys) == 0 {
			return check{}, errors.New("needs +k8s:listMapKey beside it")
		}
		same, message = a.sameItem(list), "must not have two items with the same "+strings.Join(keys, " and ")
	}
	if listType(list) == u.Value {
		return check{rule: presence.Always}, nil
	}
	return check{fmt.Sprintf("%[1]s.all(a, %[1]s.exists_one(b, %s))", value, same), message}, nil
}

// sameItem returns the condition that the items a and b of a list are the same one: by their keys, if there are any.
func (a *applier) sameItem(list *model.Node) string {
	var conditions []string
	for _, name := range a.keysOf(list) {
		key := list.Elem.Child(name)
		if key == nil {
			continue // The server refuses such a list, and the rule install says so.
		}
		equal := presence.Select(list.Elem, "a", key) + " == " + presence.Select(list.Elem, "b", key)
		if presence.MayLack(key) {
			inA, inB := presence.IsSet(list.Elem, "a", key), presence.IsSet(list.Elem, "b", key)
			equal = presence.And(presence.Group(inA)+" == "+presence.Group(inB), "("+presence.Implies(inA, equal)+")")
		}
		conditions = append(conditions, equal)
	}
	if len(conditions) == 0 {
		return "a == b"
	}
	return presence.And(conditions...)
}

// literal returns the CEL for a value of n that a tag gives. tagType is string, int or bool.
func literal(n *model.Node, value, tagType string) (string, error) {
	schemaType := map[string]string{"string": "string", "int": "integer", "bool": "boolean"}[tagType]
	if n.Schema.Type != schemaType || !celexpr.SeesString(n.Schema.Format) {
		return "", fmt.Errorf("%s is no value of type %s", value, strings.TrimSpace(n.Schema.Type+" "+n.Schema.Format))
	}
	switch quoted := strconv.Quote(value); {
	case tagType == "int":
		number, err := strconv.ParseInt(value, 0, 64)
		return strconv.FormatInt(number, 10), err
	case tagType == "bool":
		return value, nil
	case strings.ContainsAny(quoted, `'\`):
		return quoted, nil
	}
	return "'" + value + "'", nil
}

func (a *applier) applyForbidden(u use) error {
	if err := needOptional(u.node); err != nil {
		return err
	}
	c, err := a.fieldCheck(u, "self")
	a.addRule(u, u.node.Parent, u.node, c)
	return err
}

func (a *applier) applyDependent(u use) error {
	if err := needField(u); err != nil {
		return err
	}
	parent := u.node.Parent
	sibling, err := fieldOf(parent, marker.Arg(u.Tag, ""))
	if err != nil {
		return err
	}
	if err := cmp.Or(needVisible(u.node), needVisible(sibling)); err != nil {
		return err
	}
	c := check{presence.IsSet(parent, "self", sibling), "must be set"}
	if u.Name == "k8s:dependentForbidden" {
		if err := needOptional(sibling); err != nil {
			return err
		}
		c = check{presence.Not(c.rule), "must not be set"}
	}
	rule := presence.Implies(presence.IsSet(parent, "self", u.node), c.rule)
	a.addRule(u, parent, sibling, check{rule, c.message + " when " + u.node.Name + " is set"})
	return nil
}

// needOptional returns an error unless n is a field that can be left unset.
func needOptional(n *model.Node) error {
	switch {
	case !presence.IsField(n):
		return errors.New("applies only to a field of a struct")
	case presence.IsSet(n.Parent, "self", n) == presence.Always:
		return fmt.Errorf("%s is always set, as it is required or has a default; make it optional", n.Name)
	}
	return needVisible(n)
}

// needVisible returns an error unless a rule can read n.
func needVisible(n *model.Node) error {
	if !presence.IsVisible(n) {
		return fmt.Errorf("CEL cannot see %s, which holds JSON of any type; use a runtime.RawExtension for that JSON, "+
			"or give it a +kubebuilder:validation:Type", n.Path)
	}
	return nil
}
