//go:build e2e

package clients

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/deepcopy"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// The other tests cover the client-go that we link.
func TestLongClientsWorkWithOlderClientGo(t *testing.T) {
	for _, version := range []string{OldestClientGo, "v0.36.0"} {
		t.Run(version, func(t *testing.T) {
			g := gomega.NewWithT(t)
			dir := fixture.Module(t, fixture.Read(t, "testdata", "older.txtar"))
			fixture.Write(t, dir, "go.mod", "module "+fixture.ModulePath+"\ngo 1.26.0\n"+
				"require k8s.io/apimachinery "+version+"\nrequire k8s.io/client-go "+version+"\n")
			fixture.Go(t, dir, "list", "-mod=mod", "-deps", "./api/...")
			pass, err := emit.NewPass(fixture.API(t, dir))
			g.Expect(err).To(gomega.Succeed())
			files, problems, err := emit.Run(t.Context(), pass, Emitter, deepcopy.Emitter)
			g.Expect(err).To(gomega.Succeed())
			g.Expect(problems).To(gomega.BeEmpty())
			for name, content := range files {
				fixture.Write(t, dir, name, string(content))
			}
			g.Expect(fixture.Go(t, dir, "run", "-mod=mod", "./use")).To(gomega.HaveSuffix("cached: front\n"))
			built := fixture.Go(t, dir, "list", "-m", "-f", "{{.Version}}", "k8s.io/client-go")
			g.Expect(strings.TrimSpace(built)).To(gomega.Equal(version))
		})
	}
}
