package validation_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/client-go/discovery"

	"github.com/crdsmith/crdsmith/crdtest"
	_ "github.com/crdsmith/crdsmith/gen" // so that go test runs this again when the command changes
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// answered is a case of the suite, with the real server's reply.
type answered struct {
	name  string
	write request.Write
	reply request.Reply
}

// expectValidateToAgree runs crdsmith validate on the manifests of some cases, as the release of the real server.
func expectValidateToAgree(t *testing.T, all []answered) {
	g := gomega.NewWithT(t)
	version, err := discovery.NewDiscoveryClientForConfigOrDie(crdtest.Shared(t).Config).ServerVersion()
	g.Expect(err).To(gomega.Succeed())
	for _, subresource := range []string{"", "status"} {
		var (
			sent          []answered
			objects, olds bytes.Buffer
		)
		for i, c := range all {
			if c.write.Status != (subresource == "status") {
				continue
			}
			sent = append(sent, c)
			object := c.write.Object
			if c.write.Old != nil {
				// The name is what pairs an object with its old one.
				object = renamed(object, i)
				appendDocument(g, &olds, renamed(c.write.Old, i))
			}
			appendDocument(g, &objects, object)
		}
		if len(sent) == 0 {
			continue
		}
		oldFile := filepath.Join(t.TempDir(), "old.yaml")
		g.Expect(os.WriteFile(oldFile, olds.Bytes(), 0o600)).To(gomega.Succeed())
		command := exec.CommandContext(t.Context(), "go", "run", "../cmd/crdsmith", "validate", "-f", "-", "-o", "json",
			"--crds", "../crds", "--old", oldFile, "--subresource", subresource,
			"--kubernetes-version", version.GitVersion)
		command.Stdin = &objects
		var stderr bytes.Buffer
		command.Stderr = &stderr
		out, _ := command.Output() // the exit code is 1, for the refused cases
		var result struct {
			Objects []struct {
				Admitted bool
				Errors   []struct{ Path string }
			}
		}
		g.Expect(json.Unmarshal(out, &result)).To(gomega.Succeed(), stderr.String())
		g.Expect(len(result.Objects)).To(gomega.Equal(len(sent)))
		for i, got := range result.Objects {
			g.Expect(got.Admitted).To(gomega.Equal(sent[i].reply.Admitted()), sent[i].name)
			var fields []string
			for _, e := range got.Errors {
				fields = append(fields, refusal.BelowStatus(e.Path))
			}
			g.Expect(fields).To(gomega.ContainElements(refusedFields(sent[i].reply)), sent[i].name)
		}
	}
}

func renamed(object request.Object, number int) request.Object {
	name := location.Location{}.Field("metadata").Field("name")
	return name.Set(object, fmt.Sprint("case-", number)).(request.Object)
}

func appendDocument(g *gomega.WithT, to *bytes.Buffer, object request.Object) {
	to.WriteString("---\n")
	g.Expect(json.NewEncoder(to).Encode(object)).To(gomega.Succeed())
}
