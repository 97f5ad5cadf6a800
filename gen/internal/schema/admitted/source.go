package admitted

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// Source is everything that the values of a node depend on. It is cheap to make, and its Key lets
// a caller work out the Values once for all the nodes that are alike.
type Source struct {
	schema apiextv1.JSONSchemaProps
	// parentRules are the rules of the parent that may say something of the node, which stands to it in this relation.
	parentRules []string
	relation    relation
	field       string
	release     release.Release
	closed      closedGaps
}

var jsonTypes = []string{"string", "integer", "number", "boolean", "array", "object"}

// At describes the values at n. A release admits all that the later ones do, so pass the oldest that counts.
func At(n *model.Node, oldest release.Release) Source {
	s := Source{schema: *n.Schema, release: oldest, closed: closedByGuards(n)}
	// The server ignores the type of an int-or-string, and one that we do not know may stand for anything.
	if s.schema.XIntOrString || !slices.Contains(jsonTypes, s.schema.Type) {
		s.schema.Type = ""
	}
	s.schema.Description = ""
	s.schema.Properties = nil
	s.schema.Items = nil
	s.schema.AdditionalProperties = nil
	if n.Parent == nil || !n.IsLeaf() {
		s.schema.XValidations = nil
		return s
	}
	switch {
	case n.Parent.IsList():
		s.relation = asElement
	case n.Parent.IsMap():
		s.relation = asMapValue
	default:
		s.relation = asField
		s.field = n.Name
	}
	s.parentRules = rulesOnEveryWrite(n.Parent.Schema, s.field)
	if s.parentRules == nil {
		s.field = "" // so that fields which differ only in name have one key
	}
	return s
}

// Keys describes the keys of the map n.
func Keys(n *model.Node) Source {
	return Source{
		schema:      apiextv1.JSONSchemaProps{Type: "string"},
		parentRules: rulesOnEveryWrite(n.Schema, ""),
		relation:    asElement,
	}
}

// rulesOnEveryWrite returns the rules of schema that contain a word, and hold whatever was stored before.
func rulesOnEveryWrite(schema *apiextv1.JSONSchemaProps, word string) (rules []string) {
	for _, r := range schema.XValidations {
		if strings.Contains(r.Rule, word) && !celexpr.IsTransition(r.Rule) {
			rules = append(rules, r.Rule)
		}
	}
	return rules
}

// AsReplicas narrows s to what the server admits in a field that the scale subresource counts.
func (s Source) AsReplicas() Source {
	replicas := apiextv1.JSONSchemaProps{Minimum: new(0.0), Maximum: new(float64(math.MaxInt32))}
	s.schema.AllOf = append(slices.Clip(s.schema.AllOf), replicas)
	s.closed.All = true
	return s
}

// On returns s as another release admits it.
func (s Source) On(r release.Release) Source {
	s.release = r
	return s
}

// Key is the same for sources that have the same values.
func (s Source) Key() string {
	// The schema came from JSON.
	key, _ := json.Marshal([]any{s.schema, s.parentRules, s.relation, s.field, s.release, s.closed})
	return string(key)
}

// Numbers returns intervals with every admitted number: those that the server decodes as int64, and the others.
func (s Source) Numbers() (integers, floats constraint.Interval) {
	byRules := constraint.AnyNumber
	own := claimsOf(rulesOnEveryWrite(&s.schema, ""), asSelf, "")
	for _, c := range slices.Concat(own, s.parentClaims()) {
		byRules = byRules.Meet(numberClaim{c, s.schema.Type != "number"}.numbers())
	}
	integers = constraint.Integers(&s.schema, s.release).Meet(byRules).Whole()
	floats = constraint.Floats(&s.schema, s.release).Meet(byRules)
	return integers, floats
}

func (s Source) parentClaims() []claim { return claimsOf(s.parentRules, s.relation, s.field) }

func (s Source) strings() Strings {
	admitted := StringsOf(&s.schema)
	if !celexpr.SeesString(s.schema.Format) {
		return admitted
	}
	for _, c := range s.parentClaims() {
		// A claim may be about other fields as well. All that counts here is which strings it rules out.
		possible := c.strings()
		possible.Lower = possible.Upper
		admitted = admitted.And(possible)
	}
	return admitted
}
