package clients

import (
	"maps"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// TestLongClientsWorkWithOlderClientGo compiles the result. This notices sooner that the generators' text has changed.
func TestOlderClientsNameNothingNewer(t *testing.T) {
	t.Parallel()
	g := gomega.NewWithT(t)
	pass := newPass(t, fixture.Read(t, "testdata", "older.txtar"))
	b := newBridge(&pass, pass.Config.Output.Clients[0])
	newest, err := b.files()
	g.Expect(err).To(gomega.Succeed())

	const sinceV037 = `cache\.(New)?Typed|DiscoveryInterfaces|TypedGateway|TypedTypedRoute|type-safe`
	const sinceV036 = `InformerName|cache\.SyncResult|(Start|Sync)WithContext`
	for version, newer := range map[string]string{"v0.36.2": sinceV037, "v0.35.0": sinceV037 + "|" + sinceV036} {
		files := maps.Clone(newest)
		g.Expect(files).To(gomega.ContainElement(gomega.MatchRegexp(newer)))
		g.Expect(b.fitClientGo(files, version)).To(gomega.Succeed())
		for name, content := range files {
			g.Expect(string(content)).NotTo(gomega.MatchRegexp(newer), "%s for %s", name, version)
		}
	}
}
