package rules

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/text"
)

// kindRun checks one kind, on one goroutine.
type kindRun struct {
	*checker
	kind *model.Kind
	// builder returns nil for a schema that no server would take, which is an install finding.
	builder func() *synth.Builder
	// lenient judges as a server that does not enforce the formats of numbers.
	lenient func() *admit.Validator

	found  []finding
	fields []report.Field
}

func newKindRun(c *checker, kind *model.Kind) *kindRun {
	return &kindRun{
		checker: c, kind: kind,
		builder: sync.OnceValue(func() *synth.Builder {
			b, _ := synth.New(kind, release.Newest)
			return b
		}),
		lenient: sync.OnceValue(func() *admit.Validator {
			crd := kind.CRD.DeepCopy()
			for _, v := range crd.Spec.Versions {
				if v.Name == kind.Version {
					dropNumberFormats(v.Schema.OpenAPIV3Schema)
				}
			}
			v, _ := admit.New(crd, kind.Version, release.Newest) // asked for only once builder has compiled the same schema
			return v
		}),
	}
}

func hasNumberFormat(s *apiextv1.JSONSchemaProps) bool {
	return s.Type == "integer" && s.Format == "int32" || s.Type == "number" && s.Format == "float"
}

func dropNumberFormats(s *apiextv1.JSONSchemaProps) {
	if hasNumberFormat(s) {
		s.Format = ""
	}
	for name, property := range s.Properties {
		dropNumberFormats(&property)
		s.Properties[name] = property
	}
	if s.Items != nil && s.Items.Schema != nil {
		dropNumberFormats(s.Items.Schema)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		dropNumberFormats(s.AdditionalProperties.Schema)
	}
}

func (k *kindRun) run() error {
	for n := range k.kind.Root.All() {
		if err := k.decoders.err(); err != nil {
			return err
		}
		k.advance(k.kind)
		before := len(k.found)
		k.checkDecoding(n)
		k.checkPatterns(n, slices.Clone(k.found[before:]))
		k.checkRoundTrip(n)
		k.checkRules(n)
	}
	return k.decoders.err()
}

// report records f at n. It is an error at the nearest declaration of the project's, unless it says otherwise.
func (k *kindRun) report(n *model.Node, f report.Finding) {
	f.Place = placeOf(k.kind, n)
	if f.Pos.Filename == "" {
		f.Pos = k.project.At(n).Pos()
	}
	k.found = append(k.found, finding{f, n})
}

// admission is a manifest that the apiserver admits.
type admission struct {
	synth.Placed
	stored admit.Object
	// lenient is set if only a server that ignores the formats of numbers admits it.
	lenient bool
}

func (a admission) witness() report.Witness {
	w := report.Witness{Object: a.Object}
	if a.Status {
		w.Subresource = "status"
	}
	if a.lenient {
		w.AdmittedBefore = numberFormatsSince.String()
	}
	return w
}

// admit builds a manifest with value at n, or as a key of n, and reports whether it is admitted as it is.
func (k *kindRun) admit(n *model.Node, value known.Value, asKey bool) (admission, bool) {
	b := k.builder()
	relaxed := !k.intFormats && hasNumberFormat(n.Schema)
	var placed synth.Placed
	switch key, _ := value.(string); {
	case b == nil || hangsValidation(n, value):
		return admission{}, false
	case value == absent{}:
		placed = b.Without(n)
	case asKey:
		placed = b.WithKey(n, key)
	case value != nil && !relaxed && !b.Valid(n, value):
		return admission{}, false
	default:
		placed = b.With(n, value)
	}
	a, result := admission{Placed: placed}, b.Submit(placed)
	if !result.Admitted() && relaxed {
		a.lenient = true
		if result = k.lenient().Create(placed.Object); placed.Status && result.Admitted() {
			result = k.lenient().UpdateStatus(result.Object, placed.Object)
		}
	}
	a.stored = result.Object
	return a, result.Admitted() && len(result.Unknown) == 0
}

// hangsValidation reports whether a rule may parse value as a quantity with so large an exponent
// that it never returns. Validation runs in this process, where there is no stopping it.
func hangsValidation(n *model.Node, value known.Value) bool {
	if s, ok := value.(string); !ok || !known.HugeExponent.MatchString(s) {
		return false
	}
	for ; n != nil; n = n.Parent {
		if slices.ContainsFunc(n.Schema.XValidations, func(r apiextv1.ValidationRule) bool { return strings.Contains(r.Rule, "uantity(") }) {
			return true
		}
	}
	return false
}

// update judges a write over a stored object, to the subresource that a's value is in.
func (k *kindRun) update(a admission, object known.Value) admit.Result {
	next, _ := object.(admit.Object)
	if a.Status {
		return k.builder().Validator().UpdateStatus(a.stored, next)
	}
	return k.builder().Validator().Update(a.stored, next)
}

// decodeWhole reads a stored object as a typed client does.
func (k *kindRun) decodeWhole(a admission) outcome {
	return k.decoders.decode(probe.Part{Kind: kindSymbol(k.kind)}, a.stored)
}

// isMetadata reports whether n is one of the fields that the server itself reads into Go types, or below one.
func isMetadata(n *model.Node) bool {
	return len(n.Path) > 0 && slices.Contains([]string{"apiVersion", "kind", "metadata"}, n.Path[0])
}

// spell writes a value for the value field of a finding.
func spell(value known.Value) string {
	switch v := value.(type) {
	case absent:
		return ""
	case string:
		return v
	}
	data, _ := json.Marshal(value) // it is raw JSON
	return string(data)
}

// quote writes a value for a message.
func quote(value known.Value) string {
	const widest = 60
	s, ok := value.(string)
	switch {
	case !ok:
		return text.Clip(spell(value), 2*widest)
	case len(s) > widest:
		return strconv.Quote(text.Clip(s, widest/2)) + " (" + text.Count(len([]rune(s)), "character") + ")"
	}
	return strconv.Quote(s)
}
