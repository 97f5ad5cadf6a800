package score

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutant"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/location"
)

// settle fills in what becomes of a mutant. It takes the cheap steps first, as the package comment shows.
func (run *runner) settle(result *Result) error {
	m := result.Mutant
	slice, err := run.compile(change(m), keepOnlyRule(m.Constraint))
	if err != nil {
		return err
	}
	kills := func(r *row) bool { return run.sliceCanJudge(r, m) && r.failsOn(slice) }
	countsAndKills := func(r *row) bool { return !r.leftOut && kills(r) }
	wouldKill := func(r *row) bool { return r.leftOut && kills(r) }

	likely, unlikely := run.rowsFor(m)
	result.Killed = slices.ContainsFunc(likely, countsAndKills)
	if result.Killed {
		return nil
	}
	// A row that would kill the mutant shows that no proof can be found, even if it does not count.
	if !slices.ContainsFunc(likely, wouldKill) {
		result.Equivalence = equivalence(m)
	}
	if result.Equivalence != "" {
		return nil
	}
	result.Killed = slices.ContainsFunc(unlikely, countsAndKills)
	if !result.Killed {
		result.Killed, err = run.killWhole(m, slice, slices.Concat(likely, unlikely))
	}
	return err
}

// sliceCanJudge reports whether a row that fails on a mutant's slice fails on the whole mutant too. That is so for
// a row that must be admitted, and for one whose refusal none of the missing rules could give.
func (run *runner) sliceCanJudge(r *row, m mutant.Mutant) bool {
	if r.want.Refusal == "" {
		return true
	}
	at, err := location.Parse(r.want.Field())
	target := run.kind.Root.At(at)
	if err != nil || target == nil || r.matchesOutsideDetail {
		return false
	}
	for n := target; n != nil; n = n.Parent {
		for _, rule := range n.AllRules() {
			inSlice := n == m.Node && m.Keyword == constraint.Rule && rule.Rule == m.Rule().Rule
			mayReportAtTarget := n == target || rule.FieldPath != ""
			if !inSlice && mayReportAtTarget && maySay(rule, r.want.Refusal) {
				return false
			}
		}
	}
	return true
}

// maySay reports whether a rule's refusal may have these words.
func maySay(rule apiextv1.ValidationRule, words string) bool {
	hasOtherWords := rule.Reason != nil || rule.MessageExpression != ""
	return hasOtherWords || strings.Contains(refusal.RuleMessage(rule)+"\n", words)
}

// killWhole reports whether a row fails on the whole mutant. It sends only the rows that feel the change.
func (run *runner) killWhole(m mutant.Mutant, slice *admit.Validator, rows []*row) (bool, error) {
	original, err := run.originals.Get(m.Constraint, func() (*admit.Validator, error) {
		return run.compile(noEdit, keepOnlyRule(m.Constraint))
	})
	if err != nil {
		return false, err
	}
	feelsChange := func(r *row) bool {
		before, _ := original.Send(r.write)
		after, _ := slice.Send(r.write)
		return !reflect.DeepEqual(before, after)
	}
	compileWhole := sync.OnceValues(func() (*admit.Validator, error) { return run.compile(change(m), noEdit) })
	for _, r := range rows {
		// A default changes what the missing rules see, which a slice's refusal does not show.
		if r.leftOut || m.Keyword != constraint.Default && !feelsChange(r) {
			continue
		}
		whole, err := compileWhole()
		if err != nil {
			return false, err
		}
		if r.failsOn(whole) {
			return true, nil
		}
	}
	return false, nil
}

// An edit changes a shallow copy of each node's schema.
type edit func(n *model.Node, s *constraint.Schema)

func noEdit(*model.Node, *constraint.Schema) {}

// change returns the edit that makes a mutant.
func change(m mutant.Mutant) edit {
	return func(n *model.Node, s *constraint.Schema) {
		if n == m.Node {
			*s = *m.Schema()
		}
		if n == m.Node.Parent && m.Keyword == constraint.Required {
			isDropped := func(name string) bool { return name == m.Node.Name }
			s.Required = slices.DeleteFunc(slices.Clone(s.Required), isDropped)
		}
	}
}

// keepOnlyRule returns the edit that makes a slice: it drops every rule but c, if that is one.
func keepOnlyRule(c constraint.Constraint) edit {
	return func(n *model.Node, s *constraint.Schema) {
		if n == c.Node && c.Keyword == constraint.Rule {
			s.XValidations = apiextv1.ValidationRules{*c.RuleIn(s)}
		} else {
			s.XValidations = nil
		}
	}
}

// compile returns an offline apiserver for the kind after two edits. The second sees the type guards too.
func (run *runner) compile(mutate, dropRules edit) (*admit.Validator, error) {
	crd := run.kind.Rewrite(func(n *model.Node, s *constraint.Schema) {
		mutate(n, s)
		n.AddGuards(s)
		dropRules(n, s)
	})
	return strictValidator(crd, run.kind)
}

// strictValidator refuses unknown fields, as the real server does for the suite.
func strictValidator(crd *apiextv1.CustomResourceDefinition, kind *model.Kind) (*admit.Validator, error) {
	v, err := admit.New(crd, kind.Version, release.Newest)
	if err != nil {
		return nil, err
	}
	return v.Strict(), nil
}
