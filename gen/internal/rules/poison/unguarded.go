package poison

import (
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// reportUnguarded reports a node whose integer guard did not fit the CRD's cost budget.
func reportUnguarded(v *rules.Version, n *model.Node) {
	v.Judge(n, report.Field{Verdict: report.Unsafe})
	v.Report(n, report.Finding{
		Cause: "no room for the integer guard",
		Message: "a server may admit 30.000000000000004 for an integer here, which Go cannot decode, " +
			"and the rule that refuses it does not fit the CRD's cost budget",
		Remedy: makeRoom(v, n),
	})
}

// makeRoom bounds the nearest list or map at or above n that has no bound: it multiplies the guard's cost.
func makeRoom(v *rules.Version, n *model.Node) report.Remedy {
	for at := n; at != nil; at = at.Parent {
		switch {
		case at.IsList() && at.Schema.MaxItems == nil:
			return v.Site(at).Markers(fix.Validation + "MaxItems=64")
		case at.IsMap() && at.Schema.MaxProperties == nil:
			return v.Site(at).Markers(fix.Validation + "MaxProperties=64")
		}
	}
	return v.Site(n).Waive("lower the bounds of the lists around it, or the cost of the kind's other rules")
}
