package validation_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/crds"
	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
	"github.com/crdsmith/crdsmith/internal/suiterun/live"
)

// Generate and mutate trust the offline validator. On every case, it and the
// apiserver must admit alike, object to the same fields, and store the same.
// The command validate is held to the same replies.
func TestOfflineValidatorAgreesWithTheAPIServer(t *testing.T) {
	for _, suite := range suites {
		t.Run(suite.Kind, func(t *testing.T) {
			t.Parallel()
			g := gomega.NewWithT(t)
			validator := offlineValidator(g, suite)
			client, err := live.For(t.Context(), crdtest.Shared(t).Config, suite)
			g.Expect(err).NotTo(gomega.HaveOccurred())
			verdicts := map[bool]int{}
			var replies []answered
			for _, field := range suite.Fields {
				for _, c := range field.Cases {
					name := field.Path + ": " + c.Name
					write, _, err := cases.Build(suite, &field, &c)
					g.Expect(err).NotTo(gomega.HaveOccurred(), name)
					predicted, err := validator.Strict().Send(write)
					g.Expect(err).NotTo(gomega.HaveOccurred(), name)
					actual, err := client.Send(t.Context(), write)
					g.Expect(client.Clean(t.Context())).To(gomega.Succeed(), name)
					g.Expect(err).NotTo(gomega.HaveOccurred(), name)

					g.Expect(predicted.Admitted()).To(gomega.Equal(actual.Admitted()), name)
					g.Expect(refusedFields(predicted)).To(gomega.Equal(refusedFields(actual)), name)
					delete(predicted.Stored, "metadata")
					delete(actual.Stored, "metadata")
					g.Expect(predicted.Stored).To(gomega.BeComparableTo(actual.Stored), name)
					verdicts[actual.Admitted()]++
					replies = append(replies, answered{name, write, actual})
				}
			}
			g.Expect(verdicts).To(gomega.HaveLen(2), "want both admitted and refused cases")
			expectValidateToAgree(t, replies)
			t.Logf("agreed on %d admitted and %d refused cases", verdicts[true], verdicts[false])
		})
	}
}

func offlineValidator(g *gomega.WithT, suite *table.Suite, edits ...func(*apiextv1.JSONSchemaProps)) *admit.Validator {
	group, version, _ := strings.Cut(suite.APIVersion, "/")
	manifest, err := crds.FS.ReadFile(group + "_" + suite.Plural + ".yaml")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	crd := &apiextv1.CustomResourceDefinition{}
	g.Expect(yaml.Unmarshal(manifest, crd)).To(gomega.Succeed())
	for _, edit := range edits {
		edit(crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	}
	validator, err := admit.New(crd, version, release.Newest)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	return validator
}

// refusedFields leaves out the remarks on the whole object, which differ between releases. So do the rules
// that fail to evaluate beside another cause: CEL reads more times in Kubernetes 1.30 than in later releases.
func refusedFields(reply request.Reply) (fields []string) {
	for _, cause := range reply.Causes {
		field := refusal.BelowStatus(cause.Field)
		if field != "" && (len(reply.Causes) == 1 || !cause.RuleFailed()) {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}
