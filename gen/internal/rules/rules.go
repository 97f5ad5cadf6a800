package rules

import (
	"cmp"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/text"
)

// checkRules looks for values that fit the schema of n and on which one of its rules fails to evaluate.
func (k *kindRun) checkRules(n *model.Node) {
	for _, rule := range n.Schema.XValidations {
		// A rule that the automata understand in full has no step that can fail.
		if n.Schema.Type == "string" && celexpr.SeesString(n.Schema.Format) && admitted.StringsOfRule(rule.Rule).Exact || k.builder() == nil {
			continue
		}
		failures := k.failures(n, rule)
		// The best witness has nothing else wrong with it.
		slices.SortStableFunc(failures, func(a, b synth.Sample) int { return rank(!a.Clean) - rank(!b.Clean) })
		var f report.Finding
		var details []string
		for _, failure := range failures {
			witness, detail, ok := k.confirmFailure(n, rule, failure)
			// One example of each way to fail is enough: the rest of the text is the key or the value.
			way, _, _ := strings.Cut(detail, ":")
			if !ok || slices.Contains(details, way) {
				continue
			}
			message := "on " + quote(failure.Value) + " the rule fails to evaluate: " + detail
			if failure.Old != nil {
				message = "on an update from " + quote(failure.Old) + " to " + strings.TrimPrefix(message, "on ")
			}
			if details = append(details, way); len(details) == 1 {
				f = report.Finding{Rule: report.CELError, Value: spell(failure.Value), Witness: witness, Message: message, Cause: rule.Rule}
			} else {
				f.Others = append(f.Others, report.Other{Value: spell(failure.Value), Message: message})
			}
		}
		if len(details) == 0 {
			continue
		}
		site := k.project.At(n)
		f.Pos = site.Origin(rule.Rule)
		f.Remedy = site.Guard(rule, func(text string) bool {
			guarded := rule
			guarded.Rule = text
			return slices.ContainsFunc(failures, func(s synth.Sample) bool { return k.builder().Eval(n, guarded, s.Value, s.Old) == celexpr.Fails })
		})
		k.locate(&f, k.kind, n, rule.Rule)
		k.report(n, f)
	}
}

// failures returns values that fit the schema of n, and on which a quick evaluation of rule fails.
func (k *kindRun) failures(n *model.Node, rule apiextv1.ValidationRule) (found []synth.Sample) {
	b := k.builder()
	samples := b.Explore(n, rule.Rule)
	for _, s := range samples {
		if s.Verdict == celexpr.Fails {
			found = append(found, s)
		}
	}
	// The search keeps to ordinary values, but a conversion also fails on text that is merely too large.
	for _, use := range celexpr.Uses(n, rule.Rule) {
		if !slices.ContainsFunc(use.Functions, fix.Converts) || !use.Keys && !synth.IsString(use.Node) {
			continue
		}
		fitting := automata.All()
		if schema := *use.Node.Schema; !use.Keys {
			schema.XValidations = nil
			fitting = admitted.StringsOf(&schema).Lower
		}
		for _, value := range slices.Concat(known.Custom("").Unsafe, proof.Draw(fitting)) {
			text, ok := value.(string)
			if !ok || !fitting.Contains(text) || known.HugeExponent.MatchString(text) || len(found) >= maxFailures {
				continue
			}
			for _, s := range samples {
				if s.Verdict == celexpr.Fails {
					continue
				}
				if s.Value = b.Put(n, s.Value, use.Subject, text); b.Eval(n, rule, s.Value, s.Old) == celexpr.Fails {
					found = append(found, s)
					break
				}
			}
		}
	}
	return found
}

// confirmFailure sends a whole manifest, and returns the evaluation error in the server's reply.
func (k *kindRun) confirmFailure(n *model.Node, rule apiextv1.ValidationRule, s synth.Sample) (w report.Witness, detail string, ok bool) {
	b := k.builder()
	placed := b.With(n, s.Value)
	w = admission{Placed: placed}.witness()
	var reply admit.Result
	if s.Old == nil {
		reply = b.Submit(placed)
	} else {
		old := b.With(n, s.Old)
		stored := b.Submit(old)
		if !stored.Admitted() {
			return w, "", false
		}
		w.OldObject = old.Object
		reply = k.update(admission{Placed: placed, stored: stored.Object}, placed.Object)
	}
	for _, err := range reply.Causes() {
		if detail, ok := evaluationError(err, rule, placed.At); ok {
			return w, text.Clip(detail, 240), true
		}
	}
	return w, "", false
}

// evaluationError returns CEL's own words if err says that rule, at a location or beside it, failed to evaluate.
func evaluationError(err *field.Error, rule apiextv1.ValidationRule, at location.Location) (string, bool) {
	if path, parseErr := location.Parse(err.Field); parseErr == nil && len(at) > 0 && len(path) != len(at) {
		return "", false
	}
	name := strings.TrimSpace(cmp.Or(rule.Message, rule.Rule))
	if detail, ok := strings.CutSuffix(err.Detail, " evaluating rule: "+name); ok {
		return detail, true
	}
	detail, ok := strings.CutSuffix(err.Detail, " for rule: "+name)
	return detail, ok && strings.Contains(detail, "no such overload")
}
