package conversion_test

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	example "github.com/crdsmith/crdsmith/examples/operator/generated/conversion"
)

// What each marker does is tested with the generator, in gen/internal/emit/conversionglue.

func post(body string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	example.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodPost, example.Path, strings.NewReader(body)))
	return reply
}

func review(g gomega.Gomega, version string, objects ...string) *apiextv1.ConversionResponse {
	reply := post(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "ConversionReview", "request": {"uid": "7",
		"desiredAPIVersion": "storage.example.com/` + version + `", "objects": [` + strings.Join(objects, ",") + `]}}`)
	var answer apiextv1.ConversionReview
	g.Expect(json.Unmarshal(reply.Body.Bytes(), &answer)).To(gomega.Succeed())
	g.Expect(answer.Kind).To(gomega.Equal("ConversionReview"))
	g.Expect(answer.Response.UID).To(gomega.BeEquivalentTo("7"))
	return answer.Response
}

func backup(rest string) string {
	return `{"apiVersion": "storage.example.com/v1", "kind": "Backup"` + rest + "}"
}

func TestAnUndecodableObjectDoesNotFailItsBatch(t *testing.T) {
	g := gomega.NewWithT(t)
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))

	poisoned := backup(`, "metadata": {"name": "bad"}, "spec": {"claim": "a", "interval": "1hr"}`)
	response := review(g, "v1alpha1", poisoned, backup(""), backup(`, "spec": {"interval": "2h0m0s"}`))
	g.Expect(response.Result.Status).To(gomega.Equal("Success"))
	g.Expect(response.ConvertedObjects).To(gomega.HaveExactElements(
		gomega.HaveField("Raw", gomega.ContainSubstring(`"spec":{"volume":"a"}`)),
		gomega.HaveField("Raw", gomega.MatchJSON(`{"apiVersion": "storage.example.com/v1alpha1", "kind": "Backup"}`)),
		gomega.HaveField("Raw", gomega.ContainSubstring(`"spec":{"hours":2}`)),
	))
	g.Expect(log.String()).To(gomega.ContainSubstring("name=bad version=v1 field=spec.interval"))
	g.Expect(log.String()).NotTo(gomega.ContainSubstring("1hr"))
}

func TestBadRequests(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(post("{").Code).To(gomega.Equal(http.StatusBadRequest))
	g.Expect(post("{}").Code).To(gomega.Equal(http.StatusBadRequest))
	g.Expect(review(g, "v9", backup("")).Result.Message).To(gomega.ContainSubstring("there is no conversion"))
	g.Expect(review(g, "v1", "[]").Result.Message).To(gomega.ContainSubstring("no JSON object"))
}

func FuzzConvertJSON(f *testing.F) {
	f.Add(`{"claim": "a", "keep": 3, "interval": "90m", "compression": "Zstd", "quota": "1Gi"}`, "")
	f.Add(`{"keep": null, "interval": [], "compression": {}}`, `{"versions": {"v1alpha1": {"values": {"spec": {}}}}}`)
	f.Add(`null`, `{"versions": {"v1alpha1": {"values": {"spec.retention": {"value": 1}}}}, "receipts": true}`)
	f.Fuzz(func(t *testing.T, spec, annotation string) {
		quoted, _ := json.Marshal(annotation)
		object := backup(`, "metadata": {"annotations": {"backup.storage.example.com/kept-fields-1": ` +
			string(quoted) + `}}, "spec": ` + spec)
		if !json.Valid([]byte(spec)) {
			return
		}
		g := gomega.NewWithT(t)
		there, _ := example.ConvertJSON([]byte(object), "storage.example.com/v1alpha1")
		g.Expect(there).To(gomega.ContainSubstring(`"apiVersion":"storage.example.com/v1alpha1"`))
		back, _ := example.ConvertJSON(there, "storage.example.com/v1")
		g.Expect(back).To(gomega.ContainSubstring(`"apiVersion":"storage.example.com/v1"`))
	})
}
