// Package celerror finds objects that fit a schema, and on which one of its CEL rules fails to
// evaluate. The server refuses such an object with CEL's error in place of the author's message.
package celerror

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/memo"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Rule is the rule cel-error.
var Rule = &rules.Rule{
	Name:    "cel-error",
	Summary: "A CEL rule fails to evaluate on an object that fits the schema.",
	Examples: "an optional field read without `has()`; `int(x)` on text; an index past the end. The path is that of " +
		"the rule's node",
	Needs: rules.NeedsManifests,
	Run:   run,
}

// maxFailures bounds the search for text that a conversion fails on.
const maxFailures = 48

func run(pass *rules.Pass) {
	for v, n := range pass.Nodes() {
		isText := n.Schema.Type == "string" && celexpr.SeesString(n.Schema.Format)
		for _, rule := range n.Schema.XValidations {
			// A rule that the automata understand in full has no step that can fail.
			if !isText || !admitted.StringsOfRule(rule.Rule).Exact {
				search{v, n, rule}.check()
			}
		}
	}
}

// search is the search for the failures of one CEL rule.
type search struct {
	version *rules.Version
	node    *model.Node
	rule    apiextv1.ValidationRule
}

// searched has the failures that each search found. Each place still confirms them in a manifest of its own.
type searched = memo.Map[[sha256.Size]byte, []synth.Judged]

// key is the same for searches that go alike: of one rule, schema and Go type, and from one value.
func (s search) key() [sha256.Size]byte {
	schema := *s.node.Schema
	schema.Description = ""
	_, start := s.version.Builder.Around(s.node)
	goType := ""
	if s.node.Go != nil {
		goType = s.node.Go.Name()
	}
	encoded, _ := json.Marshal([]known.Value{s.rule, schema, goType, start}) // they all encode
	return sha256.Sum256(encoded)
}

func (s search) check() {
	failures := slices.Clone(rules.Shared[searched](s.version).Get(s.key(), s.failures))
	// The best witness has nothing else wrong with it.
	slices.SortStableFunc(failures, func(a, b synth.Judged) int { return synth.FalseFirst(!a.Clean, !b.Clean) })

	var witness report.Witness
	var examples []report.Other
	shown := map[string]bool{}
	for _, failure := range failures {
		placed := s.version.Builder.Place(s.node, failure.Candidate)
		celError, ok := s.confirm(placed)
		// One example of each way to fail is enough. After the colon comes the key or the value.
		way, _, _ := strings.Cut(celError, ":")
		if !ok || shown[way] {
			continue
		}
		if len(examples) == 0 {
			witness = rules.WitnessOf(placed)
		}
		shown[way] = true
		examples = append(examples, describe(failure.Candidate, celError))
	}
	if len(examples) == 0 {
		return
	}
	s.version.ReportSetting(s.node, model.Setting{Rule: s.rule.Rule}, report.Finding{
		Value: examples[0].Value, Message: examples[0].Message, Witness: witness, Others: examples[1:],
		Cause: s.rule.Rule, Remedy: s.remedy(failures),
	})
}

func describe(c synth.Candidate, celError string) report.Other {
	input := report.Quote(c.Value)
	if c.Old != nil {
		input = "an update from " + report.Quote(c.Old) + " to " + input
	}
	message := "on " + input + " the rule fails to evaluate: " + celError
	return report.Other{Value: report.Spell(c.Value), Message: message}
}

// fails evaluates the rule, or another text for it, with no manifest around the value.
func (s search) fails(text string, c synth.Candidate) bool {
	rule := s.rule
	rule.Rule = text
	return s.version.Builder.Eval(s.node, rule, c.Value, c.Old) == celexpr.Fails
}

// failures returns values that fit the schema of the node, and on which the rule fails.
func (s search) failures() (found []synth.Judged) {
	var sound []synth.Judged
	for _, judged := range s.version.Builder.Explore(s.node, s.rule.Rule) {
		if judged.Verdict == celexpr.Fails {
			found = append(found, judged)
		} else {
			sound = append(sound, judged)
		}
	}
	// Explore keeps to ordinary values, but a conversion also fails on text that is merely too large.
	for _, use := range celexpr.Uses(s.node, s.rule.Rule) {
		for _, text := range hardToConvert(use) {
			if len(found) >= maxFailures {
				return found
			}
			for _, judged := range sound {
				judged.Value = s.version.Builder.Put(s.node, judged.Value, use.Subject, text)
				if s.fails(s.rule.Rule, judged.Candidate) {
					found = append(found, judged)
					break
				}
			}
		}
	}
	return found
}

// hardToConvert returns extreme strings that fit a place whose text a rule converts, as int(x) does.
func hardToConvert(use *celexpr.Use) (texts []string) {
	converted := slices.ContainsFunc(use.Functions, func(function string) bool { return conversions[function] != "" })
	if !converted || !use.Keys && !use.Node.IsString() {
		return nil
	}
	fitting := automata.All()
	if !use.Keys {
		schema := *use.Node.Schema
		schema.XValidations = nil
		fitting = admitted.StringsOf(&schema).Lower
	}
	for _, value := range slices.Concat(known.Custom("").Unsafe, proof.Draw(fitting)) {
		if text, ok := value.(string); ok && fitting.Contains(text) && !known.IsCostlyQuantity(text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// confirm sends a whole manifest, and returns CEL's own words if the server says that the rule failed.
func (s search) confirm(placed synth.Placed) (celError string, ok bool) {
	reply, err := s.version.Builder.Validator().Send(placed.Write)
	if err != nil {
		return "", false // the object to update is not admitted
	}
	for _, cause := range reply.Causes {
		// A rule with the same text may stand at another depth.
		atNode := len(placed.At) == 0 || len(cause.Location) == len(placed.At)
		if words, ok := cause.EvalError(s.rule); ok && atNode {
			return text.Clip(words, 240), true
		}
	}
	return "", false
}
