package scan

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// published returns the schema that the cluster's OpenAPI document has for a version of a kind, or nil. Every user
// may read that, so one who may not get the CRD still learns which fields are passwords.
func (c cluster) published(ctx context.Context, kind *model.Kind, version string) (*model.Node, error) {
	data, err := c.discovery.Get().AbsPath("/openapi/v3/apis", kind.Group, version).Do(ctx).Raw()
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil, nil
	}
	var document struct {
		Components struct {
			Schemas map[string]json.RawMessage `json:"schemas"`
		} `json:"components"`
	}
	if err == nil {
		err = json.Unmarshal(data, &document)
	}
	raw, found := document.Components.Schemas[schemaName(kind, version)]
	var schema apiextv1.JSONSchemaProps
	if err == nil && found {
		err = json.Unmarshal(raw, &schema)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the OpenAPI document of %s/%s: %w", kind.Group, version, err)
	}
	if !found {
		return nil, nil
	}
	crd := *kind.CRD
	crd.Spec.Versions = []apiextv1.CustomResourceDefinitionVersion{
		{Name: version, Schema: &apiextv1.CustomResourceValidation{OpenAPIV3Schema: &schema}},
	}
	return model.FromCRDs(&crd).Kinds[0].Root, nil
}

// schemaName returns the key of a kind in an OpenAPI document, such as com.example.v1.Widget.
func schemaName(kind *model.Kind, version string) string {
	labels := strings.Split(kind.Group, ".")
	slices.Reverse(labels)
	return strings.Join(append(labels, version, kind.Name), ".")
}
