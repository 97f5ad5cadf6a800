// Package hack holds the tests of the scripts beside it.
package hack

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// fakeGo stands in for the go command, since a real release build compiles all of Kubernetes for each platform.
const fakeGo = `#!/bin/sh
if [ "$1" = list ]; then echo example.com/team/crdsmith; exit; fi
while [ "$1" != -o ]; do shift; done
if [ "$GOOS" = windows ]; then suffix=.exe; fi
echo "$GOOS $GOARCH" >"$2/kubectl-overlay$suffix"
`

type krewManifest struct {
	Spec struct {
		Version   string
		Platforms []struct {
			Selector         struct{ MatchLabels map[string]string }
			URI, SHA256, Bin string
			Files            []struct{ From string }
		}
	}
}

func TestDistWritesAKrewManifest(t *testing.T) {
	for version, semantic := range map[string]string{"v1.2.3": "v1.2.3", "0123abc-dirty": "v0.0.0-g0123abc-dirty"} {
		g := gomega.NewWithT(t)
		bin, dist := t.TempDir(), t.TempDir()
		g.Expect(os.WriteFile(filepath.Join(bin, "go"), []byte(fakeGo), 0o700)).To(gomega.Succeed())
		cmd := exec.Command("./dist.sh")
		cmd.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "DIST="+dist, "VERSION="+version,
			"PLATFORMS=linux/386 windows/arm64", "DOWNLOAD_URL=")
		out, err := cmd.CombinedOutput()
		g.Expect(err).NotTo(gomega.HaveOccurred(), string(out))

		data, err := os.ReadFile(filepath.Join(dist, "overlay.yaml"))
		g.Expect(err).NotTo(gomega.HaveOccurred())
		var manifest krewManifest
		g.Expect(yaml.Unmarshal(data, &manifest)).To(gomega.Succeed())
		g.Expect(manifest.Spec.Version).To(gomega.Equal(semantic))
		g.Expect(manifest.Spec.Platforms).To(gomega.HaveLen(2))
		for _, p := range manifest.Spec.Platforms {
			name, found := strings.CutPrefix(p.URI, "https://example.com/team/crdsmith/releases/download/"+version+"/")
			g.Expect(found).To(gomega.BeTrue(), p.URI)
			archive := filepath.Join(dist, name)
			content, err := os.ReadFile(archive)
			g.Expect(err).NotTo(gomega.HaveOccurred())
			g.Expect(p.SHA256).To(gomega.Equal(fmt.Sprintf("%x", sha256.Sum256(content))))
			for _, file := range p.Files {
				g.Expect(exec.Command("tar", "-tzf", archive, file.From).Run()).To(gomega.Succeed(), file.From)
			}
			builtFor := p.Selector.MatchLabels["os"] + " " + p.Selector.MatchLabels["arch"] + "\n"
			g.Expect(exec.Command("tar", "-xOzf", archive, p.Bin).Output()).To(gomega.BeEquivalentTo(builtFor))
		}
	}
}
