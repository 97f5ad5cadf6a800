package clients

import (
	gotypes "go/types"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

const orSwitchOff = ", or set `clients: false` under output in " + config.FileName

// vetKinds reports the kinds and lists of p for which the clients would not compile.
func (b *bridge) vetKinds(p *apiPackage, comments *comments) {
	if !canImport(b.pkg(""), p.source.Types) {
		b.Problems.Errorf(p.pos, "the clients in %s cannot import %s; move one of them"+orSwitchOff,
			b.pkg(""), p.source.PkgPath)
	}
	// Where another tool writes that code, it may go by other markers.
	writesDeepCopy := b.Config.Output.DeepCopy && p.source.Module != nil && p.source.Module.Main
	scope := p.source.Types.Scope()
	for _, kind := range p.kinds {
		obj, list := scope.Lookup(kind.Name), scope.Lookup(kind.Name+"List")
		if !obj.Exported() {
			b.Problems.Errorf(kind.Pos(), "the clients cannot name %s; export it"+orSwitchOff, kind.Name)
		}
		if list != nil && !isListOf(list.Type(), obj.Type()) {
			b.Problems.Errorf(b.Program.Fset.Position(list.Pos()), "the clients need %s to be a struct that embeds "+
				"metav1.TypeMeta and metav1.ListMeta, and has the field Items []%s", list.Name(), kind.Name)
			continue
		}
		for _, t := range []gotypes.Object{obj, list} {
			if t != nil && writesDeepCopy && !isObject(t, comments) {
				b.Problems.Errorf(b.Program.Fset.Position(t.Pos()), "the clients need %s to be a runtime.Object; "+
					"add +kubebuilder:object:root=true above it", t.Name())
			}
		}
	}
}

func isListOf(list, item gotypes.Type) bool {
	typeOf := func(name string) gotypes.Type {
		if field, _, _ := gotypes.LookupFieldOrMethod(list, true, nil, name); field != nil {
			return field.Type()
		}
		return gotypes.Typ[gotypes.Invalid]
	}
	_, isNamed := list.(*gotypes.Named)
	goSide := &model.Go{Type: list}
	return isNamed && goSide.HasMethod("GetObjectKind") && goSide.HasMethod("GetContinue") &&
		typeOf("ListMeta").String() == metaPkg+".ListMeta" &&
		gotypes.Identical(typeOf("Items").Underlying(), gotypes.NewSlice(item))
}
