package render

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
)

var (
	ready    = preview.Verdict{Ready: true, Reason: "ValidationSucceeded"}
	conflict = preview.Verdict{Reason: "Conflict", Message: "conflicts with b", ConflictsWith: []string{"b"}}
)

func TestTable(t *testing.T) {
	g := gomega.NewWithT(t)
	cheap := preview.Cheap{InstanceType: "small", Price: 0.1, Unknown: true}
	var out strings.Builder
	g.Expect(Table(&out, &preview.Report{
		Overlays: []preview.Overlay{
			{Name: "a", Verdict: ready, Stock: &conflict, Change: preview.Created},
			{Name: "b", Verdict: ready, Stock: &ready, Change: preview.Unchanged, MayConflictWith: []string{"c"}},
			{Name: "gone\x1b", Change: preview.Deleted, Sets: map[string]string{"priceAdjustment": "+1"}, Stacks: true},
		},
		Pools:    []preview.Pool{{Name: "p", Unknown: true, After: []preview.Cheap{cheap}}},
		Warnings: []string{"take care"},
	}, false)).To(gomega.Succeed())
	g.Expect(out.String()).To(gomega.Equal(`OVERLAY   CHANGE     STATE    STOCK     WEIGHT  RIVAL  SETS
a         created    Ready    Conflict  0       b      -
b         unchanged  Unknown  Ready     0       c      -
gone\x1b  deleted    -        -         -       -      priceAdjustment=+1 (stacks)

POOL         CHEAPEST BEFORE  PRICE  CHEAPEST AFTER  PRICE
p (unknown)  -                -      small           0.1 (unknown)

not ready under stock Karpenter: a: conflicts with b (--engine chooses one verdict)
verdict unknown: b: may conflict with c at the same weight, where the catalog cannot tell

warning: take care
`))
}

func TestJSONAndYAMLAgree(t *testing.T) {
	g := gomega.NewWithT(t)
	r := &preview.Report{Overlays: []preview.Overlay{{Name: "a\u202e", Verdict: conflict}}, Warnings: []string{"a: b"}}
	var asJSON, asYAML strings.Builder
	g.Expect(Document(&asJSON, r, JSON)).To(gomega.Succeed())
	g.Expect(Document(&asYAML, r, YAML)).To(gomega.Succeed())
	g.Expect(yaml.YAMLToJSON([]byte(asYAML.String()))).To(gomega.MatchJSON(asJSON.String()))
	g.Expect(asJSON.String() + asYAML.String()).NotTo(gomega.ContainSubstring("\u202e"))
	var read struct{ Overlays []preview.Overlay }
	g.Expect(json.Unmarshal([]byte(asJSON.String()), &read)).To(gomega.Succeed())
	g.Expect(read.Overlays).To(gomega.Equal(r.Overlays))
}

func TestExplainingAStack(t *testing.T) {
	o := preview.ExplainedOffering{Stacked: []preview.Stacked{{Overlay: "fee", Arithmetic: "1 + 1 = 2"}}}
	o.BasePrice = 1
	o.PriceOverlay = "fee"
	gomega.NewWithT(t).Expect(explainPrice(o)).To(
		gomega.HaveExactElements("    base      1", "    winner    none", "    stacked   fee: 1 + 1 = 2"))
}

func TestACellIsNoFormula(t *testing.T) {
	for cell, want := range map[string]string{"=A1": "'=A1", " @a": "' @a", "a=b": "a=b", "\t-1": `\t-1`} {
		gomega.NewWithT(t).Expect(inert(cell)).To(gomega.Equal(want))
	}
}
