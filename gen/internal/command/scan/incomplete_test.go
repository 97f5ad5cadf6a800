package scan_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

func TestAFailedListQuotesNoPassword(t *testing.T) {
	g := gomega.NewWithT(t)
	// Like a webhook whose decoder fails, this one quotes what it was given.
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review apiextv1.ConversionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &apiextv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{
			Status: metav1.StatusFailure, Message: "cannot convert " + string(review.Request.Objects[0].Raw),
		}}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(webhook.Close)
	withWebhook := func(version string) string {
		return crdOf("Vault", fmt.Sprintf(`versions: [%s, %s], conversion: {strategy: Webhook,
  webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s}}}`,
			version, another(version, "v2"), webhook.URL, authority(webhook)))
	}
	install(t, withWebhook(looseVersion))
	put(t, "Vault", "main", "spec: {word: sesame}")

	reasonUnder := func(word string) string {
		version := strings.Replace(smallVersion, "size: {type: integer, maximum: 10}", "word: "+word, 1)
		code, report := scanBy(t, []string{withWebhook(version)})
		g.Expect(code).To(gomega.Equal(2))
		g.Expect(report.Unchecked).To(gomega.HaveLen(1))
		return report.Unchecked[0].Reason
	}
	g.Expect(reasonUnder("{type: string}")).To(gomega.ContainSubstring("sesame"))
	g.Expect(reasonUnder("{type: string, format: password}")).To(gomega.And(
		gomega.ContainSubstring("the conversion webhook failed"), gomega.Not(gomega.ContainSubstring("sesame"))))
}

func TestAUserWhoMayOnlyListSeesNoFormerPassword(t *testing.T) {
	g := gomega.NewWithT(t)
	safe := func(fields string) string {
		version := strings.Replace(smallVersion, "size: {type: integer, maximum: 10}", fields, 1)
		return crdOf("Safe", "versions: ["+version+"]")
	}
	install(t, safe("word: {type: string, format: password}, hint: {type: string}"))
	put(t, "Safe", "main", "spec: {word: sesame, hint: seed}")
	const rbac = "{apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: lister}, "
	cluster.Put(t, rbac+"kind: ClusterRole, rules: [{apiGroups: [example.com], resources: [safes], verbs: [list]}]}")
	cluster.Put(t, rbac+"kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: lister}, "+
		"subjects: [{kind: User, name: lister}]}")

	dir := t.TempDir()
	fixture.Write(t, dir, "crd.yaml", safe("word: {type: string, format: uuid}, hint: {type: string, format: uuid}"))
	// The server takes a moment to publish the schema, and to heed the role.
	g.Eventually(func() string {
		_, out, stderr := run(t, "--no-decode", "--crds", dir, "--as", "lister")
		return out + stderr
	}, "30s", "200ms").Should(gomega.And(
		gomega.ContainSubstring("spec.word: the new CRD refuses it"), gomega.ContainSubstring(`"seed"`),
		gomega.Not(gomega.ContainSubstring("sesame"))))
}

func TestAFailureToReadTheCRDIsNoCleanScan(t *testing.T) {
	g := gomega.NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "customresourcedefinitions") {
			http.Error(w, "etcd is busy", http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"apiVersion": "example.com/v1", "kind": "TapList", "items": []}`)
	}))
	t.Cleanup(server.Close)
	dir := t.TempDir()
	fixture.Write(t, dir, "crd.yaml", crdOf("Tap", "versions: ["+smallVersion+"]"))
	code, _, stderr := run(t, "--no-decode", "--crds", dir, "--server", server.URL)
	g.Expect(stderr).To(gomega.MatchRegexp("reading the CRD taps.example.com: .*etcd is busy"))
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
