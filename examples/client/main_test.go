package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/crdtest"
)

func TestRun(t *testing.T) {
	g := gomega.NewWithT(t)
	server, err := crdtest.Start("../../crds")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { _ = server.Stop() })
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	g.Expect(os.WriteFile(kubeconfig, server.Env.KubeConfig, 0o600)).To(gomega.Succeed())
	t.Setenv("KUBECONFIG", kubeconfig)

	var out strings.Builder
	g.Expect(run(t.Context(), &out)).To(gomega.Succeed())
	g.Expect(out.String()).To(gomega.Equal("prefer-spot: -10% turns a price of 1.00 into 0.90\n"))
}
