package tags

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/presence"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// item is the item of a list that the arguments of +k8s:item pick out.
type item struct {
	list *model.Node
	// keys are fields of the items, and values the CEL literals that they must equal.
	keys   []*model.Node
	values []string
}

func (a *applier) itemOf(u use) (item, error) {
	it := item{list: u.node}
	if err := needType(it.list, "array"); err != nil {
		return it, err
	}
	var names []string
	for _, arg := range u.Args {
		key, err := fieldOf(it.list.Elem, arg.Name)
		if err != nil {
			return it, err
		}
		value, err := literal(key, arg.Value, string(arg.Type))
		if err != nil {
			return it, err
		}
		names, it.keys, it.values = append(names, arg.Name), append(it.keys, key), append(it.values, value)
	}
	keys := a.keysOf(it.list)
	if !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(keys))) {
		return it, fmt.Errorf("the arguments must be the list's keys from +listMapKey, which are %v", keys)
	}
	return it, nil
}

// is returns the condition that a value is the item.
func (it item) is(value string) string {
	var conditions []string
	for i, key := range it.keys {
		equal := presence.Select(it.list.Elem, value, key) + " == " + it.values[i]
		conditions = append(conditions, presence.Has(it.list.Elem, value, key), equal)
	}
	return presence.And(conditions...)
}

// isIn returns the condition that the list has the item, given the expression for the list or a node above it.
func (it item) isIn(from *model.Node, value string) string {
	exists := presence.Select(from, value, it.list) + ".exists(a, " + it.is("a") + ")"
	return presence.And(presence.Has(from, value, it.list), exists)
}

func (it item) String() string {
	var parts []string
	for i, key := range it.keys {
		parts = append(parts, key.Name+" "+it.values[i])
	}
	return "the item with " + strings.Join(parts, " and ")
}

func (a *applier) applyItem(u use) error {
	it, err := a.itemOf(u)
	if err != nil {
		return err
	}
	inner := u.with(it.list.Elem)
	for inner.Name == "k8s:alpha" || inner.Name == "k8s:beta" {
		inner = inner.with(inner.node)
	}
	switch inner.Name {
	case "k8s:unionMember", "k8s:zeroOrOneOfMember":
		a.joinItemUnion(inner, it)
		return nil
	case "k8s:immutable", "k8s:update":
		s := subject{use: inner, field: it.list, isSet: it.isIn, only: it.is("self"), name: it.String()}
		return a.limitUpdates(s)
	}
	c, err := a.checkOf(inner, "self")
	if err == nil {
		c = check{presence.Implies(it.is("self"), c.rule), "in " + it.String() + ", " + c.message}
		a.addRule(u, inner.node, inner.node, c)
	}
	return err
}
