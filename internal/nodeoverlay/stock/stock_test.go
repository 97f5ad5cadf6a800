package stock_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/stock"
	"github.com/crdsmith/crdsmith/internal/testing/scenario"
	"github.com/crdsmith/crdsmith/overlay"
)

func engineAnswer(in overlay.Input) stock.Answer {
	s := overlay.Evaluate(in)
	a := stock.Answer{Ready: map[string]bool{}, Winners: map[stock.Position]string{}}
	for _, r := range s.Results() {
		if r.State != overlay.Invalid {
			a.Ready[r.Name] = r.State == overlay.Accepted
		}
	}
	for _, pool := range in.Pools {
		view := s.View(pool)
		for t, typ := range pool.Types {
			for o := -1; o < len(typ.Offerings); o++ {
				wins := view.Type(t)
				if o >= 0 {
					wins = view.Offering(t, o)
				}
				for _, w := range wins {
					a.Winners[stock.Position{Pool: pool.Name, Type: typ.Name, Offering: o, Slot: w.Slot}] = w.Overlay
				}
			}
		}
	}
	return a
}

func TestWarnsExactlyWhenTheAnswersDiffer(t *testing.T) {
	for seed := range uint64(1000) {
		in := scenario.New(seed, scenario.Options{})
		ours := engineAnswer(in)
		if got := stock.Predict(in, true); !reflect.DeepEqual(ours, got) {
			t.Fatalf("seed %d: with every departure on, the model is not the engine:\n%s", seed, cmp.Diff(ours, got))
		}
		if same, found := reflect.DeepEqual(ours, stock.Predict(in, false)), stock.Departures(in); same != (len(found) == 0) {
			t.Fatalf("seed %d: same answer: %t, but departures: %v", seed, same, found)
		}
	}
}

func TestNamesTheDepartureAndTheOverlay(t *testing.T) {
	set := func(name, field, key, text string, requirements ...overlay.Requirement) overlay.Overlay {
		slot := overlay.Slot{Effect: "price"}
		if key != "" {
			slot = overlay.Slot{Effect: "capacity", Key: key, Scope: overlay.PerType}
		}
		return overlay.Overlay{Name: name, Requirements: requirements, Settings: []overlay.Setting{{Slot: slot, Field: field, Text: text, Canonical: text}}}
	}
	in := func(key, value string) overlay.Requirement {
		return overlay.Requirement{Key: key, Operator: overlay.In, Values: []string{value}}
	}
	fallback := set("fallback", "price", "", "9")
	fallback.Weight = -1
	for _, tc := range []struct {
		overlays             []overlay.Overlay
		offering             map[string]string
		want, withoutCatalog string
	}{
		{overlays: []overlay.Overlay{set("a", "price", "", "1"), set("b", "price", "", "2")}},
		{overlays: []overlay.Overlay{set("a", "price", "", "1"), set("b", "price", "", "1")}, want: "1a", withoutCatalog: "1a"},
		{overlays: []overlay.Overlay{set("c", "capacity", "x", "1"), set("b", "capacity", "y", "1"), set("a", "capacity", "x", "2")}, want: "2a", withoutCatalog: "2a"},
		{overlays: []overlay.Overlay{set("a", "price", "", "1", in("k", "x"), in("k", "y")), fallback}, want: "3a", withoutCatalog: "3a"},
		{overlays: []overlay.Overlay{set("a", "priceAdjustment", "", "0.109"), fallback}, want: "4a", withoutCatalog: "4a"},
		{overlays: []overlay.Overlay{set("a", "price", "", "1", in("team", "red")), fallback}, want: "5a"},
		{overlays: []overlay.Overlay{set("a", "price", "", "1")}, offering: map[string]string{"rack": "r1"}, want: "6a"},
		{overlays: []overlay.Overlay{set("a", "price", "", "1")}, offering: map[string]string{"topology.k8s.aws/zone-id": "use1-az1"}},
	} {
		input := overlay.Input{Overlays: tc.overlays, Pools: []overlay.Pool{{
			Name: "default", Requirements: []overlay.Requirement{in("team", "red")},
			Types: []*overlay.Type{{Name: "small", Offerings: []overlay.Labels{overlay.LabelsOf(tc.offering)}}},
		}}}
		for _, want := range []string{tc.want, tc.withoutCatalog} {
			got := ""
			for _, d := range stock.Departures(input) {
				got += fmt.Sprint(d.Number, d.Overlay)
			}
			if got != want {
				t.Errorf("%+v, NoCatalog %t: got %q, want %q", tc.overlays, input.NoCatalog, got, want)
			}
			input.NoCatalog = true
		}
	}
}
