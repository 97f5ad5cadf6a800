package tags

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/gengo/v2/codetags"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/presence"
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// bound is a tag that limits a number or a size.
type bound struct {
	// schemaType is what it applies to, and unit what it counts. A bound on a number has no unit.
	schemaType, unit string
	isUpper          bool
	// keyword returns the field of a schema that holds the bound on a size.
	keyword func(*schema) **int64
}

type schema = apiextv1.JSONSchemaProps

var bounds = map[string]bound{
	"k8s:minimum":       {"integer", "", false, nil},
	"k8s:maximum":       {"integer", "", true, nil},
	"k8s:minLength":     {"string", "character", false, func(s *schema) **int64 { return &s.MinLength }},
	"k8s:maxLength":     {"string", "character", true, func(s *schema) **int64 { return &s.MaxLength }},
	"k8s:minItems":      {"array", "item", false, func(s *schema) **int64 { return &s.MinItems }},
	"k8s:maxItems":      {"array", "item", true, func(s *schema) **int64 { return &s.MaxItems }},
	"k8s:minProperties": {"object", "key", false, func(s *schema) **int64 { return &s.MinProperties }},
	"k8s:maxProperties": {"object", "key", true, func(s *schema) **int64 { return &s.MaxProperties }},
	// A string has no more characters than bytes. The keyword bounds the cost of the rule that counts the bytes.
	"k8s:maxBytes": {"string", "byte", true, func(s *schema) **int64 { return &s.MaxLength }},
}

// limit returns the value of a tag that is this bound, if it suits n.
func (b bound) limit(n *model.Node, tag codetags.Tag) (int64, error) {
	limit, err := strconv.ParseInt(tag.Value, 0, 64)
	if err != nil || limit < 0 && b.unit != "" {
		return 0, fmt.Errorf("%s is out of range", tag.Value)
	}
	if b.unit == "" && n.Schema.Type == "number" {
		return limit, nil
	}
	return limit, needType(n, b.schemaType)
}

// apply puts the limit into s, unless s has a tighter one.
func (b bound) apply(s *schema, limit int64) {
	switch {
	case b.keyword != nil:
		tighten(b.keyword(s), limit, b.isUpper)
	case b.isUpper && tighten(&s.Maximum, float64(limit), true):
		s.ExclusiveMaximum = false
	case !b.isUpper && tighten(&s.Minimum, float64(limit), false):
		s.ExclusiveMinimum = false
	}
}

func tighten[T int64 | float64](keyword **T, limit T, isUpper bool) (changed bool) {
	old := *keyword
	if old != nil && (isUpper && *old <= limit || !isUpper && *old >= limit) {
		return false
	}
	*keyword = &limit
	return true
}

// applyKeyword applies the tags that become keywords, and passes over the rest.
func (a *applier) applyKeyword(u use) error {
	if b, ok := bounds[u.Name]; ok {
		limit, err := b.limit(u.node, u.Tag)
		if err != nil {
			return err
		}
		return a.edit(u, func(s *schema) { b.apply(s, limit) })
	}
	switch u.Name {
	case "k8s:format":
		f, err := formatOf(u.node, u.Tag)
		if err != nil {
			return err
		}
		return a.Edit(u.node, u.marker.Pos, f.Apply)
	case "k8s:enum", "enum":
		return a.applyEnum(u)
	case "default":
		return a.applyDefault(u)
	case "k8s:listType":
		if err := needType(u.node, "array"); err != nil {
			return err
		}
		return a.edit(u, func(s *schema) { s.XListType = &u.Value })
	case "k8s:optional":
		return setRequired(u, false)
	}
	return nil
}

func formatOf(n *model.Node, tag codetags.Tag) (format.Format, error) {
	if err := needType(n, "string"); err != nil {
		return format.Format{}, err
	}
	return format.Kubernetes(tag.Value)
}

func setRequired(u use, required bool) error {
	if err := needField(u); err != nil {
		return err
	}
	u.node.SetRequired(required)
	return nil
}

// applyRequired makes a field required and, unless it is a pointer, refuses its zero value.
func (a *applier) applyRequired(u use) error {
	if u.Name != "k8s:required" {
		return nil
	}
	// controller-tools has seen to a plain +k8s:required, and an aimed +optional may have undone that.
	if !u.tag().Stock {
		if err := setRequired(u, true); err != nil {
			return err
		}
	}
	n := u.node
	notZero := presence.NotZero(n, "self")
	if notZero == presence.Always {
		return nil
	}
	for _, name := range []string{"k8s:minLength", "k8s:minItems", "k8s:minProperties"} {
		if b := bounds[name]; b.schemaType == n.Schema.Type {
			return a.edit(u, func(s *schema) { b.apply(s, 1) })
		}
	}
	a.addRule(u, n, n, check{notZero, "is required, so it must not be " + zeroOf(n)})
	return nil
}

func zeroOf(n *model.Node) string {
	if n.Schema.Type == "boolean" {
		return "false"
	}
	return "0"
}

// applyListKey runs once each list has its type.
func (a *applier) applyListKey(u use) error {
	if u.Name != "k8s:listMapKey" {
		return nil
	}
	list := u.node
	if err := needType(list, "array"); err != nil {
		return err
	}
	if _, err := fieldOf(list.Elem, u.Value); err != nil {
		return err
	}
	isUniqueMap := func(other use) bool {
		return other.node == list && other.Name == "k8s:unique" && other.Value == "map"
	}
	switch {
	case slices.Contains(a.keysOf(list), u.Value):
		return nil
	case listType(list) == "map":
		return a.edit(u, func(s *schema) { s.XListMapKeys = append(slices.Clip(s.XListMapKeys), u.Value) })
	case slices.ContainsFunc(a.uses, isUniqueMap):
		a.uniqueKeys[list] = append(a.uniqueKeys[list], u.Value)
		return nil
	}
	return errors.New("needs +k8s:listType=map or +k8s:unique=map beside it")
}

func listType(list *model.Node) string { return ptr.Deref(list.Schema.XListType, "atomic") }

// keysOf returns the names of the fields that tell a list's items apart.
func (a *applier) keysOf(list *model.Node) []string {
	return slices.Concat(list.Schema.XListMapKeys, a.uniqueKeys[list])
}
