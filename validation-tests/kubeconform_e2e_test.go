//go:build e2e

package validation_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"

	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
)

// With our editor schemas, kubeconform admits all that the suite admits. It refuses each create that a keyword
// refuses, or a rule that only matches patterns.
func TestE2EKubeconform(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := t.TempDir()
	names, wantValid := map[string]string{}, map[string]bool{}
	for _, suite := range suites {
		bySyntax := offlineValidator(g, suite, func(s *apiextv1.JSONSchemaProps) { crd.EditSchema(s, onlySyntax{}) })
		for _, field := range suite.Fields {
			for _, c := range field.Cases {
				write, _, err := cases.Build(suite, &field, &c)
				g.Expect(err).To(gomega.Succeed())
				isCreate := write.Old == nil && !write.Status
				if c.Refusal != "" && (!isCreate || bySyntax.Strict().Store(write.Object, false).Admitted()) {
					continue
				}
				file := filepath.Join(dir, fmt.Sprint(len(names), ".json"))
				names[file], wantValid[file] = suite.Kind+" "+field.Path+": "+c.Name, c.Refusal == ""
				data, err := json.Marshal(write.Object)
				g.Expect(err).To(gomega.Succeed())
				g.Expect(os.WriteFile(file, data, 0o600)).To(gomega.Succeed())
			}
		}
	}

	command := exec.CommandContext(t.Context(), "go", "run", "github.com/yannh/kubeconform/cmd/kubeconform@v0.7.0",
		"-schema-location", "../schemas/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json",
		"-strict", "-verbose", "-output", "json", dir)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, _ := command.Output() // the exit code is 1, for the refused cases
	var result struct {
		Resources []struct{ Filename, Status, Msg string }
	}
	g.Expect(json.Unmarshal(out, &result)).To(gomega.Succeed(), stderr.String())
	g.Expect(len(result.Resources)).To(gomega.Equal(len(names)))
	counts := map[string]int{}
	for _, r := range result.Resources {
		want := map[bool]string{true: "statusValid", false: "statusInvalid"}[wantValid[r.Filename]]
		if r.Status != want {
			t.Errorf("%s: %s, want %s: %.300s", names[r.Filename], r.Status, want, r.Msg)
		}
		counts[r.Status]++
	}
	g.Expect(counts).To(gomega.HaveLen(2))
	t.Log(counts)
}

// onlySyntax takes from a schema what JSON Schema cannot say: the keys of map lists, rules that match no pattern,
// and rules that order strings.
type onlySyntax struct{}

func (v onlySyntax) Visit(s *apiextv1.JSONSchemaProps) crd.SchemaVisitor {
	if s == nil {
		return v
	}
	s.XValidations = slices.DeleteFunc(s.XValidations, func(r apiextv1.ValidationRule) bool {
		isAboutSelf := strings.Contains(r.Rule, "self.matches(") || strings.Contains(r.Rule, "k.matches(")
		return !isAboutSelf || strings.Contains(r.Rule, "self <= ")
	})
	if len(s.XListMapKeys) > 0 {
		s.XListType, s.XListMapKeys = nil, nil
	}
	return v
}
