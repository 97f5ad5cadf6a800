package crdtest

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Webhook is a conversion webhook that runs in the test binary.
type Webhook struct {
	Handler http.Handler
	// CRDs name those that it converts, such as backups.storage.example.com.
	CRDs []string
}

// UseWebhook has the server of Shared convert through a webhook. Call it before the first Shared, as from an init.
// A generated suite does that for the generated conversions.
func UseWebhook(webhook Webhook) { shared.webhooks = append(shared.webhooks, webhook) }

// hosted is the webhooks of one server.
type hosted struct {
	servers []*httptest.Server
	// crds point at them, and others are the rest.
	crds, others []*apiextv1.CustomResourceDefinition
}

// host reads the CRDs, and serves each webhook on a port of the loopback interface.
func host(webhooks []Webhook, crdPaths []string) (*hosted, error) {
	files := envtest.CRDInstallOptions{Paths: crdPaths, ErrorIfPathMissing: true}
	if err := envtest.ReadCRDFiles(&files); err != nil {
		return nil, fmt.Errorf("reading the CRDs: %w", err)
	}
	h := &hosted{others: files.CRDs}
	for _, webhook := range webhooks {
		server := httptest.NewTLSServer(webhook.Handler)
		h.servers = append(h.servers, server)
		ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		for _, name := range webhook.CRDs {
			isNamed := func(crd *apiextv1.CustomResourceDefinition) bool { return crd.Name == name }
			i := slices.IndexFunc(h.others, isNamed)
			if i < 0 {
				h.stop()
				return nil, fmt.Errorf("%v hold no CRD %s for the webhook to convert", crdPaths, name)
			}
			crd := h.others[i]
			crd.Spec.Conversion = &apiextv1.CustomResourceConversion{
				Strategy: apiextv1.WebhookConverter,
				Webhook: &apiextv1.WebhookConversion{
					ClientConfig:             &apiextv1.WebhookClientConfig{URL: &server.URL, CABundle: ca},
					ConversionReviewVersions: []string{"v1"},
				},
			}
			h.crds, h.others = append(h.crds, crd), slices.Delete(h.others, i, i+1)
		}
	}
	return h, nil
}

func (h *hosted) stop() {
	for _, server := range h.servers {
		server.Close()
	}
}
