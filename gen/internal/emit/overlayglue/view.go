package overlayglue

import (
	"github.com/dave/jennifer/jen"
)

// viewFile has the winners of one pool, by position: the form that a scheduler's inner loop wants.
func (p *plan) viewFile(pkg string) *jen.File {
	f := p.newFile(pkg)
	doc(f, "View holds the winners in one pool. Its methods take t, an index into the pool's\n"+
		"Types, and o, an index into that type's Offerings.")
	f.Type().Id("View").Struct(
		jen.Id("winners").Op("*").Add(engine("View")),
		jen.Id("effects").Index().Id("Effects"),
	)
	doc(f, "NewView resolves the overlays for a pool, whose types need not have been evaluated.")
	f.Func().Id("NewView").Params(jen.Id("snapshot").Op("*").Id("Snapshot"), jen.Id("pool").Add(engine("Pool"))).
		Id("View").Block(
		jen.Return(jen.Id("View").
			Values(jen.Id("snapshot").Dot("View").Call(jen.Id("pool")), jen.Id("snapshot").Dot("Effects"))),
	)
	for _, e := range p.effects {
		switch {
		case e.key != nil:
			e.mapMethods(f)
		case e.policy != nil:
			e.stackMethods(f)
		default:
			e.groupMethod(f)
		}
	}
	return f
}

// owner says in prose what has the effect's slots.
func (e *effect) owner() string {
	if e.perType {
		return "a type"
	}
	return "an offering"
}

// position returns the indexes of the effect's owner, with t as given.
func (e *effect) position(t jen.Code) *jen.Statement {
	if e.perType {
		return jen.List(t)
	}
	return jen.List(t, jen.Id("o"))
}

func (e *effect) wins() *jen.Statement {
	method := "Offering"
	if e.perType {
		method = "Type"
	}
	return jen.Id("v").Dot("winners").Dot(method).Call(e.position(jen.Id("t")))
}

func (e *effect) baseCode() *jen.Statement { return e.holding(typeCode(e.base)) }

func viewMethod(f *jen.File, name string) *jen.Statement {
	return f.Func().Params(jen.Id("v").Id("View")).Id(name)
}

func (e *effect) groupMethod(f *jen.File) {
	value := jen.Id("v").Dot("effects").Index(jen.Id("win").Dot("Index")).Dot(e.name())
	applied := glue("Replace").Call(value, jen.Id("base"))
	if e.applies {
		applied = value.Clone().Dot("Apply").Call(jen.Id("base"))
	}
	doc(f, "%s returns the %s of %s and the setting that won, or base and nil.", e.name(), e.slot, e.owner())
	viewMethod(f, e.name()).Params(e.position(jen.Id("t")).Int(), jen.Id("base").Add(e.baseCode())).
		Params(e.baseCode(), jen.Op("*").Add(engine("Win"))).
		Block(
			jen.Id("win").Op(":=").Add(glue("Find")).Call(e.wins(), e.constant()),
			jen.If(jen.Id("win").Op("==").Nil()).Block(jen.Return(jen.Id("base"), jen.Nil())),
			jen.Return(applied, jen.Id("win")),
		)
}

func (e *effect) mapMethods(f *jen.File) {
	entries := e.name() + "Entries"
	pick := jen.Func().Params(jen.Id("e").Op("*").Id("Effects")).Add(e.holding(typeCode(e.value))).
		Block(jen.Return(jen.Id("e").Dot(e.name())))
	doc(f, "%s yields the keys that overlays set in the %s of %s.", entries, e.slot, e.owner())
	viewMethod(f, entries).Params(e.position(jen.Id("t")).Int()).
		Qual("iter", "Seq").Types(glue("Entry").Types(typeCode(e.key), typeCode(e.value))).
		Block(jen.Return(glue("Entries").Call(e.wins(), e.constant(), jen.Id("v").Dot("effects"), pick)))

	apply := glue("Replace")
	if e.applies {
		apply = jen.Parens(typeCode(e.value)).Dot("Apply")
	}
	doc(f, "%s returns the %s of %s, and the overlay that won each key that one set.\nIt never changes base.", e.name(),
		e.slot, e.owner())
	viewMethod(f, e.name()).Params(e.position(jen.Id("t")).Int(), jen.Id("base").Add(e.baseCode())).
		Params(e.baseCode(), e.holding(jen.String())).
		Block(jen.Return(glue("Merge").
			Call(jen.Id("base"), jen.Id("v").Dot(entries).Call(e.position(jen.Id("t"))), apply)))
}
