package editorschema

import (
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/report"
)

// draft is the newest that yaml-language-server reads in full.
const draft = "http://json-schema.org/draft-07/schema#"

// schema is a JSON Schema. The zero value admits everything.
type schema struct {
	// Comment comes first, since it holds the stamp.
	Comment     string         `json:"$comment,omitempty"`
	Draft       string         `json:"$schema,omitempty"`
	Description string         `json:"description,omitempty"`
	Default     *apiextv1.JSON `json:"default,omitempty"`

	Type []string        `json:"type,omitempty"`
	Enum []apiextv1.JSON `json:"enum,omitempty"`

	Minimum          *float64 `json:"minimum,omitempty"`
	Maximum          *float64 `json:"maximum,omitempty"`
	ExclusiveMinimum *float64 `json:"exclusiveMinimum,omitempty"`
	ExclusiveMaximum *float64 `json:"exclusiveMaximum,omitempty"`
	MultipleOf       *float64 `json:"multipleOf,omitempty"`

	MinLength *int64 `json:"minLength,omitempty"`
	MaxLength *int64 `json:"maxLength,omitempty"`
	Pattern   string `json:"pattern,omitempty"`
	// ErrorMessage is an extension, which editors show in place of the pattern.
	ErrorMessage string `json:"errorMessage,omitempty"`

	Items       *schema `json:"items,omitempty"`
	MinItems    *int64  `json:"minItems,omitempty"`
	MaxItems    *int64  `json:"maxItems,omitempty"`
	UniqueItems bool    `json:"uniqueItems,omitempty"`

	Required      []string           `json:"required,omitempty"`
	Properties    map[string]*schema `json:"properties,omitempty"`
	Others        *others            `json:"additionalProperties,omitempty"`
	PropertyNames *schema            `json:"propertyNames,omitempty"`
	MinProperties *int64             `json:"minProperties,omitempty"`
	MaxProperties *int64             `json:"maxProperties,omitempty"`

	AllOf []*schema `json:"allOf,omitempty"`
	AnyOf []*schema `json:"anyOf,omitempty"`
	OneOf []*schema `json:"oneOf,omitempty"`
	Not   *schema   `json:"not,omitempty"`
	If    *schema   `json:"if,omitempty"`
	Then  *schema   `json:"then,omitempty"`
}

// others is the schema of a map's values, or else refuses every field that Properties lacks.
type others struct{ values *schema }

func (o others) MarshalJSON() ([]byte, error) {
	if o.values == nil {
		return []byte("false"), nil
	}
	return []byte(report.Spell(o.values)), nil
}
