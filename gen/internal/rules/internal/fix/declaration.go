package fix

import (
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// IsOwnField reports whether the node is a Go field that the authors can declare anew.
func (s Site) IsOwnField() bool { return s.node == s.declared && s.node.Parent != nil }

// Redeclare returns the remedy that replaces the field's line. The type gets a prefix, such as "*",
// and omit takes the place of omitempty and omitzero in the tag. Either may be empty.
func (s Site) Redeclare(prefix, omit, advice string) report.Remedy {
	field, tag := probe.Declaration(s.node)
	if field == nil || !s.IsOwnField() {
		return s.Waive("the field is declared in a dependency, so use a type of your own")
	}
	old := model.ParseTag(string(tag))
	options := slices.DeleteFunc(old.Options, func(o string) bool { return o == "omitempty" || o == "omitzero" })
	if omit != "" {
		options = append(options, omit)
	}
	newJSON := strings.Join(slices.Insert(options, 0, old.Name), ",")
	newTag := strings.Replace(string(tag), `json:"`+tag.Get("json")+`"`, `json:"`+newJSON+`"`, 1)

	declaration := prefix + types.TypeString(field.Type(), s.qualifier(field.Pkg())) + " " + Argument(newTag)
	if !field.Embedded() {
		declaration = field.Name() + " " + declaration
	}
	return report.Remedy{Fix: declaration, At: s.Pos(), Advice: advice}
}

// Embed returns the remedy that embeds a named field, which is declared at the node's position.
func (s Site) Embed(field *types.Var, advice string) report.Remedy {
	if !s.Owns(s.node.Pos) {
		return s.Waive("the field is declared in a dependency, so use a type of your own")
	}
	declaration := types.TypeString(field.Type(), s.qualifier(field.Pkg())) + " " + Argument(`json:",inline"`)
	return report.Remedy{Fix: declaration, At: s.node.Pos, Advice: advice}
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
