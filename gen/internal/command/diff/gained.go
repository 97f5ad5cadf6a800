package diff

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/build"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/narrowing"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// gained looks at a new field with a default. That stored objects gain it is the usual way to add a field, and no
// finding, as long as they could not have had the key and both CRDs still admit them.
func (d *schemaDiff) gained(p narrowing.Pair, is *model.Node) {
	f := report.Finding{Cause: "default", Remedy: fixByNewVersion}
	added := fmt.Sprintf("the default %s is added", is.Schema.Default.Raw)
	switch {
	case p.Old.IsMap() && p.Old.Elem.Schema.Default == nil, keeps(p.Old) != keptNothing:
		// The comparison with what the key could hold before has a finding.
	case p.Old.IsMap():
		f.Message = added + ", also to stored objects that leave the key out"
		d.report(is, "default", f)
	case !d.admitsOwnDefault(is):
		f.Message = added + " to stored objects, and the new CRD refuses it"
		placed, _ := d.change.Old.Around(p.Old)
		d.report(is, "default", d.confirmed(placed, constraint.Default, f))
	case (isGuarded(is.Parent) || isBelowTransitionRule(is)) && !d.defaultEqualsItself(is):
		f.Message = added + " to stored objects, and a rule above it that compares whole values may fail on it"
		placed, _ := d.change.Old.Around(p.Old)
		d.report(is, "default", d.confirmed(placed, constraint.Default, f))
	case d.versionsDisagree(is):
		f.Message = added + " in some versions only, and a stored object is read with those of its own version"
		f.Remedy = fix("give the field the same schema in each version")
		d.report(is, "default", undecided(f))
	case refusesOtherKeys(p.Old):
		f.Severity, f.Remedy = report.Warning, fix("add the field without a default")
		f.Message = added + " to stored objects, which the old additionalProperties: false refuses after a rollback"
		d.report(is, "default", f)
	}
}

// refusesOtherKeys reports whether n refuses a key that it does not name, where most objects prune it.
func refusesOtherKeys(n *model.Node) bool {
	additional := n.Schema.AdditionalProperties
	return additional != nil && additional.Schema == nil && !additional.Allows
}

// admitsOwnDefault reports whether n admits its default with those below it, also in an update that leaves it alone.
func (d *schemaDiff) admitsOwnDefault(n *model.Node) bool {
	value := model.Decode(*n.Schema.Default)
	for part, inner := range n.Values(value) {
		// Releases differ in which floats they take for an integer, and none looks at an int-or-string's default.
		if _, isFloat := inner.(float64); isFloat && part.HoldsInteger() {
			return false
		}
		for _, rule := range part.AllRules() {
			if inner != nil && d.change.Next.Eval(part, rule, inner, inner) != celexpr.Holds {
				return false
			}
		}
	}
	return d.change.Next.Valid(n, value)
}

// defaultOf returns what the server puts at n, a node with a default, with the defaults below it.
func (d *schemaDiff) defaultOf(n *model.Node) any {
	return d.change.Next.Defaulted(n, model.Decode(*n.Schema.Default))
}

// defaultEqualsItself reports whether each server finds the default of n equal to itself, as a field of its parent.
func (d *schemaDiff) defaultEqualsItself(n *model.Node) bool {
	value := d.defaultOf(n)
	// The linked CEL is that of the newest release, so what trips only an older one is looked for here.
	for part, inner := range n.Values(value) {
		isOddField := part.Name != model.Each && (inner == nil || strings.Contains(part.Name, "__"))
		items, _ := inner.([]any)
		if isOddField && !d.oldest.Has(release.ObjectEquality) || len(items) > 0 && build.UnequalPart(part) == part {
			return false
		}
	}
	isUntyped := typeName(n) == "any" // CEL compares such a value as raw JSON, and takes no rule on it
	readAll := apiextv1.ValidationRule{Rule: model.ReadAll}
	return isUntyped || d.change.Next.Eval(n, readAll, value, value) == celexpr.Holds
}

func isBelowTransitionRule(n *model.Node) bool {
	for above := n.Parent; above != nil; above = above.Parent {
		for _, rule := range above.Schema.XValidations {
			if celexpr.IsTransition(rule.Rule) {
				return true
			}
		}
	}
	return false
}

// versionsDisagree reports whether the default of n may reach a version that judges it otherwise, or may be missing
// from the oldSelf of a rule above n.
func (d *schemaDiff) versionsDisagree(n *model.Node) bool {
	kind := d.change.Next.Kind()
	isWatched := isBelowTransitionRule(n)
	isUnconverted := webhookOf(kind.CRD) == nil
	return slices.ContainsFunc(kind.Resource.Versions, func(other *model.Kind) bool {
		if twin := other.Root.Find(n.Path); twin != nil {
			return !reflect.DeepEqual(twin.Schema.Default, n.Schema.Default) && (isUnconverted || isWatched)
		}
		parent := other.Root.Find(n.Parent.Path)
		arrives := isUnconverted && (parent == nil || parent.IsMap() || parent.KeepsUnknown())
		return isWatched || arrives
	})
}
