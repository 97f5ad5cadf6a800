package synth_test

import (
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
)

func TestWitness(t *testing.T) {
	const skipped, missed, mixed, clean, none = synth.Skipped, synth.Missed, synth.Mixed, synth.Clean, -1
	for name, c := range map[string]struct {
		outcomes []synth.Outcome
		budget   synth.Budget
		want     int
	}{
		"no witness":             {[]synth.Outcome{skipped, missed}, synth.Budget{}, none},
		"the first clean one":    {[]synth.Outcome{mixed, clean, clean}, synth.Budget{}, 1},
		"else the first mixed":   {[]synth.Outcome{missed, mixed, mixed}, synth.Budget{}, 1},
		"out of tries":           {[]synth.Outcome{missed, missed, clean}, synth.Budget{Tries: 2}, none},
		"skipping is free":       {[]synth.Outcome{skipped, missed, clean}, synth.Budget{Tries: 2}, 2},
		"soon after a mixed one": {[]synth.Outcome{missed, mixed, clean}, synth.Budget{AfterMixed: 1}, 2},
		"long after a mixed one": {[]synth.Outcome{mixed, missed, clean}, synth.Budget{AfterMixed: 1}, 0},
	} {
		tried := none
		got, found := synth.Witness(c.outcomes, c.budget, func(o synth.Outcome) (int, synth.Outcome) {
			tried++
			return tried, o
		})
		if !found {
			got = none
		}
		gomega.NewWithT(t).Expect(got).To(gomega.Equal(c.want), name)
	}
}
