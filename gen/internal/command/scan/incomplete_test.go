package scan_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const smallVersion = `{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object,
  properties: {spec: {type: object, properties: {size: {type: integer, maximum: 10}}}}}}}`

// another turns the storage version v1 into a version with that name.
func another(version, name string) string {
	return strings.NewReplacer("name: v1", "name: "+name, "storage: true", "storage: false").Replace(version)
}

func authority(server *httptest.Server) string {
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return base64.StdEncoding.EncodeToString(certificate)
}

func TestWhatCannotBeListedIsNamedAndTheRestReported(t *testing.T) {
	g := gomega.NewWithT(t)
	webhook := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(webhook.Close)
	conversion := fmt.Sprintf(`conversion: {strategy: Webhook,
  webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s}}}`, webhook.URL, authority(webhook))
	install(t, crdOf("Hose", "versions: ["+looseVersion+", "+another(looseVersion, "v2")+"], "+conversion))
	install(t, crdOf("Drain", "versions: ["+strings.Replace(looseVersion, "served: true", "served: false", 1)+"]"))
	put(t, "Hose", "big", "spec: {size: 99}")

	// As a generated CRD does, the new one leaves its webhook to a patch.
	versions := []string{another(smallVersion, "v2"), smallVersion, another(smallVersion, "v3")}
	code, report := scanBy(t, []string{
		crdOf("Drain", "versions: ["+smallVersion+"]"), crdOf("Hose", "versions: ["+strings.Join(versions, ", ")+"]"),
	})
	g.Expect(summary(report)).To(gomega.ConsistOf("v1 big refused spec.size"))
	g.Expect(report.Unchecked).To(gomega.ConsistOf(
		gomega.HaveField("String()", gomega.MatchRegexp("^Drain v1: .*serves no version")),
		gomega.HaveField("String()", gomega.MatchRegexp("^Hose v2: .*conversion webhook")),
		gomega.HaveField("String()", gomega.MatchRegexp("^Hose v3: .*only the webhook can convert")),
	))
	g.Expect(code).To(gomega.Equal(2))
}

func TestAnOIDCUserWhoMayListOnlyOneKind(t *testing.T) {
	g := gomega.NewWithT(t)
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 9999999999}`)) + ".x"
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token || r.URL.Path != "/apis/example.com/v1/taps" {
			http.Error(w, "not for you", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"apiVersion": "example.com/v1", "kind": "TapList", "items": [
			{"apiVersion": "example.com/v1", "kind": "Tap", "metadata": {"name": "big"}, "spec": {"size": 11}}]}`)
	}))
	t.Cleanup(server.Close)
	dir := t.TempDir()
	t.Chdir(dir)
	fixture.Write(t, dir, "config", fmt.Sprintf(`
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: %[1]q, certificate-authority-data: %[2]s}}]
users: [{name: u, user: {auth-provider: {name: oidc, config: {client-id: x, idp-issuer-url: %[1]q, id-token: %[3]s}}}}]
`, server.URL, authority(server), token))
	for _, kind := range []string{"Sink", "Tap"} {
		fixture.Write(t, dir, filepath.Join("crds", kind+".yaml"), crdOf(kind, "versions: ["+smallVersion+"]"))
	}

	code, out, stderr := run(t, "--no-decode", "--crds", "crds", "--kubeconfig", "config", "-A",
		"--as", "me", "--as-group", "a", "--as-group", "b", "--tls-server-name", "example.com")
	g.Expect(strings.Split(out, "\n")).To(gomega.HaveExactElements(
		"Tap v1 big",
		gomega.HavePrefix("    spec.size: the new CRD refuses it"),
		"    kubectl edit taps.v1.example.com big --kubeconfig=config --as=me --as-group=a --as-group=b "+
			"--tls-server-name=example.com",
		"",
		gomega.HavePrefix("Tap v1: 1 object"),
		gomega.HavePrefix("unchecked: Sink v1: listing sinks.v1.example.com: not for you"),
		"incomplete: 1 version unchecked; of the rest, 1 of 1 object to repair",
		"",
	), stderr)
	g.Expect(code).To(gomega.Equal(2))
}
