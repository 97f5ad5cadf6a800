package scalar_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/apis/scalar"
)

type holder struct {
	D scalar.Duration `json:"d"`
	Q scalar.Quantity `json:"q"`
}

func TestSpellingSurvives(t *testing.T) {
	g := gomega.NewWithT(t)
	for _, text := range []string{`{"d":"4h","q":1}`, `{"d":"30m1h","q":"1.5Gi"}`, `{"d":"Never","q":"1000m"}`} {
		var h, viaMap holder
		g.Expect(json.Unmarshal([]byte(text), &h)).To(gomega.Succeed())
		g.Expect(json.Marshal(h)).To(gomega.BeEquivalentTo(text))

		m, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&h)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(json.Marshal(m)).To(gomega.BeEquivalentTo(text))
		g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(m, &viaMap)).To(gomega.Succeed())
		g.Expect(equality.Semantic.DeepEqual(h, viaMap)).To(gomega.BeTrue())
	}
}

func TestAChangedValueDropsItsSpelling(t *testing.T) {
	g := gomega.NewWithT(t)
	var h holder
	g.Expect(json.Unmarshal([]byte(`{"d":"Never","q":1}`), &h)).To(gomega.Succeed())
	g.Expect(h.D.IsNever()).To(gomega.BeTrue())
	h.D.Duration = time.Hour
	h.Q.Quantity.Add(resource.MustParse("1"))
	g.Expect(json.Marshal(h)).To(gomega.BeEquivalentTo(`{"d":"1h0m0s","q":"2"}`))
}

func TestBadValuesAreErrors(t *testing.T) {
	for _, text := range []string{
		`{"d":"1hr"}`, `{"d":"2562048h"}`, `{"d":5}`,
		`{"q":"1e1.5"}`, `{"q":"2E6024865272343"}`, `{"q":"1e-999999999"}`, `{"q":"1e10000"}`,
		`{"q":"` + strings.Repeat("1", 5000) + `"}`,
	} {
		gomega.NewWithT(t).Expect(json.Unmarshal([]byte(text), &holder{})).NotTo(gomega.Succeed(), text)
	}
}
