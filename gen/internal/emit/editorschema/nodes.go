package editorschema

import (
	"math"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

func ofKind(kind *model.Kind) *schema {
	s := ofNode(kind.Root)
	s.Draft = draft
	s.Properties["apiVersion"] = &schema{Enum: jsonStrings(kind.APIVersion())}
	s.Properties["kind"] = &schema{Enum: jsonStrings(kind.Name)}
	require(s, "metadata")
	metadata := s.Properties["metadata"]
	metadata.Type = []string{"object"}
	metadata.AllOf = append(metadata.AllOf, named())
	if status := s.Properties["status"]; kind.HasStatus && status != nil {
		// The server drops the status of a manifest unseen.
		s.Properties["status"] = &schema{Description: status.Description}
	}
	return s
}

// ofNode describes a value as it is written, which is before the server drops nulls and fills in defaults.
func ofNode(n *model.Node) *schema {
	s := keywords(n.Schema)
	s.Description, s.Default = n.Schema.Description, n.Schema.Default
	s.AllOf = append(s.AllOf, ofRules(n)...)
	if n.Schema.XIntOrString {
		s.Type = []string{"integer", "string"}
	}
	if n.Schema.Format == "int32" {
		s.AllOf = append(s.AllOf, &schema{Minimum: new(float64(math.MinInt32)), Maximum: new(float64(math.MaxInt32))})
	}
	switch {
	case n.IsList() && n.Elem != nil:
		s.Items = ofNode(n.Elem)
		s.UniqueItems = n.Schema.XListType != nil && *n.Schema.XListType == "set"
	case n.IsMap():
		s.Others = &others{ofNode(n.Elem)}
		s.PropertyNames = keysOf(n)
	case n.Schema.Type == "object":
		addFields(s, n)
	}
	if !gainsDefaults(n) {
		addCombinations(s, n.Schema)
	}
	if mayBeNull(n) {
		admitNull(s)
	}
	return s
}

func addFields(s *schema, n *model.Node) {
	s.Properties, s.Required = map[string]*schema{}, nil
	for _, field := range n.Fields {
		s.Properties[field.Name] = ofNode(field)
		if field.Schema.Default == nil && field.Required {
			require(s, field.Name)
		}
		if field.Schema.Default != nil {
			s.MinProperties = nil
		}
	}
	if n.Parent == nil || n.Schema.XEmbeddedResource {
		addObjectFields(s)
	}
	if !n.KeepsUnknown() {
		s.Others = &others{}
	}
}

func require(s *schema, field string) {
	if !slices.Contains(s.Required, field) {
		s.Required = append(s.Required, field)
	}
}

// gainsDefaults reports whether the server may add something below n before it looks at the value as a whole.
func gainsDefaults(n *model.Node) bool {
	for below := range n.All() {
		if below != n && below.Schema.Default != nil {
			return true
		}
	}
	return false
}

// mayBeNull reports whether the server keeps a null at n, replaces it with the default, or drops it and lives.
func mayBeNull(n *model.Node) bool {
	if n.Parent == nil {
		return false
	}
	return n.Schema.Nullable || n.Schema.Default != nil || !n.Required && !n.Parent.IsList()
}

func admitNull(s *schema) {
	if len(s.Type) > 0 {
		s.Type = append(s.Type, "null")
	}
	if len(s.Enum) > 0 {
		s.Enum = append(slices.Clip(s.Enum), apiextv1.JSON{Raw: []byte("null")})
	}
}
