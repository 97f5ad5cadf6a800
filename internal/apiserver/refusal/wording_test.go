package refusal_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

var cluster clustertest.Cluster

// In the spec of widgets, most fields are named after their one keyword.
var widgets = widget.Spec(`{type: object, properties: {
  type: {type: string},
  format: {type: string, format: date},
  required: {type: object, required: [a], properties: {a: {type: string}}},
  enum: {type: string, enum: [a]},
  pattern: {type: string, pattern: ^a$},
  minimum: {type: integer, minimum: 2},
  maximum: {type: integer, maximum: 2, exclusiveMaximum: true},
  multipleOf: {type: integer, multipleOf: 2},
  minLength: {type: string, minLength: 2},
  maxLength: {type: string, maxLength: 2},
  minItems: {type: array, minItems: 2, items: {type: integer}},
  maxItems: {type: array, maxItems: 1, items: {type: integer}},
  minProperties: {type: object, minProperties: 2, additionalProperties: {type: integer}},
  maxProperties: {type: object, maxProperties: 2, additionalProperties: {type: integer}},
  x-kubernetes-list-type: {type: array, x-kubernetes-list-type: set, items: {type: integer}},
  allOf: {type: integer, allOf: [{minimum: 2}]},
  anyOf: {type: integer, anyOf: [{minimum: 2}]},
  oneOf: {type: integer, oneOf: [{minimum: 2}]},
  int32: {type: integer, format: int32},
  either: {x-kubernetes-int-or-string: true, x-kubernetes-validations: [{rule: "self > 0"}]},
  bare: {type: integer, x-kubernetes-validations: [{rule: " 10 / self > 5 "}]},
  worded: {type: integer, x-kubernetes-validations: [{rule: "10 / self > 5", message: " is too large "}]},
  costly: {type: array, maxItems: 600, items: {type: integer},
    x-kubernetes-validations: [{rule: "self.all(a, self.all(b, a == b))"}]}}}`)

func TestMain(m *testing.M) { cluster.Main(m, widgets.DeepCopy()) }

func specSchema(crd *apiextv1.CustomResourceDefinition) *apiextv1.JSONSchemaProps {
	return new(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
}

func schemaOf(field string) *apiextv1.JSONSchemaProps {
	return new(specSchema(widgets).Properties[field])
}

func offline(t *testing.T, crd *apiextv1.CustomResourceDefinition, spec string) []refusal.Cause {
	t.Helper()
	v, err := admit.New(crd, "v1", release.Newest)
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return v.Strict().Store(widget.Object("spec: "+spec), false).Causes
}

func causesIn(t *testing.T, err error) []refusal.Cause {
	t.Helper()
	status, ok := errors.AsType[*apierrors.StatusError](err)
	gomega.NewWithT(t).Expect(ok).To(gomega.BeTrue(), "want a refusal, got %v", err)
	return refusal.FromStatus(status.ErrStatus)
}

// onBothServers runs check on the causes for which the offline apiserver, and then the real one, refuses a field.
func onBothServers(t *testing.T, field, value string, check func(*gomega.WithT, []refusal.Cause)) {
	spec := "{" + field + ": " + value + "}"
	t.Run(field+" offline", func(t *testing.T) { check(gomega.NewWithT(t), offline(t, widgets, spec)) })
	t.Run(field+" real", func(t *testing.T) {
		object := &unstructured.Unstructured{Object: widget.Object("spec: " + spec)}
		strict := client.FieldValidation(metav1.FieldValidationStrict)
		check(gomega.NewWithT(t), causesIn(t, cluster.Client.Create(t.Context(), object, client.DryRunAll, strict)))
	})
}

func TestEachKeywordHasItsWording(t *testing.T) {
	refused := map[string]string{
		"type": "1", "format": "a", "required": "{}", "enum": "b", "pattern": "b",
		"minimum": "1", "maximum": "2", "multipleOf": "1", "minLength": "a", "maxLength": "abc",
		"minItems": "[1]", "maxItems": "[1, 2]", "minProperties": "{a: 1}", "maxProperties": "{a: 1, b: 1, c: 1}",
		"x-kubernetes-list-type": "[1, 1]",
	}
	wordedAlike := map[string]string{
		"type": "format", "format": "type", "maxItems": "maxProperties", "maxProperties": "maxItems",
	}
	for keyword, value := range refused {
		onBothServers(t, keyword, value, func(g *gomega.WithT, causes []refusal.Cause) {
			// Many of these keep the rules from running, and the server's remark on that must be gone.
			g.Expect(causes).To(gomega.HaveLen(1))
			cause := causes[0]
			wording := refusal.Wording(keyword, schemaOf(keyword))
			g.Expect(wording).NotTo(gomega.BeEmpty())
			g.Expect(cause.Message).To(gomega.ContainSubstring(wording))
			for other := range refused {
				g.Expect(cause.Breaks(other)).To(gomega.Equal(other == keyword || other == wordedAlike[keyword]), other)
			}
			g.Expect(cause.Breaks("oneOf") || cause.RuleFailed() || cause.IsSummary()).To(gomega.BeFalse())
		})
	}
}

func TestAPatternsRefusalEndsInThePattern(t *testing.T) {
	onBothServers(t, "pattern", "b", func(g *gomega.WithT, causes []refusal.Cause) {
		g.Expect(causes[0].Message).To(gomega.HaveSuffix(refusal.PatternWording("^a$")))
		g.Expect(causes[0].FromSchema()).To(gomega.BeTrue())
	})
}

func TestTheWordsInAValueAreNotTheServers(t *testing.T) {
	cause := offline(t, widgets, "{pattern: 'Too long evaluating rule: x'}")[0]
	gomega.NewWithT(t).Expect(cause.Breaks("maxLength") || cause.RuleFailed()).To(gomega.BeFalse())
}

func TestTypeMismatch(t *testing.T) {
	for _, c := range []struct{ field, value, want, got string }{
		{"type", "true", "string", "boolean"},
		{"either", "0.5", "integer,string", "number"},
		{"pattern", "b", "", ""},
	} {
		onBothServers(t, c.field, c.value, func(g *gomega.WithT, causes []refusal.Cause) {
			want, got := causes[len(causes)-1].TypeMismatch()
			g.Expect([]string{want, got}).To(gomega.Equal([]string{c.want, c.got}), "%v", causes)
		})
	}
}

func TestSummaries(t *testing.T) {
	for _, field := range []string{"allOf", "anyOf", "oneOf"} {
		onBothServers(t, field, "1", func(g *gomega.WithT, causes []refusal.Cause) {
			g.Expect(causes).To(gomega.HaveLen(2))
			g.Expect(causes[0].IsSummary()).To(gomega.BeTrue())
			g.Expect(causes[0].String()).To(gomega.HavePrefix("<nil>: "))
			g.Expect(causes[0].Summarizes(causes[1])).To(gomega.BeTrue())
			g.Expect(causes[0].Summarizes(refusal.Cause{Field: "spec"})).To(gomega.BeFalse())
		})
	}
}

func TestARuleThatIsFalse(t *testing.T) {
	for _, field := range []string{"bare", "worded"} {
		onBothServers(t, field, "2", func(g *gomega.WithT, causes []refusal.Cause) {
			want := refusal.RuleMessage(schemaOf(field).XValidations[0])
			g.Expect(causes[0].Message).To(gomega.HaveSuffix(": " + want))
			g.Expect(causes[0].RuleFailed() || causes[0].FromSchema()).To(gomega.BeFalse())
		})
	}
}

func TestARuleThatFailsToEvaluate(t *testing.T) {
	g := gomega.NewWithT(t)
	for _, c := range []struct{ field, value, words string }{
		{"bare", "0", "division by zero"},
		{"worded", "0", "division by zero"},
		{"either", "a", "'no such overload'"},
		{"costly", "[" + strings.Repeat("1, ", 599) + "1]", ""},
	} {
		onBothServers(t, c.field, c.value, func(g *gomega.WithT, causes []refusal.Cause) {
			g.Expect(causes[0].RuleFailed()).To(gomega.BeTrue(), "%v", causes)
		})
		if c.words == "" {
			continue
		}
		cause := offline(t, widgets, "{"+c.field+": "+c.value+"}")[0]
		words, ok := cause.EvalError(schemaOf(c.field).XValidations[0])
		g.Expect(ok).To(gomega.BeTrue(), cause.Message)
		g.Expect(words).To(gomega.HavePrefix(c.words))
		_, ok = cause.EvalError(apiextv1.ValidationRule{Rule: "another"})
		g.Expect(ok).To(gomega.BeFalse())
	}
}

func TestARuleThatDoesNotCompile(t *testing.T) {
	// No real server installs this.
	crd := widget.Spec("{type: integer, x-kubernetes-validations: [{rule: 'self +'}]}")
	gomega.NewWithT(t).Expect(offline(t, crd, "1")[0].RuleFailed()).To(gomega.BeTrue())
}

func TestAnUnknownField(t *testing.T) {
	want := refusal.UnknownField("spec.colour")
	onBothServers(t, "colour", "red", func(g *gomega.WithT, causes []refusal.Cause) {
		g.Expect(causes).To(gomega.HaveLen(1))
		g.Expect(causes[0].Reason).To(gomega.Equal(want.Reason))
		g.Expect(causes[0].Message).To(gomega.HaveSuffix(want.Message))
	})
}

func TestANumberOutsideItsFormatGetsItsField(t *testing.T) {
	g := gomega.NewWithT(t)
	cause := offline(t, widgets, "{int32: 2147483648}")[0]
	const want = "spec.int32: Invalid value: Checked value must be of type integer with format int32 in spec.int32"
	g.Expect(cause.String()).To(gomega.Equal(want))
	g.Expect(cause.Brief()).To(gomega.Equal(want))
}

func TestBriefCutsALongValue(t *testing.T) {
	cause := offline(t, widgets, "{pattern: "+strings.Repeat("b", 1000)+"}")[0]
	gomega.NewWithT(t).Expect(cause.Brief()).To(gomega.MatchRegexp(`^spec.pattern: Invalid value: "b{23}\.{3}b{22}": `))
}

func TestReservedWord(t *testing.T) {
	g := gomega.NewWithT(t)
	s, err := admit.Structural(specSchema(widget.Spec(`{type: object, properties: {namespace: {type: boolean}},
    x-kubernetes-validations: [{rule: self.namespace}, {rule: self.other}]}`)))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	env := environment.MustBaseEnvSet(release.Oldest.CompatibilityVersion())
	declared := celmodel.SchemaDeclType(s, false)
	results, err := cel.Compile(s, declared, celconfig.PerCallLimit, env, cel.NewExpressionsEnvLoader())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for i, want := range []string{"namespace", ""} {
		word, ok := refusal.ReservedWord(results[i].Error.Detail)
		g.Expect(word).To(gomega.Equal(want))
		g.Expect(ok).To(gomega.Equal(want != ""))
	}
}

func TestTotalCost(t *testing.T) {
	// With 100 items, one such rule is just within the budget for a rule.
	totals := func(items, rules int) bool {
		crd := widget.Spec(fmt.Sprintf(`{type: array, maxItems: %d, items: {type: string, maxLength: 100000,
    x-kubernetes-validations: [%s]}}`, items, strings.Repeat(`{rule: "self.matches('^[a-z]$')"},`, rules)))
		dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
		crds := clientset.NewForConfigOrDie(cluster.Config).ApiextensionsV1().CustomResourceDefinitions()
		_, err := crds.Create(t.Context(), crd, dryRun)
		gomega.NewWithT(t).Expect(apierrors.IsInvalid(err)).To(gomega.BeTrue(), "%v", err)
		isTotal := func(c refusal.Cause) bool { return refusal.IsTotalCost(c.Message) }
		return slices.ContainsFunc(causesIn(t, err), isTotal)
	}
	g := gomega.NewWithT(t)
	g.Expect(totals(100, 20)).To(gomega.BeTrue())
	g.Expect(totals(200, 1)).To(gomega.BeFalse())
}
