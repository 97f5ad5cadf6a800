package build

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// placeTypeConflicts replaces an error that controller-tools gives no position with one at each field to blame.
func (b *builder) placeTypeConflicts(problems report.List) report.List {
	if !slices.ContainsFunc(problems, load.IsTypeConflict) {
		return problems
	}
	placed := b.typeConflicts()
	if len(placed) == 0 {
		placed = b.hidingConflicts()
	}
	if len(placed) == 0 {
		return problems
	}
	return append(slices.DeleteFunc(problems, load.IsTypeConflict), placed...)
}

// typeConflicts finds the fields that give a named type another schema type than it has.
func (b *builder) typeConflicts() (found report.List) {
	for ident, schema := range b.parser.Schemata {
		info := b.parser.Types[ident]
		if info == nil || ident.Package.TypesInfo == nil {
			continue
		}
		for _, field := range info.Fields {
			if message := b.typeConflict(ident, schema, field); message != "" {
				found.Errorf(b.prog.Fset.Position(field.RawField.Pos()), "%s", message)
			}
		}
	}
	return found
}

// hidingConflicts finds the fields that hide an inlined field of another type. controller-tools merges the two schemas.
func (b *builder) hidingConflicts() (found report.List) {
	for ident := range b.parser.Schemata {
		if ident.Package.Types == nil {
			continue
		}
		declared := ident.Package.Types.Scope().Lookup(ident.Name)
		if declared == nil {
			continue
		}
		st, isStruct := declared.Type().Underlying().(*types.Struct)
		if !isStruct {
			continue
		}
		for _, field := range model.StructFields(st) {
			for _, hidden := range field.Hidden {
				if !types.Identical(field.Go.Base(), hidden.Go.Base()) {
					found.Errorf(b.prog.Fset.Position(field.Var.Pos()), "%s hides %s, which has the JSON name %q too "+
						"but another type, and a CRD cannot merge the two; rename one",
						field.Var.Name(), strings.Join(hidden.Go.Selector, "."), field.Name)
				}
			}
		}
	}
	return found
}

// typeConflict explains the conflict at one field of the type holder, or returns "".
func (b *builder) typeConflict(holder crd.TypeIdent, schema apiextv1.JSONSchemaProps, field markers.FieldInfo) string {
	named, ok := (&model.Go{Type: holder.Package.TypesInfo.TypeOf(field.RawField.Type)}).Base().(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return ""
	}
	fieldType := crd.TypeIdent{Package: b.prog.Package(named.Obj().Pkg().Path()), Name: named.Obj().Name()}
	name := model.ParseTag(string(field.Tag)).Name
	own, given := b.parser.Schemata[fieldType].Type, schema.Properties[name].Type
	// A type with a schema of its own making, such as metav1.Duration, inlines nothing.
	inlined := name == "" && len(schema.AllOf) > 0
	switch {
	case own != "" && inlined && schema.Type != own:
		return fmt.Sprintf("%s has the schema type %s, but is inlined in %s, which has the type %s; "+
			"name the field in its json tag, or put +kubebuilder:validation:Type=%[2]s on %[3]s",
			fieldType.Name, own, holder.Name, schema.Type)
	case own != "" && given != "" && given != own:
		return fmt.Sprintf("the field's Type marker says %s, but %s has the schema type %s; "+
			"move the marker to that type, or remove it", given, fieldType.Name, own)
	}
	return ""
}
