package inprocess

import (
	"net/http"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"

	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
)

// Conversion is a conversion webhook that runs in process. The one that a CRD names is never called.
type Conversion struct {
	Handler http.Handler
	// Kinds are those that Handler converts, whatever their CRDs say.
	Kinds map[schema.GroupKind]bool
}

// configure replaces the conversion of a CRD by one that works here.
func (c Conversion) configure(crd *apiextv1.CustomResourceDefinition) {
	switch {
	case c.Kinds[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}]:
		crd.Spec.Conversion = &apiextv1.CustomResourceConversion{
			Strategy: apiextv1.WebhookConverter,
			Webhook: &apiextv1.WebhookConversion{
				ClientConfig:             &apiextv1.WebhookClientConfig{URL: new("https://" + host)},
				ConversionReviewVersions: []string{"v1"},
			},
		}
	case admit.NeedsWebhook(crd):
		// Without its webhook, only the stored version can be right.
		crd.Spec.Conversion = &apiextv1.CustomResourceConversion{Strategy: apiextv1.NoneConverter}
		for i, version := range crd.Spec.Versions {
			crd.Spec.Versions[i].Served = version.Storage
		}
	}
}

// resolver makes the server's client of webhooks call the handler.
func (c Conversion) resolver(webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver {
	return &webhook.AuthenticationInfoResolverDelegator{
		ClientConfigForFunc: func(string) (*rest.Config, error) {
			return &rest.Config{Transport: transport{c.Handler}}, nil
		},
	}
}
