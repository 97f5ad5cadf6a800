package stock_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/stock"
	"github.com/crdsmith/crdsmith/internal/testing/scenario"
	"github.com/crdsmith/crdsmith/overlay"
)

func TestWarnsExactlyWhenTheAnswersDiffer(t *testing.T) {
	g := gomega.NewWithT(t)
	for seed := range uint64(1000) {
		in := scenario.New(seed, scenario.Options{Stack: seed%2 == 0})
		answer, found := stock.Compare(in, overlay.Evaluate(in))
		theirs := scenario.AnswerOf(in, answer)
		g.Expect(theirs).To(gomega.Equal(scenario.AnswerOf(in, stock.Evaluate(in))), "seed %d", seed)
		same := reflect.DeepEqual(scenario.AnswerOf(in, overlay.Evaluate(in)), theirs)
		g.Expect(len(found) == 0).To(gomega.Equal(same), "seed %d: %v", seed, found)
		g.Expect(in.Overlays).To(gomega.Equal(scenario.New(seed, scenario.Options{Stack: seed%2 == 0}).Overlays))
	}
}

func price(name, field, text string, requirements ...overlay.Requirement) overlay.Overlay {
	setting := overlay.Setting{Slot: overlay.Slot{Effect: "price"}, Field: field, Text: text, Canonical: text}
	return overlay.Overlay{Name: name, Requirements: requirements, Settings: []overlay.Setting{setting}}
}

func capacity(name, resource, amount string) overlay.Overlay {
	o := price(name, "capacity", amount)
	o.Settings[0].Slot = overlay.Slot{Effect: "capacity", Key: resource, Scope: overlay.PerType}
	return o
}

func in(key, value string) overlay.Requirement {
	return overlay.Requirement{Key: key, Operator: overlay.In, Values: []string{value}}
}

func inputOf(offering map[string]string, overlays ...overlay.Overlay) overlay.Input {
	return overlay.Input{Overlays: overlays, Pools: []overlay.Pool{{
		Name: "default", Requirements: []overlay.Requirement{in("team", "red")},
		Types: []*overlay.Type{{Name: "small", Offerings: []overlay.Labels{overlay.LabelsOf(offering)}}},
	}}}
}

func TestNamesTheDepartureAndTheOverlay(t *testing.T) {
	one, fallback, fee := price("a", "price", "1"), price("fallback", "price", "9"), price("a", "priceAdjustment", "+1")
	fallback.Weight = -1
	fee.Settings[0].Stacks, fee.Settings[0].Form = true, "amount"
	for _, test := range []struct {
		in                   overlay.Input
		want, withoutCatalog string
	}{
		{inputOf(nil, one, price("b", "price", "2")), "", ""},
		{inputOf(nil, one, price("b", "price", "1")), "1a", "1a"},
		{inputOf(nil, capacity("c", "x", "1"), capacity("b", "y", "1"), capacity("a", "x", "2")), "2a", "2a"},
		{inputOf(nil, price("a", "price", "1", in("k", "x"), in("k", "y")), fallback), "3a", "3a"},
		{inputOf(nil, price("a", "priceAdjustment", "0.109"), fallback), "4a", "4a"},
		{inputOf(nil, price("a", "price", "1", in("team", "red")), fallback), "5a", ""},
		{inputOf(map[string]string{"rack": "r1"}, one), "6a", ""},
		{inputOf(map[string]string{"topology.k8s.aws/zone-id": "use1-az1"}, one), "", ""},
		{inputOf(nil, fee, fallback), "11a", "11a"},
	} {
		for _, want := range []string{test.want, test.withoutCatalog} {
			got := ""
			_, found := stock.Compare(test.in, overlay.Evaluate(test.in))
			for _, d := range found {
				got += fmt.Sprint(d.Number, d.Overlay)
			}
			gomega.NewWithT(t).Expect(got).To(gomega.Equal(want), "%+v", test.in)
			test.in.NoCatalog = true
			test.in.Pools[0].Types = nil
		}
	}
}

func TestExplainNamesTheCustomLabel(t *testing.T) {
	input := inputOf(map[string]string{"rack": "r1"}, price("a", "price", "1"))
	pool := input.Pools[0]
	misses := stock.Evaluate(input).Explain(pool, pool.Types[0]).Offerings[0].Misses
	gomega.NewWithT(t).Expect(misses).To(gomega.ConsistOf(gomega.HaveField("Requirement.Key", "rack")))
}
