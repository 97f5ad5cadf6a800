package fix

import (
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
)

// Dropped mends a field whose zero value is admitted, and then left out by the encoder.
func (s Site) Dropped(null bool) report.Remedy {
	n := s.node
	_, scalar := n.Go.Base().Underlying().(*types.Basic)
	floor, bounded := map[string]string{"string": "MinLength", "array": "MinItems", "object": "MinProperties"}[n.Schema.Type]
	switch {
	case null && n.Required:
		return s.redeclare("", "", "a required field is always written")
	case null:
		return s.Waive(report.RoundTrip, "Go cannot tell null from an absent field, so remove +nullable")
	case n.Go.OmitEmpty && n.Elem != nil && s.redeclarable():
		return s.redeclare("", "omitzero", "omitzero keeps an empty list or map and leaves out a nil one; or refuse empty ones with "+validation+floor+"=1")
	case bounded && (scalar || n.Elem != nil) && (n.Required || !s.redeclarable()):
		return advise(s.Markers(validation+floor+"=1"), "or keep the empty value: drop omitempty from a required field, and make an optional one a pointer")
	case n.Required:
		return s.redeclare("", "", "a required field is always written")
	}
	return s.redeclare("*", "omitempty", "a pointer tells the zero value from an absent field")
}

// Added mends an optional field that the encoder writes although it was absent.
func (s Site) Added() report.Remedy {
	if !s.redeclarable() {
		return advise(s.Markers("+required"), "Go always writes this field, so users have to as well")
	}
	if _, isStruct := s.node.Go.Type.Underlying().(*types.Struct); isStruct {
		return s.redeclare("", "omitzero", "omitempty never leaves out a struct, and omitzero does; or mark the field +required")
	}
	return s.redeclare("", "omitempty", "or mark the field +required")
}

func (s Site) redeclarable() bool { return s.node == s.anchor && s.node.Parent != nil }

// redeclare returns the field's declaration with a prefix to its type and another way to be omitted.
func (s Site) redeclare(prefix, omit, advice string) report.Remedy {
	field, tag := Declaration(s.node)
	if field == nil || !s.redeclarable() {
		return s.Waive(report.RoundTrip, "the field is declared in a dependency, so use a type of your own")
	}
	options := strings.Split(tag.Get("json"), ",")
	options = append(options[:1], slices.DeleteFunc(options[1:], func(o string) bool { return o == "omitempty" || o == "omitzero" })...)
	if omit != "" {
		options = append(options, omit)
	}
	newTag := strings.Replace(string(tag), `json:"`+tag.Get("json")+`"`, `json:"`+strings.Join(options, ",")+`"`, 1)
	declaration := prefix + types.TypeString(field.Type(), s.qualifier(field.Pkg())) + " " + argument(newTag)
	if !field.Embedded() {
		declaration = field.Name() + " " + declaration
	}
	return report.Remedy{Fix: declaration, At: s.Pos(), Advice: advice}
}

// qualifier names packages as the file that declares the field does.
func (s Site) qualifier(own *types.Package) types.Qualifier {
	aliases := map[string]string{own.Path(): ""}
	if file, err := parser.ParseFile(token.NewFileSet(), s.node.Pos.Filename, nil, parser.ImportsOnly); err == nil {
		for _, spec := range file.Imports {
			if importPath, err := strconv.Unquote(spec.Path.Value); err == nil && spec.Name != nil {
				aliases[importPath] = strings.Trim(spec.Name.Name, ".")
			}
		}
	}
	return func(pkg *types.Package) string {
		if alias, ok := aliases[pkg.Path()]; ok {
			return alias
		}
		return pkg.Name()
	}
}
