package adopt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"golang.org/x/tools/txtar"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// Each archive is a project with kinds in api/a/v1 and api/b/v1. Its file want.yaml is what init should come to,
// and each line of its file warnings matches one warning.
func TestInitCarriesSettingsOver(t *testing.T) {
	archives, err := filepath.Glob("testdata/*.txtar")
	gomega.NewWithT(t).Expect(archives, err).NotTo(gomega.BeEmpty())
	for _, name := range archives {
		t.Run(filepath.Base(name), func(t *testing.T) {
			g := gomega.NewWithT(t)
			archive, err := txtar.ParseFile(name)
			g.Expect(err).To(gomega.Succeed())
			archive.Comment = nil
			dir := tree(t, string(txtar.Format(archive))+
				"-- api/a/v1/t.go --\n"+group+kind+"-- api/b/v1/t.go --\n"+group+kind)
			before, _ := filepath.Glob(filepath.Join(dir, "*"))

			proposal := initialise(t, dir)
			want, err := config.Load(filepath.Join(dir, "want.yaml"))
			g.Expect(err).To(gomega.Succeed())
			want.Output.TestsModule, want.Output.Kustomization, want.Output.Embed = true, false, false
			g.Expect(config.Find(dir)).To(gomega.BeComparableTo(want))
			g.Expect(filepath.Glob(filepath.Join(dir, "*"))).To(gomega.HaveLen(len(before) + 1))

			lines, _ := os.ReadFile(filepath.Join(dir, "warnings"))
			var got []string
			for _, warning := range proposal.Warnings {
				got = append(got, filepath.ToSlash(warning.String()))
			}
			wanted := []gomega.OmegaMatcher{}
			for line := range strings.Lines(string(lines)) {
				wanted = append(wanted, gomega.MatchRegexp(strings.TrimSpace(line)))
			}
			g.Expect(got).To(gomega.ConsistOf(wanted))
		})
	}
}
