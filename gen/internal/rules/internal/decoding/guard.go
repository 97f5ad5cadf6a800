package decoding

import (
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// guard returns the remedy that refuses the values of another JSON type which the server lets through.
func (r Reader) guard() report.Remedy {
	site := r.Version.Site(r.Node)
	if !r.Node.HoldsInteger() {
		return site.GuardFormat()
	}
	for at := r.Node; at != nil; at = at.Parent {
		if at.Guards.NoRoom {
			return fix.Advise(r.makeRoom(at), "the rule that refuses such values does not fit the CRD's cost budget")
		}
	}
	return site.GuardInteger()
}

// withGuard adds the guard to the remedy for another value, if a stray would be the next to fail.
func (r Reader) withGuard(a *analysis, remedy report.Remedy) report.Remedy {
	if len(a.strays) == 0 || r.quoted() != "" {
		return remedy
	}
	return fix.Join(remedy, r.guard())
}

// makeRoom bounds the nearest list or map at or above n that has no bound: it multiplies the guard's cost.
func (r Reader) makeRoom(n *model.Node) report.Remedy {
	for at := n; at != nil; at = at.Parent {
		switch {
		case at.IsList() && at.Schema.MaxItems == nil:
			return r.Version.Site(at).Markers(fix.Validation + "MaxItems=64")
		case at.IsMap() && at.Schema.MaxProperties == nil:
			return r.Version.Site(at).Markers(fix.Validation + "MaxProperties=64")
		}
	}
	site := r.Version.Site(r.Node)
	return site.Waive("lower the bounds of the lists around it, or the cost of the kind's other rules")
}
