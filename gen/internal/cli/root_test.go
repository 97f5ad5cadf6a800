package cli

import (
	"bytes"
	"context"
	"os"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func TestCancelledCommandsPrintAndWriteNothing(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, fixture.Widget(`Size int64 ´json:"size"´`, ""))
	t.Chdir(dir)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	expectStopped := func(args ...string) {
		t.Helper()
		before := fixture.Tree(t, dir)
		var out bytes.Buffer
		g.Expect(Run(cancelled, args, &out, &out)).To(gomega.Equal(ExitStopped))
		g.Expect(out.String()).To(gomega.BeEmpty())
		g.Expect(fixture.Tree(t, dir)).To(gomega.Equal(before))
	}

	// With the check off, nothing before the write looks at the context. Nothing in diff does.
	fixture.Write(t, dir, "crdsmith.yaml", "packages: [./api/...]\ncheck: \"off\"\noutput: {clients: false}\n")
	expectStopped("generate", "--no-cache")
	crds := fixture.Root() + "/examples/operator/config/crd"
	expectStopped("diff", crds, crds)
	g.Expect(os.Remove("crdsmith.yaml")).To(gomega.Succeed())
	expectStopped("init")
}
