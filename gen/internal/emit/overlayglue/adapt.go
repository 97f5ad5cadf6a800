package overlayglue

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
)

// adaptFile leads from the API's types to the engine, and from its verdict to status.
func (p *plan) adaptFile(pkg string) *jen.File {
	f := p.newFile(pkg)
	f.PackageComment(fmt.Sprintf("// Package %s connects %s to the overlay engine, and has its typed hooks.", p.name,
		p.kind.Name))
	f.PackageComment("// It needs no Kubernetes client.")
	guard(f)

	doc(f, "The names of the effects, as slots and rules have them.")
	f.Const().DefsFunc(func(g *jen.Group) {
		for _, e := range p.effects {
			g.Add(e.constant()).Op("=").Lit(e.slot)
		}
	})
	doc(f, "Effects holds the values that one %s sets.", p.kind.Name)
	f.Type().Id("Effects").StructFunc(func(g *jen.Group) {
		for _, e := range p.effects {
			g.Id(e.name()).Add(e.holding(typeCode(e.value)))
		}
	})
	doc(f, "Snapshot is the immutable outcome of one evaluation.")
	f.Type().Id("Snapshot").Op("=").Add(glue("Snapshot")).Types(jen.Id("Effects"))

	p.adapt(f)
	p.adaptPool(f)
	p.evaluate(f)
	p.setStatus(f)
	return f
}

func (e *effect) constant() *jen.Statement { return jen.Id(e.name() + "Effect") }

// holding returns the type that holds one value for each of the effect's slots.
func (e *effect) holding(value *jen.Statement) *jen.Statement {
	if e.key == nil {
		return value
	}
	return jen.Map(typeCode(e.key)).Add(value)
}

func (p *plan) adapt(f *jen.File) {
	doc(f, "Adapt converts an overlay. A field that cannot be used makes the result invalid.")
	f.Func().Id("Adapt").Params(jen.Id("object").Op("*").Add(kindCode(p.kind))).
		Params(engine("Overlay"), jen.Id("Effects")).
		BlockFunc(func(g *jen.Group) {
			g.Var().Id("effects").Id("Effects")
			g.Var().Id("r").Add(glue("Reader"))
			g.Id("r").Dot("Name").Op("=").Id("object").Dot("GetName").Call()
			g.Add(p.selector.appendTo("r"))
			if p.weight != nil {
				g.Add(ifSet(p.weight, p.setWeight()))
			}
			for _, e := range p.effects {
				for _, source := range e.fields {
					g.Add(ifSet(source.node, e.read(source)))
				}
				if e.policy != nil {
					g.Add(e.readPolicy())
				}
			}
			g.Return(jen.Id("r").Dot("Done").Call(), jen.Id("effects"))
		})
}

// appendTo adds the selector's entries to the Requirements of a variable.
func (s *selector) appendTo(variable string) jen.Code {
	entry := s.list.Elem
	requirement := glue("Requirement").Call(
		selection("entry", stepsTo(entry, s.key)),
		selection("entry", stepsTo(entry, s.operator)),
		selection("entry", stepsTo(entry, s.values)),
	)
	list := jen.Id(variable).Dot("Requirements")
	return ifSet(s.list, jen.For(jen.List(jen.Id("_"), jen.Id("entry")).Op(":=").Range().Add(field(s.list))).Block(
		list.Clone().Op("=").Append(list, requirement),
	))
}

func (p *plan) setWeight() jen.Code {
	bound := func(limit *float64, exclusive bool, inward int, none string) jen.Code {
		// Past 2^53 a schema's number is not exact, and no limit on a weight.
		if limit == nil || *limit > 1<<53 || *limit < -(1<<53) {
			return jen.Qual("math", none)
		}
		if exclusive {
			return jen.Lit(int(*limit) + inward)
		}
		return jen.Lit(int(*limit))
	}
	s := p.weight.Schema
	set := func(weight jen.Code) jen.Code {
		return jen.Id("r").Dot("SetWeight").Call(jen.Lit(p.weight.Path.String()), jen.Int64().Call(weight),
			bound(s.Minimum, s.ExclusiveMinimum, 1, "MinInt64"), bound(s.Maximum, s.ExclusiveMaximum, -1, "MaxInt64"))
	}
	if isPointer(p.weight.Go.Type) {
		return jen.If(field(p.weight).Op("!=").Nil()).Block(set(jen.Op("*").Add(field(p.weight))))
	}
	return set(field(p.weight))
}

// read moves one field into the reader and the effects.
func (e *effect) read(source effectField) jen.Code {
	scope := "PerOffering"
	if e.perType {
		scope = "PerType"
	}
	slot := engine("Slot").
		Values(jen.Id("Effect").Op(":").Add(e.constant()), jen.Id("Scope").Op(":").Add(engine(scope)))
	reader, path := jen.Op("&").Id("r"), jen.Lit(source.node.Path.String())
	target := jen.Id("effects").Dot(e.name())

	keep, check := glue("Keep"), glue("Check")
	if e.key != nil {
		keep, check = glue("KeepEntry"), glue("CheckEntry")
	}
	parse := keep
	if source.parse != nil {
		parse = jen.Qual(source.parse.Pkg().Path(), source.parse.Name())
		if source.onlyChecks() {
			parse = check.Call(parse)
		}
	}
	if e.key != nil {
		return target.Op("=").Add(glue("Map")).Call(reader, slot, path, field(source.node), parse)
	}
	return glue("Field").Call(reader, slot, path, optional(source.node), parse, jen.Op("&").Add(target))
}

func (p *plan) adaptPool(f *jen.File) {
	doc(f, "AdaptPool converts a pool. Its types are for the caller to add.")
	f.Func().Id("AdaptPool").Params(jen.Id("object").Op("*").Add(kindCode(p.pool))).Add(engine("Pool")).
		BlockFunc(func(g *jen.Group) {
			g.Id("pool").Op(":=").Add(engine("Pool")).Values(jen.Id("Name").Op(":").Id("object").Dot("GetName").Call())
			setLabels := jen.Id("pool").Dot("Labels").Op("=").Add(glue("Labels"))
			if p.poolMetadata {
				g.Add(setLabels.Call(jen.Id("object").Dot("GetLabels").Call()))
			} else if p.poolLabels != nil {
				g.Add(ifSet(p.poolLabels, setLabels.Call(field(p.poolLabels))))
			}
			if p.poolRequirements != nil {
				g.Add(p.poolRequirements.appendTo("pool"))
			}
			g.Return(jen.Id("pool"))
		})
}

func (p *plan) evaluate(f *jen.File) {
	doc(f, "Evaluate judges objects without a controller. They come first in the order that\n"+
		"results and winners are indexed by. in.Overlays follow, and must all have Err set.")
	f.Func().Id("Evaluate").
		Params(jen.Id("in").Add(engine("Input")), jen.Id("objects").Index().Op("*").Add(kindCode(p.kind))).
		Op("*").Id("Snapshot").
		Block(jen.Return(glue("Evaluate").Call(jen.Id("in"), jen.Id("objects"), jen.Id("Adapt"))))
}

func (p *plan) setStatus(f *jen.File) {
	doc(f, "SetStatus gives object the status that the controller writes for a verdict.")
	f.Func().Id("SetStatus").
		Params(jen.Id("object").Op("*").Add(kindCode(p.kind)), jen.Id("result").Add(engine("Result"))).
		BlockFunc(func(g *jen.Group) {
			g.Add(glue("SetConditions")).Call(jen.Op("&").Add(field(p.conditions)),
				jen.Id("object").Dot("GetGeneration").Call(), jen.Id("result"))
			if len(p.counts) > 0 {
				g.Id("counts").Op(":=").Add(glue("CountsOf")).Call(jen.Id("result"))
			}
			for _, count := range slices.Sorted(maps.Keys(p.counts)) {
				g.Add(field(p.counts[count])).Op("=").Id("counts").Dot(exported(string(count)))
			}
		})
}

func exported(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
