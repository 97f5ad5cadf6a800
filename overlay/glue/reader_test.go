package glue_test

import (
	"errors"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/glue"
)

func TestQuantitiesCompareByAmount(t *testing.T) {
	canonical := func(text string) string {
		var r glue.Reader
		glue.Map(&r, overlay.Slot{Effect: "room"}, "spec.room",
			map[string]resource.Quantity{"x": resource.MustParse(text)}, glue.KeepEntry)
		return r.Done().Settings[0].Canonical
	}
	g, seen := gomega.NewWithT(t), map[string]bool{}
	for _, same := range [][]string{{"1Gi", "1024Mi", "1073741824"}, {"1G", "1e9", "1000M"}, {"0", "0m", "0Ki"},
		{"1.5", "1500m"}, {"1n"}} {
		g.Expect(seen).NotTo(gomega.HaveKey(canonical(same[0])))
		seen[canonical(same[0])] = true
		for _, text := range same[1:] {
			g.Expect(canonical(text)).To(gomega.Equal(canonical(same[0])), text)
		}
	}
}

func TestCausesAreOrderedAndAbridged(t *testing.T) {
	var r glue.Reader
	field := map[string]int{"": 0, "a": 1, "b": 1, "c": 1, "d": 1, "e": 1, "f": 1}
	glue.Map(&r, overlay.Slot{Effect: "m"}, "m", field,
		glue.CheckEntry(func(string, int) error { return errors.New("no") }))
	gomega.NewWithT(t).Expect(r.Done().Err).
		To(gomega.MatchError("m[]: a key must not be empty; m[a]: no; m[b]: no; m[c]: no; m[d]: no and 2 more"))
}

func TestMergeSharesNothingWithTheSnapshot(t *testing.T) {
	g := gomega.NewWithT(t)
	// A value this precise is held behind a pointer, which Add writes through.
	const amount = "123456789012345678901"
	effects := []map[string]resource.Quantity{{"x": resource.MustParse(amount)}}
	wins := []*overlay.Win{{Overlay: "a", Setting: overlay.Setting{Slot: overlay.Slot{Effect: "room", Key: "x"}}}}
	entries := glue.Entries(wins, "room", effects,
		func(e *map[string]resource.Quantity) map[string]resource.Quantity { return *e })
	merged, winners := glue.Merge(nil, entries, glue.Replace)
	g.Expect(winners).To(gomega.Equal(map[string]string{"x": "a"}))
	new(merged["x"]).Add(resource.MustParse("1"))
	g.Expect(effects[0]["x"].Equal(resource.MustParse(amount))).To(gomega.BeTrue())
}
