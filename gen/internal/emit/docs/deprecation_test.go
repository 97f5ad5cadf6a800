package docs_test

import (
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/docs"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func TestADeprecationComesFirst(t *testing.T) {
	g := gomega.NewWithT(t)
	cfg, _, api := fixture.API(t, fixture.Module(t, fixture.Widget(`
	// Host is a name.
	//
	// Deprecated: use url,
	// which has a port.
	// +optional
	Host string ´json:"host,omitempty"´
	// Port is a number.
	// ---
	// Deprecated: use url.
	Port string ´json:"port,omitempty"´`, "")))

	files, err := docs.Emitter.Run(t.Context(), &emit.Pass{API: api, Config: cfg})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(string(files["docs/api/example.com_v1_widget.md"])).To(gomega.And(
		gomega.ContainSubstring("`\n\n**Deprecated:** use url, which has a port.\n\nHost is a name.\n\n- Type"),
		gomega.ContainSubstring("`\n\n**Deprecated:** use url.\n\nPort is a number.\n\n- Type")))
}
