package generate_test

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/command/generate"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func TestAPodSpecAddsLittleToCommit(t *testing.T) {
	g := gomega.NewWithT(t)
	archive := fixture.Widget(`Pod corev1.PodSpec ´json:"pod"´`, "")
	archive = strings.Replace(archive, "import (", `import (corev1 "k8s.io/api/core/v1"`, 1)
	cfg, err := config.Find(fixture.Module(t, archive))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	cfg.Check = config.CheckOff
	rendered, err := generate.Render(t.Context(), cfg, nil)
	g.Expect(err).NotTo(gomega.HaveOccurred())

	sizes := map[string]int{}
	for name, content := range rendered.Files {
		folder, _, _ := strings.Cut(name, "/")
		sizes[folder] += len(content)
	}
	for folder, most := range map[string]int{"validation-tests": 30_000, "docs": 15_000, "generated": 150_000} {
		g.Expect(sizes).To(gomega.HaveKeyWithValue(folder, gomega.BeNumerically("<=", most)))
	}
}
