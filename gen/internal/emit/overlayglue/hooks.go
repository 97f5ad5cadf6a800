package overlayglue

import (
	"github.com/dave/jennifer/jen"
)

// hooksFile has what a scheduler calls.
func (p *plan) hooksFile(pkg string) *jen.File {
	f := p.newFile(pkg)
	doc(f, "Hooks applies the overlays in force. It is safe for concurrent use and takes no lock.\n"+
		"Each method fails with [glue.ErrUnevaluated] if the first evaluation does not come in time.")
	source := glue("Source").Types(jen.Id("Effects"))
	f.Type().Id("Hooks").Struct(jen.Id("source").Add(source))
	doc(f, "NewHooks returns the hooks of a controller, or of one [Snapshot].")
	f.Func().Id("NewHooks").Params(jen.Id("source").Add(source)).Id("Hooks").
		Block(jen.Return(jen.Id("Hooks").Values(jen.Id("source"))))

	doc(f, "View resolves the overlays for all of pool.Types at once.")
	hook(f, "View").Params(jen.Id("View"), jen.Error()).Block(
		jen.List(jen.Id("snapshot"), jen.Err()).Op(":=").Id("h").Dot("source").Dot("Current").Call(jen.Id("ctx")),
		onError(jen.Id("View").Values()),
		jen.Return(jen.Id("NewView").Call(jen.Id("snapshot"), jen.Id("pool")), jen.Nil()),
	)
	p.valueTypes(f)
	p.applyHook(f)
	for _, e := range p.effects {
		e.askHook(f)
	}
	return f
}

// hook starts a method that takes a context, a pool and more.
func hook(f *jen.File, name string, more ...jen.Code) *jen.Statement {
	params := append([]jen.Code{jen.Id("ctx").Qual("context", "Context"), jen.Id("pool").Add(engine("Pool"))}, more...)
	return f.Func().Params(jen.Id("h").Id("Hooks")).Id(name).Params(params...)
}

func onError(results ...jen.Code) jen.Code {
	return jen.If(jen.Err().Op("!=").Nil()).Block(jen.Return(append(results, jen.Err())...))
}

func getView() jen.Code {
	return jen.List(jen.Id("view"), jen.Err()).Op(":=").Id("h").Dot("View").Call(jen.Id("ctx"), jen.Id("pool"))
}

func (p *plan) valueTypes(f *jen.File) {
	fields := func(g *jen.Group, perType bool) {
		for _, e := range p.effects {
			if e.perType == perType {
				g.Id(e.name()).Add(e.baseCode())
				g.Commentf("%s %s.", e.winners(), e.tellsWinners())
				g.Id(e.winners()).Add(e.holding(jen.String()))
			}
		}
	}
	doc(f, "Type is one of a pool's types, with the values that overlays can change.")
	f.Type().Id("Type").StructFunc(func(g *jen.Group) {
		g.Comment("Spec has the name and the labels.")
		g.Id("Spec").Op("*").Add(engine("Type"))
		g.Comment("Offerings has an entry for each of Spec.Offerings.")
		g.Id("Offerings").Index().Id("Offering")
		fields(g, true)
	})
	doc(f, "Offering has the values of one offering that overlays can change.")
	f.Type().Id("Offering").StructFunc(func(g *jen.Group) { fields(g, false) })
}

// tellsWinners says in prose what the hooks give beside a value.
func (e *effect) tellsWinners() string {
	if e.policy != nil {
		return "names the overlays applied, in order, with a comma between them"
	}
	return "tells which overlay won, if any did"
}

// ask calls the view, and gives the value and the names of the winners.
func (e *effect) ask(t, base jen.Code) *jen.Statement {
	if e.policy != nil {
		return glue("Winners").Call(jen.Id("view").Dot(e.name()+"Stack").Call(e.position(t), base))
	}
	call := jen.Id("view").Dot(e.name()).Call(e.position(t), base)
	if e.key == nil {
		return glue("Winner").Call(call)
	}
	return call
}

func (p *plan) applyHook(f *jen.File) {
	update := func(g *jen.Group, variable string, perType bool) {
		for _, e := range p.effects {
			if e.perType == perType {
				value := jen.Id(variable).Dot(e.name())
				g.List(value, jen.Id(variable).Dot(e.winners())).Op("=").Add(e.ask(jen.Id("t"), value))
			}
		}
	}
	eachType := func() *jen.Statement {
		return jen.For(jen.List(jen.Id("t"), jen.Id("typ")).Op(":=").Range().Id("types"))
	}
	offerings, spec := jen.Id("typ").Dot("Offerings"), jen.Id("typ").Dot("Spec")

	doc(f, "Apply returns a copy of a pool's types with the overlays applied. It ignores pool.Types.")
	hook(f, "Apply", jen.Id("types").Index().Id("Type")).Params(jen.Index().Id("Type"), jen.Error()).Block(
		jen.Id("pool").Dot("Types").Op("=").Make(jen.Index().Op("*").Add(engine("Type")), jen.Len(jen.Id("types"))),
		eachType().Block(
			jen.If(jen.Err().Op(":=").Add(glue("CheckOfferings")).Call(spec, jen.Len(offerings)),
				jen.Err().Op("!=").Nil()).
				Block(jen.Return(jen.Nil(), jen.Err())),
			jen.Id("pool").Dot("Types").Index(jen.Id("t")).Op("=").Add(spec),
		),
		getView(),
		onError(jen.Nil()),
		jen.Id("applied").Op(":=").Make(jen.Index().Id("Type"), jen.Len(jen.Id("types"))),
		eachType().BlockFunc(func(g *jen.Group) {
			update(g, "typ", true)
			g.Add(offerings).Op("=").Qual("slices", "Clone").Call(offerings)
			g.For(jen.List(jen.Id("o"), jen.Id("offering")).Op(":=").Range().Add(offerings)).
				BlockFunc(func(g *jen.Group) {
					update(g, "offering", false)
					g.Add(offerings).Index(jen.Id("o")).Op("=").Id("offering")
				})
			g.Id("applied").Index(jen.Id("t")).Op("=").Id("typ")
		}),
		jen.Return(jen.Id("applied"), jen.Nil()),
	)
}

func (e *effect) askHook(f *jen.File) {
	params := []jen.Code{jen.Id("typ").Op("*").Add(engine("Type"))}
	subject, none := "typ", jen.Lit("")
	if !e.perType {
		params = append(params, jen.Id("o").Int())
		subject = "typ.Offerings[o]"
	}
	if e.key != nil {
		none = jen.Nil()
	}
	doc(f, "%s returns the %s of %s in a pool, given the provider's,\nand %s.\nIt ignores pool.Types.",
		e.name(), e.slot, subject, e.tellsWinners())
	hook(f, e.name(), append(params, jen.Id("base").Add(e.baseCode()))...).
		Params(e.baseCode(), e.holding(jen.String()), jen.Error()).
		Block(
			jen.Id("pool").Dot("Types").Op("=").Index().Op("*").Add(engine("Type")).Values(jen.Id("typ")),
			getView(),
			onError(jen.Id("base"), none),
			jen.List(jen.Id("value"), jen.Id("won")).Op(":=").Add(e.ask(jen.Lit(0), jen.Id("base"))),
			jen.Return(jen.Id("value"), jen.Id("won"), jen.Nil()),
		)
}
