package admit

import (
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// schemaValidator compiles the keywords of a schema, and is as lenient with formats and integers as the release.
func schemaValidator(props *apiextensions.JSONSchemaProps, r release.Release) (validation.SchemaValidator, error) {
	strict, err := compileKeywords(props, func(s *spec.Schema) error { return dropIgnoredFormat(s, r) })
	if err != nil || r.Has(release.NumberFormats) {
		return strict, err
	}
	lenient, err := compileKeywords(props, func(s *spec.Schema) error {
		err := dropIgnoredFormat(s, r)
		// The library holds a value to the range of int64 only if the schema names a single type.
		if hasType(s, "integer") {
			s.Type = spec.StringOrArray{"integer", "integer"}
		}
		return err
	})
	return secondChance{strict, lenient}, err
}

func compileKeywords(
	props *apiextensions.JSONSchemaProps, edit validation.PostProcessFunc,
) (validation.SchemaValidator, error) {
	converted := &spec.Schema{}
	if err := validation.ConvertJSONSchemaPropsWithPostProcess(props, converted, edit); err != nil {
		return nil, err
	}
	return newLevel(converted), nil
}

func hasType(s *spec.Schema, name string) bool { return len(s.Type) == 1 && s.Type[0] == name }

// KnowsFormat reports whether a server of the release recognises a format on a schema of the given type.
func KnowsFormat(r release.Release, typeName, format string) bool {
	alone := &spec.Schema{SchemaProps: spec.SchemaProps{Type: []string{typeName}, Format: format}}
	return len(validation.GetUnrecognizedFormats(alone, r.CompatibilityVersion())) == 0
}

// dropIgnoredFormat clears the format of s unless the release acts on it.
func dropIgnoredFormat(s *spec.Schema, r release.Release) error {
	dropUnknown := validation.StripUnsupportedFormatsPostProcessorForVersion(r.CompatibilityVersion())
	switch {
	case hasType(s, "integer") || hasType(s, "number"):
		if !r.Has(release.NumberFormats) {
			s.Format = ""
		}
	case !r.Has(release.StringOnlyFormats):
		untyped := &spec.Schema{SchemaProps: spec.SchemaProps{Format: s.Format}}
		err := dropUnknown(untyped)
		s.Format = untyped.Format
		return err
	}
	return dropUnknown(s)
}

// secondChance admits what either validator does. A refusal is the strict one's, whose wording is the server's.
type secondChance struct{ strict, lenient validation.SchemaValidator }

func (c secondChance) Validate(value any, options ...validation.ValidationOption) *validate.Result {
	return c.judge(func(v validation.SchemaValidator) *validate.Result { return v.Validate(value, options...) })
}

func (c secondChance) ValidateUpdate(value, old any, options ...validation.ValidationOption) *validate.Result {
	return c.judge(func(v validation.SchemaValidator) *validate.Result {
		return v.ValidateUpdate(value, old, options...)
	})
}

func (c secondChance) judge(by func(validation.SchemaValidator) *validate.Result) *validate.Result {
	first := by(c.strict)
	if first.IsValid() {
		return first
	}
	if second := by(c.lenient); second.IsValid() {
		return second
	}
	return first
}
