// Package deadpath finds the printer columns and scale paths that lead to no field, or to one of
// another type. A server checks only that they look like paths.
package deadpath

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"k8s.io/client-go/util/jsonpath"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Rule is the rule dead-path.
var Rule = &rules.Rule{
	Name:    "dead-path",
	Summary: "A printer column or a scale path leads to no field of its type.",
	Examples: "a column for `.status.phase` where the field is `stage`; an `integer` column for a string; a " +
		"`selectorpath` that names a `LabelSelector`",
	Run: run,
}

func run(pass *rules.Pass) {
	for _, v := range pass.Versions {
		checkColumns(v)
		checkScale(v)
	}
}

// shownAs has the schema types that a column of each type shows. One of type string shows anything.
var shownAs = map[string][]string{
	"integer": {"integer", "number"}, "number": {"integer", "number"}, "boolean": {"boolean"}, "date": {"string"},
}

func checkColumns(v *rules.Version) {
	for i, column := range v.Entry.AdditionalPrinterColumns {
		pos := model.MarkerPos[crdmarkers.PrintColumn](v.Kind, i)
		parsed, err := jsonpath.Parse(column.Name, "{"+column.JSONPath+"}")
		if err != nil {
			reportAt(v, pos, fmt.Sprintf("the server drops the column %q and all after it: %s does not parse: %v",
				column.Name, column.JSONPath, err))
			continue
		}
		n, err := follow(v.Root, parsed.Root)
		if err == nil {
			err = expectType(n, shownAs[column.Type]...)
		}
		if err != nil {
			reportAt(v, pos, fmt.Sprintf("the %s column %q is always blank: %v", column.Type, column.Name, err))
		}
	}
}

func checkScale(v *rules.Version) {
	if v.Entry.Subresources == nil || v.Entry.Subresources.Scale == nil {
		return
	}
	check := func(argument, path, wantedType string) {
		// The server splits these at the dots, and knows no other syntax.
		n := v.Root
		var err error
		for name := range strings.SplitSeq(strings.TrimPrefix(path, "."), ".") {
			if err == nil {
				n, err = field(n, name)
			}
		}
		if err == nil {
			err = expectType(n, wantedType)
		}
		if err != nil {
			pos := model.MarkerPos[crdmarkers.SubresourceScale](v.Kind, 0)
			reportAt(v, pos, fmt.Sprintf("the scale subresource cannot use its %s %s: %v", argument, path, err))
		}
	}
	scale := v.Entry.Subresources.Scale
	check("specpath", scale.SpecReplicasPath, "integer")
	check("statuspath", scale.StatusReplicasPath, "integer")
	if path := scale.LabelSelectorPath; path != nil && *path != "" {
		check("selectorpath", *path, "string")
	}
}

// expectType returns an error unless n may hold one of the types. With none given, any will do.
func expectType(n *model.Node, wanted ...string) error {
	if n == nil || len(wanted) == 0 {
		return nil
	}
	has := n.Schema.Type
	if n.Schema.XIntOrString && slices.Contains(wanted, "boolean") {
		has = "int-or-string"
	}
	if has == "" || slices.Contains(wanted, has) {
		return nil
	}
	return fmt.Errorf("%s has the type %s, and not %s", describe(n), has, strings.Join(wanted, " or "))
}

func reportAt(v *rules.Version, marker token.Position, message string) {
	f := report.Finding{Message: message, Pos: marker}
	f.Fix = "correct the path or the type in the marker, or delete it"
	if v.File() != "" {
		f.Pos, f.Fix = token.Position{}, "correct the CRD in "+report.ShortName(v.File())
	}
	v.Report(v.Root, f)
}
