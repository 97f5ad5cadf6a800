package marker

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/gengo/v2/codetags"

	"github.com/crdsmith/crdsmith/internal/text"
)

// Tag is a marker in the syntax of Kubernetes' validation-gen, such as +k8s:eachVal=+k8s:maxLength=63. The older
// +enum, +union, +unionDiscriminator, +unionMember and +default=ref(Name) are read as tags too.
type Tag struct {
	codetags.Tag
	// Stock is set for the few that controller-gen acts on, in a way of its own.
	Stock bool
	// OnType is set if the tag stands above a type, and Aimed if it stands in a +crdsmith:at.
	OnType, Aimed bool
	// Inlined is the chain of Go field names of the inlined struct that the tag describes, if it describes one.
	Inlined []string
}

// Arg returns the argument with a name, or "". The name of a positional one is "".
func Arg(tag codetags.Tag, name string) string {
	for _, arg := range tag.Args {
		if arg.Name == name {
			return arg.Value
		}
	}
	return ""
}

// tagSyntax says how a tag is written.
type tagSyntax struct {
	// values are the types that its value may have. It takes no value if there are none.
	values []codetags.ValueType
	// words, if there are any, are the only values.
	words []string
	// args are the names of its arguments: "" for a positional one, and anyArg for the author's own.
	args []string
}

const anyArg = "*"

var (
	takesNumber = []codetags.ValueType{codetags.ValueTypeInt}
	takesWord   = []codetags.ValueType{codetags.ValueTypeString}
	takesTag    = []codetags.ValueType{codetags.ValueTypeTag}
	takesScalar = []codetags.ValueType{codetags.ValueTypeString, codetags.ValueTypeInt, codetags.ValueTypeBool}
)

// validationTags are those of validation-gen, but for the ones that serve its own tests.
var validationTags = map[string]tagSyntax{
	"k8s:required":  {},
	"k8s:optional":  {},
	"k8s:forbidden": {},

	"k8s:minimum":       {values: takesNumber},
	"k8s:maximum":       {values: takesNumber},
	"k8s:minLength":     {values: takesNumber},
	"k8s:maxLength":     {values: takesNumber},
	"k8s:maxBytes":      {values: takesNumber},
	"k8s:minItems":      {values: takesNumber},
	"k8s:maxItems":      {values: takesNumber},
	"k8s:minProperties": {values: takesNumber},
	"k8s:maxProperties": {values: takesNumber},
	"k8s:format":        {values: takesWord},
	"k8s:neq":           {values: takesScalar},
	"k8s:enum":          {},
	"k8s:enumExclude":   {},

	"k8s:listType":     {values: takesWord, words: []string{"atomic", "set", "map"}},
	"k8s:listMapKey":   {values: takesWord},
	"k8s:unique":       {values: takesWord, words: []string{"set", "map"}},
	"k8s:customUnique": {},

	"k8s:unionDiscriminator": {args: []string{"union"}},
	"k8s:unionMember":        {args: []string{"union", "memberName"}},
	"k8s:zeroOrOneOfMember":  {args: []string{"union", "memberName"}},
	"k8s:modeDiscriminator":  {args: []string{"modality"}},
	"k8s:ifMode":             {values: takesTag, args: []string{"", "modality", "mode"}},
	"k8s:dependentRequired":  {args: []string{""}},
	"k8s:dependentForbidden": {args: []string{""}},

	"k8s:immutable": {},
	"k8s:monotonic": {},
	"k8s:update":    {values: takesWord, words: []string{"NoSet", "NoUnset", "NoModify", "NoAddItem", "NoRemoveItem"}},

	"k8s:eachVal":    {values: takesTag},
	"k8s:eachKey":    {values: takesTag},
	"k8s:subfield":   {values: takesTag, args: []string{""}},
	"k8s:item":       {values: takesTag, args: []string{anyArg}},
	"k8s:opaqueType": {},

	"k8s:alpha":      {values: takesTag, args: []string{"since"}},
	"k8s:beta":       {values: takesTag, args: []string{"since"}},
	"k8s:ifEnabled":  {values: takesTag, args: []string{""}},
	"k8s:ifDisabled": {values: takesTag, args: []string{""}},

	"k8s:customValidation":    {},
	"k8s:isSubresource":       {values: takesWord},
	"k8s:supportsSubresource": {values: takesWord},
}

// IsOlderTag reports whether a name is that of a tag from before validation-gen.
func IsOlderTag(name string) bool {
	return slices.Contains([]string{"enum", "union", "unionDiscriminator", "unionMember", "unionDeprecated"}, name)
}

var (
	tagName = regexp.MustCompile(`^\+([\w:-]*)`)
	// generatorTag matches the names that steer a generator, such as k8s:openapi-gen. They validate nothing.
	generatorTag = regexp.MustCompile(`^k8s:([\w-]+-gen\b|conversion-fn$|openapi-model-package$|deprecated$)`)
	olderMember  = regexp.MustCompile(`^\+unionMember(?:="?([^\s",]*)"?)?(,optional)?$`)
	defaultRef   = regexp.MustCompile(`^\+default=\s*ref\((.*?)\)?$`)
)

// nameOfTag returns the name of the tag in a marker's text, or "" if the marker is no tag.
func nameOfTag(markerText string) string {
	name := tagName.FindStringSubmatch(markerText)[1]
	isValidation := strings.HasPrefix(name, "k8s:") && !generatorTag.MatchString(name)
	if isValidation || IsOlderTag(name) || defaultRef.MatchString(markerText) {
		return name
	}
	return ""
}

// parseTag reads a marker for which nameOfTag gives a name.
func parseTag(markerText string) (codetags.Tag, error) {
	switch name := nameOfTag(markerText); name {
	case "default":
		return codetags.Tag{Name: name, Value: defaultRef.FindStringSubmatch(markerText)[1]}, nil
	case "unionMember":
		parts := olderMember.FindStringSubmatch(markerText)
		if parts == nil {
			return codetags.Tag{}, errors.New("want +unionMember, +unionMember=VALUE, or either with ,optional")
		}
		args := []codetags.Arg{{Name: "memberName", Value: parts[1]}, {Name: "optional", Value: parts[2]}}
		return codetags.Tag{Name: name, Args: args}, nil
	case "enum", "union", "unionDiscriminator", "unionDeprecated":
		if markerText != "+"+name {
			return codetags.Tag{}, fmt.Errorf("+%s takes no value", name)
		}
		return codetags.Tag{Name: name}, nil
	default:
		tag, err := codetags.Parse(markerText[1:])
		if err != nil {
			return tag, fmt.Errorf("+%s: %w", name, err)
		}
		return tag, checkTag(tag)
	}
}

// checkTag holds a tag, and those that are its value, to validationTags.
func checkTag(tag codetags.Tag) error {
	syntax, known := validationTags[tag.Name]
	if !known {
		return unknownTag(tag.Name)
	}
	for _, arg := range tag.Args {
		switch {
		case slices.Contains(syntax.args, arg.Name), arg.Name != "" && slices.Contains(syntax.args, anyArg):
		case arg.Name == "":
			return fmt.Errorf("+%s takes no argument without a name", tag.Name)
		default:
			return fmt.Errorf("+%s has no argument %q%s", tag.Name, arg.Name, text.DidYouMean(arg.Name, syntax.args))
		}
	}
	needsArg := slices.Contains(syntax.args, "") || slices.Contains(syntax.args, anyArg)
	switch {
	case needsArg && len(tag.Args) == 0:
		return fmt.Errorf("+%s needs an argument in parentheses", tag.Name)
	case syntax.values == nil && tag.ValueType != codetags.ValueTypeNone:
		return fmt.Errorf("+%s takes no value", tag.Name)
	case syntax.words != nil && !slices.Contains(syntax.words, tag.Value):
		return fmt.Errorf("+%s takes one of %s", tag.Name, strings.Join(syntax.words, ", "))
	case syntax.values != nil && !slices.Contains(syntax.values, tag.ValueType):
		return fmt.Errorf("+%s needs a value of type %s", tag.Name, syntax.values[0])
	case tag.ValueTag != nil:
		return checkTag(*tag.ValueTag)
	}
	return nil
}

// unknownTag compares names without their common prefix, which would make any two look alike.
func unknownTag(name string) *unknownMarker {
	var words []string
	for known := range validationTags {
		words = append(words, strings.TrimPrefix(known, "k8s:"))
	}
	if near, ok := text.Nearest(strings.TrimPrefix(name, "k8s:"), words); ok {
		return &unknownMarker{name, "k8s:" + near}
	}
	return &unknownMarker{name: name}
}
