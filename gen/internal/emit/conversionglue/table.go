package conversionglue

import (
	"github.com/dave/jennifer/jen"

	"github.com/crdsmith/crdsmith/gen/internal/schema/mapping"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/tablefile"
)

// members are the keyed elements of a composite literal, in the order in which they are added.
type members []jen.Code

func (m *members) add(name string, value jen.Code) { *m = append(*m, jen.Id(name).Op(":").Add(value)) }

func (m *members) addStrings(name string, values []string) {
	if len(values) == 0 {
		return
	}
	m.add(name, jen.Index().String().ValuesFunc(func(g *jen.Group) {
		for _, value := range values {
			g.Lit(value)
		}
	}))
}

func (m *members) addSlice(name, elementType string, elements []jen.Code) {
	if len(elements) > 0 {
		m.add(name, jen.Index().Qual(tablePkg, elementType).Custom(tablefile.OnLines, elements...))
	}
}

func kindLiteral(plan mapping.Plan) jen.Code {
	var steps []jen.Code
	for _, step := range plan.Steps {
		var m members
		m.add("Older", versionLiteral(step.Older))
		m.add("Newer", versionLiteral(step.Newer))
		m.addSlice("Rules", "Rule", ruleLiterals(step.Rules))
		steps = append(steps, jen.Custom(tablefile.OnLines, m...))
	}
	var m members
	m.add("Group", jen.Lit(plan.Resource.CRD.Spec.Group))
	m.add("Name", jen.Lit(plan.Resource.CRD.Spec.Names.Kind))
	m.addSlice("Steps", "Step", steps)
	return jen.Qual(tablePkg, "Kind").Custom(tablefile.OnLines, m...)
}

func versionLiteral(kind *model.Kind) jen.Code {
	var m members
	m.add("Name", jen.Lit(kind.Version))
	m.add("ThroughGo", jen.Qual(tablePkg, "Through").Types(jen.Qual(kind.Package.Path, kind.Name)).Call())
	return jen.Qual(tablePkg, "Version").Values(m...)
}

func ruleLiterals(rules []*mapping.Rule) (literals []jen.Code) {
	for _, r := range rules {
		var m members
		if r.Shape != mapping.Value {
			m.add("Shape", jen.Qual(tablePkg, string(r.Shape)))
		}
		if len(r.Older.Paths) > 0 {
			m.add("Older", sideLiteral(r.Older))
		}
		if len(r.Newer.Paths) > 0 {
			m.add("Newer", sideLiteral(r.Newer))
		}
		m.addSlice("Rules", "Rule", ruleLiterals(r.Rules))
		literals = append(literals, jen.Custom(tablefile.OnLines, m...))
	}
	return literals
}

func sideLiteral(side mapping.Side) jen.Code {
	var m members
	m.addStrings("Paths", side.Paths)
	m.addStrings("Needs", side.Needs)
	m.addStrings("Keys", side.Keys)
	if side.Fill != "" {
		m.add("Fill", tablefile.Literal(side.Fill))
	}
	if side.IsList {
		m.add("IsList", jen.True())
	}
	if side.Convert != nil {
		m.add("Convert", jen.Qual(tablePkg, "Function").Call(jen.Qual(side.Convert.Package, side.Convert.Name)))
	}
	if len(side.Values) > 0 {
		values := jen.Dict{}
		for from, to := range side.Values {
			values[tablefile.Literal(from)] = tablefile.Literal(to)
		}
		m.add("Values", jen.Map(jen.String()).String().Values(values))
	}
	var defaults []jen.Code
	for _, d := range side.Defaults {
		var one members
		one.add("Path", jen.Lit(d.Path))
		one.add("Value", tablefile.Literal(d.Value))
		defaults = append(defaults, jen.Values(one...))
	}
	m.addSlice("Defaults", "Default", defaults)
	return jen.Qual(tablePkg, "Side").Values(m...)
}
