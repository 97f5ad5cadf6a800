package clients

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/dave/jennifer/jen"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
)

const (

	// seedLoop follows the creation of the tracker, o, in each of the fake's constructors.
	seedLoop    = "\tfor _, obj := range objects {\n"
	wrapTracker = "\to = pluralTracker{o}\n"
)

// repairFake departs from the stock generator's text. client-go's
// object tracker guesses a kind's plural, and makes Gateway "gatewaies". With
// the stock fake, such a kind cannot be created, and seeded objects are lost.
func (b *bridge) repairFake(files output.Files) error {
	guesses := jen.Dict{}
	for _, p := range b.packages {
		for _, kind := range p.kinds {
			guess, _ := meta.UnsafeGuessKindToResource(kind.GVK())
			if guess.Resource == kind.Plural {
				continue
			}
			resource := jen.Values(jen.Dict{
				jen.Id("Group"):    jen.Lit(kind.Group),
				jen.Id("Version"):  jen.Lit(kind.Version),
				jen.Id("Resource"): jen.Lit(kind.Plural),
			})
			guesses[resource] = jen.Lit(guess.Resource)
		}
	}
	if len(guesses) == 0 || b.clientsetFolder == "" {
		return nil
	}
	name := b.file(b.fakeFolder(), "clientset_generated.go")
	if !bytes.Contains(files[name], []byte(seedLoop)) {
		return errors.New("this version of code-generator writes a fake clientset that crdsmith does not know")
	}
	files[name] = bytes.ReplaceAll(files[name], []byte(seedLoop), []byte(wrapTracker+seedLoop))
	text, err := b.Render(pluralTracker(guesses))
	if err != nil {
		return fmt.Errorf("rendering the fake's tracker: %w", err)
	}
	files[b.file(b.fakeFolder(), "plurals.go")] = text
	return nil
}

func pluralTracker(guesses jen.Dict) *jen.File {
	const testingPkg, watchPkg = "k8s.io/client-go/testing", "k8s.io/apimachinery/pkg/watch"
	f := jen.NewFile("fake")
	f.ImportAlias(metaPkg, "metav1")
	f.ImportNames(map[string]string{
		runtimePkg: "runtime", schemaPkg: "schema", testingPkg: "testing", watchPkg: "watch",
	})
	resource := jen.Qual(schemaPkg, "GroupVersionResource")

	f.Comment("guesses holds the plurals that client-go's tracker gets wrong.")
	f.Var().Id("guesses").Op("=").Map(resource).String().Values(guesses)
	f.Line().Func().Id("guessed").Params(jen.Id("gvr").Add(resource)).Add(resource).Block(
		jen.If(jen.List(jen.Id("guess"), jen.Id("ok")).Op(":=").Id("guesses").Index(jen.Id("gvr")), jen.Id("ok")).Block(
			jen.Id("gvr").Dot("Resource").Op("=").Id("guess"),
		),
		jen.Return(jen.Id("gvr")),
	)
	f.Comment("pluralTracker asks for each resource by the name that the tracker expects.")
	f.Type().Id("pluralTracker").Struct(jen.Qual(testingPkg, "ObjectTracker"))

	object := jen.Qual(runtimePkg, "Object")
	types := map[string]jen.Code{
		"obj": object, "gvk": jen.Qual(schemaPkg, "GroupVersionKind"), "ns": jen.String(), "name": jen.String(),
	}
	for _, m := range []struct {
		name, options string
		params        []string
		result        jen.Code
	}{
		{"Get", "GetOptions", []string{"ns", "name"}, object},
		{"List", "ListOptions", []string{"gvk", "ns"}, object},
		{"Watch", "ListOptions", []string{"ns"}, jen.Qual(watchPkg, "Interface")},
		{"Create", "CreateOptions", []string{"obj", "ns"}, nil},
		{"Update", "UpdateOptions", []string{"obj", "ns"}, nil},
		{"Patch", "PatchOptions", []string{"obj", "ns"}, nil},
		{"Apply", "PatchOptions", []string{"obj", "ns"}, nil},
		{"Delete", "DeleteOptions", []string{"ns", "name"}, nil},
	} {
		params := []jen.Code{jen.Id("gvr").Add(resource)}
		args := []jen.Code{jen.Id("guessed").Call(jen.Id("gvr"))}
		for _, name := range m.params {
			params = append(params, jen.Id(name).Add(types[name]))
			args = append(args, jen.Id(name))
		}
		params = append(params, jen.Id("opts").Op("...").Qual(metaPkg, m.options))
		args = append(args, jen.Id("opts").Op("..."))
		method := f.Line().Func().Params(jen.Id("t").Id("pluralTracker")).Id(m.name)
		method.Params(params...).Params(m.result, jen.Error()).Block(
			jen.Return(jen.Id("t").Dot("ObjectTracker").Dot(m.name).Call(args...)),
		)
	}
	return f
}
