package build

import (
	"go/types"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/crd"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// placeTypeConflicts replaces an error that controller-tools gives no position with one at each field to blame.
func (b *builder) placeTypeConflicts(problems report.List) report.List {
	unplaced := func(d report.Finding) bool { return strings.HasPrefix(d.Message, "conflicting types in allOf") }
	if !slices.ContainsFunc(problems, unplaced) {
		return problems
	}
	placed := b.typeConflicts()
	if len(placed) == 0 {
		return problems
	}
	return append(slices.DeleteFunc(problems, unplaced), placed...)
}

// typeConflicts finds the fields that give a named type another schema type than it has.
func (b *builder) typeConflicts() (found report.List) {
	for ident, schema := range b.parser.Schemata {
		info := b.parser.Types[ident]
		if info == nil || ident.Package.TypesInfo == nil {
			continue
		}
		for _, field := range info.Fields {
			named, ok := (&model.Go{Type: ident.Package.TypesInfo.TypeOf(field.RawField.Type)}).Base().(*types.Named)
			if !ok || named.Obj().Pkg() == nil {
				continue
			}
			obj, pos := named.Obj(), b.prog.Fset.Position(field.RawField.Pos())
			own := b.parser.Schemata[crd.TypeIdent{Package: b.prog.Package(obj.Pkg().Path()), Name: obj.Name()}].Type
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			switch given := schema.Properties[name].Type; {
			case own == "":
			// A type with a schema of its own making, such as metav1.Duration, inlines nothing.
			case name == "" && len(schema.AllOf) > 0 && schema.Type != own:
				found.Errorf(pos, "%s has the schema type %s, but is inlined in %s, which has the type %s; name the field in its json tag, "+
					"or put +kubebuilder:validation:Type=%[2]s on %[3]s", obj.Name(), own, ident.Name, schema.Type)
			case given != "" && given != own:
				found.Errorf(pos, "the field's Type marker says %s, but %s has the schema type %s; move the marker to that type, or remove it",
					given, obj.Name(), own)
			}
		}
	}
	return found
}
