package restate

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"

	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// fault is the reason why a type has no schema. It travels outwards to the first field that the authors can change.
type fault struct {
	cause, remedy string
	// field is where it arose, as in url.URL.Scheme, if that is not the field at which it is reported.
	field string
}

func (f *fault) explain(typeName string) string {
	cause := f.cause
	if f.field != "" {
		cause = "at " + f.field + ", " + cause
	}
	return fmt.Sprintf("%s has no schema: %s; %s", typeName, cause, f.remedy)
}

const (
	useJSON  = "declare the field as an apiextensionsv1.JSON, which keeps any JSON"
	leaveOut = `leave the field out of the CRD with the tag json:"-"`
)

var (
	doesNotCompile = &fault{
		cause: "a type is unknown, or its declaration does not compile", remedy: "`go build` says more",
	}
	isInterface = &fault{
		cause:  "Go cannot decode into an interface with methods",
		remedy: "use a struct, or " + leaveOut,
	}
	anonymousStruct = &fault{cause: "a struct has no name", remedy: "declare it as a type of its own"}
	untagged        = &fault{cause: "a field has no json tag"}
	isFloat         = &fault{
		cause:  "a float needs crd.allowDangerousTypes in crdsmith.yaml",
		remedy: "set that to true, or use an integer, a string or a resource.Quantity",
	}
)

func notData(t types.Type) *fault {
	return &fault{cause: "JSON cannot hold a " + shortName(t), remedy: leaveOut}
}

func badKey(key types.Type) *fault {
	return &fault{
		cause:  "the keys of a map must be strings or have a MarshalText method, unlike " + shortName(key),
		remedy: "use strings, or a list of structs",
	}
}

func encodesItself(t declared) *fault {
	return &fault{
		cause: shortName(t) + " encodes itself, and its fields do not show as what",
		remedy: "put +" + typeMarker + "=string, or another JSON type, above its declaration; or " +
			"+kubebuilder:validation:Schemaless and the markers of a schema above this field",
	}
}

func recursive(t declared) *fault {
	return &fault{cause: shortName(t) + " contains itself", remedy: "use a type for each level, or " + useJSON}
}

// unreadable is the fault of a type that controller-tools has passed over, as it does all of a package with a
// marker that does not parse.
func unreadable(t declared, pkg *loader.Package) *fault {
	cause := "controller-tools does not read the declaration of " + shortName(t)
	if i := slices.IndexFunc(pkg.Errors, func(e packages.Error) bool { return e.Kind != packages.TypeError }); i >= 0 {
		cause += " (" + pkg.Errors[i].Error() + ")"
	}
	return &fault{cause: cause, remedy: "declare a type of your own for it"}
}

func shortName(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// replacements has what to use for the types of other modules that people often try.
var replacements = map[string]string{
	"time.Time":    "use a metav1.Time",
	"net/url.URL":  "use a string, and read it with url.Parse",
	"net.IPNet":    "use a netip.Prefix",
	"math/big.Int": "use a string, and read it with SetString",
}

// within returns f as seen from outside the struct t, at whose field it arose. In another module's struct, no remedy
// for that field is of use.
func (r *Restater) within(t declared, field *types.Var, f *fault) *fault {
	outer := new(*f)
	outer.field = cmp.Or(f.field, shortName(t)+"."+field.Name())
	if !r.prog.IsOwn(t.Obj().Pkg().Path()) {
		outer.remedy = cmp.Or(replacements[types.TypeString(t, nil)],
			"use a struct of your own with the fields that you need, or "+useJSON)
	}
	return outer
}

// impliedTag returns the tag for a field of another module's struct t that has none, if it is plain what JSON does
// with the field. It leaves out an unexported one, but a struct that encodes itself may write just those.
func (r *Restater) impliedTag(t declared, field *types.Var) (tag reflect.StructTag, ok bool) {
	_, isStruct := (&model.Go{Type: field.Type()}).Base().Underlying().(*types.Struct)
	switch {
	case field.Embedded() && isStruct:
		return `json:",inline"`, true
	case field.Exported():
		return "", false
	}
	hasJSONFields := len(model.StructFields(t.Underlying().(*types.Struct))) > 0
	return `json:"-"`, hasJSONFields && !(&model.Go{Type: t}).HasMethod("MarshalJSON")
}

// reportUntagged is for a field of the authors' own, which controller-gen refuses too.
func (r *Restater) reportUntagged(field *types.Var) {
	remedy := leaveOut
	if field.Embedded() {
		remedy = `add json:",inline", or ` + leaveOut
	} else if field.Exported() {
		remedy = "add one with its name in the CRD, or " + leaveOut
	}
	r.problems.Errorf(r.prog.Fset.Position(field.Pos()), "%s has no json tag; %s", field.Name(), remedy)
}

// entry is a declaration in another module, with the authors' field that first led to it.
type entry struct {
	from, to token.Position
	field    token.Position
}

func (r *Restater) noteEntry(t declared, info *markers.TypeInfo) {
	if r.prog.IsOwn(t.Obj().Pkg().Path()) {
		return
	}
	from := r.prog.Fset.Position(t.Obj().Pos())
	e := entry{from: from, to: from, field: r.field}
	if info != nil {
		e.to = r.prog.Fset.Position(info.RawSpec.End())
	}
	r.entries = append(r.entries, e)
}

// Problems returns the faults that were found, and with them others. Those of the others that lie in another module
// are moved to the authors' field that leads there, which gets only one.
func (r *Restater) Problems(others report.List) report.List {
	problems := slices.Clone(r.problems)
	for _, f := range others.Sorted() {
		field, isForeign := r.fieldLeadingTo(f.Pos)
		if isForeign && slices.ContainsFunc(problems, func(other report.Finding) bool { return other.Pos == field }) {
			continue
		}
		if isForeign {
			f.Message = fmt.Sprintf("the field's type has a fault at %s: %s; use a struct of your own, or %s",
				report.Position(f.Pos), f.Message, useJSON)
			f.Pos = field
		}
		problems = append(problems, f)
	}
	return problems
}

// fieldLeadingTo goes by the declaration that holds pos, or else by its package.
func (r *Restater) fieldLeadingTo(pos token.Position) (field token.Position, ok bool) {
	for _, e := range r.entries {
		if e.from.Filename == pos.Filename && e.from.Line <= pos.Line && pos.Line <= e.to.Line {
			return e.field, true
		}
		if !ok && filepath.Dir(e.from.Filename) == filepath.Dir(pos.Filename) {
			field, ok = e.field, true
		}
	}
	return field, ok
}
