//go:build e2e

package generate_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/testing/stockgen"
)

func TestE2EEqualsControllerGenOnPublicAPIs(t *testing.T) {
	tools := controllerGen(t)
	for module, packages := range map[string][]string{
		"github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring@v0.95.2": {"./v1"},

		"sigs.k8s.io/gateway-api@v1.6.3": {"./apis/v1", "./apis/v1beta1"},
	} {
		t.Run(module, func(t *testing.T) {
			g, dir := gomega.NewWithT(t), t.TempDir()
			var download struct{ Dir string }
			described := fixture.Go(t, dir, "mod", "download", "-json", module)
			g.Expect(json.Unmarshal([]byte(described), &download)).To(gomega.Succeed())
			// A copy, because both generators write beside the types.
			g.Expect(os.CopyFS(dir, os.DirFS(download.Dir))).To(gomega.Succeed())
			// With this module's requirements, as `go get -tool` would raise them.
			path, _, _ := strings.Cut(module, "@")
			for _, name := range []string{"go.mod", "go.sum"} {
				fixture.Write(t, dir, name, fixture.Read(t, fixture.Root(), name))
			}
			t.Setenv("GOWORK", "off")
			fixture.Go(t, dir, "mod", "edit", "-module="+path)

			project := stockgen.Project{Dir: dir, Packages: packages}
			takeOver(t, tools, project, func(cfg *config.Config) {
				cfg.Output.Clients = config.Clientsets{config.NewClientset("crdsmith")}
			})
			fixture.Go(t, dir, "build", "./crdsmith/...")
		})
	}
}
