//go:build e2e

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"
)

func TestE2EKubectlFindsThePlugin(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := build(t)
	g.Expect(os.Symlink("kubectl-overlay", filepath.Join(dir, "kubectl_complete-overlay"))).To(gomega.Succeed())
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("KUBECONFIG", os.DevNull)
	t.Chdir("../..")
	kubectl := func(args ...string) string {
		out, err := exec.Command("kubectl", args...).Output()
		g.Expect(err).NotTo(gomega.HaveOccurred())
		return string(out)
	}
	g.Expect(kubectl("overlay", "preview", "-f", "examples/overlays", "--catalog", "examples/catalog.yaml")).To(
		gomega.MatchRegexp(`savings-plan +Ready`))
	g.Expect(kubectl("overlay", "explain", "--help")).To(gomega.ContainSubstring("Examples:\n  # Explain m5.large"))
	g.Expect(kubectl("__complete", "overlay", "pre")).To(gomega.HavePrefix("preview\t"))
	g.Expect(kubectl("__complete", "overlay", "explain", "--catalog", "examples/catalog.yaml", "r")).To(
		gomega.HavePrefix("r5.large\n"))
}
