//go:build e2e

package main

import (
	"testing"

	"github.com/onsi/gomega"
)

// TestE2ECorpus takes the two quickest APIs through every step. One of them has pod templates.
func TestE2ECorpus(t *testing.T) {
	g := gomega.NewWithT(t)
	b := &bench{checkout: "../..", work: t.TempDir(), runs: 1, progress: t.Output()}
	results, err := b.run(t.Context(), []string{"flux-source", "jobset"})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	t.Log(tables(results, false))
	for _, r := range results {
		g.Expect(r.mutants).To(gomega.BeNumerically(">", 50), r.name)
		g.Expect(r.survivors).To(gomega.BeNumerically("<", r.mutants/20), r.name)
	}
}
