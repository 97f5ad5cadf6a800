package suite

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/conversionglue"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/conversion"
	"github.com/crdsmith/crdsmith/gen/internal/schema/mapping"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/tablefile"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// addConversions adds the tests of the generated conversions, if there are any.
func addConversions(files output.Files, pass *emit.Pass, findings report.List) error {
	cfg := pass.Config
	plans, _ := mapping.Plans(pass.API) // a problem has ended the run before this
	if len(plans) == 0 {
		return nil
	}
	var tables []tablefile.NamedConversion
	for _, plan := range plans {
		t, err := conversionTable(plan, findings)
		if err != nil {
			return err
		}
		spec := plan.Resource.CRD.Spec
		name := camelCase(spec.Names.Kind) + "Conversion"
		if slices.ContainsFunc(tables, func(other tablefile.NamedConversion) bool { return other.Name == name }) {
			name += camelCase(spec.Group)
		}
		tables = append(tables, tablefile.NamedConversion{Name: name, Conversion: t})
	}
	pkg, _, err := readHandWritten(cfg.Abs(cfg.Output.Tests))
	if err != nil {
		return err
	}
	glue, _ := pass.ImportPath(cfg.Output.Conversion)
	file := tablefile.ConversionFile(pkg, jen.Qual(glue, conversionglue.Handler), tables)
	file.ImportName(glue, emit.PackageName(cfg.Output.Conversion))
	files[cfg.Output.Tests.Join("zz_generated.conversion_test.go")], err = pass.Render(file)
	return err
}

func conversionTable(plan mapping.Plan, findings report.List) (*table.Conversion, error) {
	first := plan.Resource.Versions[0]
	t := &table.Conversion{Group: first.Group, Plural: first.Plural, Namespaced: first.Namespaced}
	for _, kind := range plan.Resource.Versions {
		if !kind.Served {
			continue
		}
		b, err := synth.New(kind, release.Newest)
		if err != nil {
			return nil, err
		}
		v := table.Version{Name: kind.Version, HasStatus: kind.HasStatus, Lists: listsOf(plan, kind)}
		v.Samples, v.Edits = conversion.ForSuite(b, faultyNodes(kind, findings))
		t.Versions = append(t.Versions, v)
	}
	return t, nil
}

// faultyNodes returns where the check has found a fault that a waiver, or check: warn, lets pass.
func faultyNodes(kind *model.Kind, findings report.List) (nodes []*model.Node) {
	for _, f := range findings {
		breaksTrip := f.Severity == report.Error && f.Rule == conversion.Rule.Name
		if breaksTrip && f.Kind == kind.Name && f.Version == kind.Version {
			nodes = append(nodes, kind.Root.Find(model.ParsePath(f.Path)))
		}
	}
	return nodes
}

// listsOf returns the outermost lists of a version whose items differ from those of a version next to it.
func listsOf(plan mapping.Plan, kind *model.Kind) (lists []table.List) {
	for _, step := range plan.Steps {
		for _, r := range step.Rules {
			switch {
			case r.Shape != mapping.Elements || len(r.Older.Keys) == 0:
			case step.Older == kind:
				lists = append(lists, table.List{Path: r.Older.Paths[0], Other: step.Newer.Version})
			case step.Newer == kind:
				lists = append(lists, table.List{Path: r.Newer.Paths[0], Other: step.Older.Version})
			}
		}
	}
	return lists
}
