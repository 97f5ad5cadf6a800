package clients

import (
	"encoding/json"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/kube-openapi/pkg/util"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// mergeSchema is the part of an OpenAPI v2 schema that server-side apply reads.
// The Extract functions and the fake's field tracking are built from it.
type mergeSchema struct {
	Ref        string                  `json:"$ref,omitempty"`
	Type       string                  `json:"type,omitempty"`
	Default    *apiextv1.JSON          `json:"default,omitempty"`
	Properties map[string]*mergeSchema `json:"properties,omitempty"`
	Values     *mergeSchema            `json:"additionalProperties,omitempty"`
	Items      *mergeSchema            `json:"items,omitempty"`
	ListType   *string                 `json:"x-kubernetes-list-type,omitempty"`
	ListKeys   []string                `json:"x-kubernetes-list-map-keys,omitempty"`
	MapType    *string                 `json:"x-kubernetes-map-type,omitempty"`
	Open       bool                    `json:"x-kubernetes-preserve-unknown-fields,omitempty"`
}

const objectMetaName = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"

// objectMeta names the two lists that merge by item. Every other field merges
// as an undeclared one does: maps by key, the rest as a whole.
var objectMeta = &mergeSchema{Type: "object", Open: true, Properties: map[string]*mergeSchema{
	"finalizers": {Type: "array", ListType: new("set"), Items: &mergeSchema{Type: "string"}},
	"ownerReferences": {Type: "array", ListType: new("map"), ListKeys: []string{"uid"}, Items: &mergeSchema{
		Type: "object", Open: true, MapType: new("atomic"),
		Properties: map[string]*mergeSchema{"uid": {Type: "string"}},
	}},
}}

// openAPI describes every kind for applyconfiguration-gen. It is made from the
// CRDs, so the client's idea of a field's owner is the apiserver's.
func (b *bridge) openAPI() ([]byte, error) {
	definitions := map[string]*mergeSchema{objectMetaName: objectMeta}
	for _, p := range b.packages {
		// Of a type with no CRD, only the metadata is known.
		for _, name := range p.tagged {
			open := &apiextv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
			definitions[util.ToRESTFriendlyName(p.source.PkgPath+"."+name)] = toMergeSchema(open, true)
		}
		for _, kind := range p.kinds {
			root := kind.Root.Rewrite(loosen)
			definitions[util.ToRESTFriendlyName(p.source.PkgPath+"."+kind.Name)] = toMergeSchema(root, true)
		}
	}
	b.shareStructs(definitions)
	return json.Marshal(struct {
		Swagger     string                  `json:"swagger"`
		Info        map[string]string       `json:"info"`
		Paths       struct{}                `json:"paths"`
		Definitions map[string]*mergeSchema `json:"definitions"`
	}{Swagger: "2.0", Info: map[string]string{"title": "crdsmith", "version": "1"}, Definitions: definitions})
}

// loosen lets the fake's tracker store a value that it does not see as the string that it is, such as a netip.Addr.
func loosen(n *model.Node, s *apiextv1.JSONSchemaProps) {
	if n.IsLeaf() && defeatsConverter(n) {
		s.Type = ""
	}
}

// toMergeSchema returns the empty schema, which takes any value, for whatever
// OpenAPI v2 cannot say.
func toMergeSchema(in *apiextv1.JSONSchemaProps, isResource bool) *mergeSchema {
	switch in.Type {
	case "string", "integer", "number", "boolean":
		return &mergeSchema{Type: in.Type}
	case "array":
		if in.Items != nil && in.Items.Schema != nil {
			return toMergeList(in)
		}
	case "object":
		return toMergeObject(in, isResource || in.XEmbeddedResource)
	}
	return &mergeSchema{}
}

func toMergeList(in *apiextv1.JSONSchemaProps) *mergeSchema {
	out := &mergeSchema{Type: "array", ListType: in.XListType, ListKeys: in.XListMapKeys}
	out.Items = toMergeSchema(in.Items.Schema, false)
	// An item that leaves out a key is known by the key's default.
	for name, field := range out.Items.Properties {
		if slices.Contains(in.XListMapKeys, name) {
			field.Default = in.Items.Schema.Properties[name].Default
		}
	}
	return out
}

func toMergeObject(in *apiextv1.JSONSchemaProps, isResource bool) *mergeSchema {
	out := &mergeSchema{
		Type:       "object",
		MapType:    in.XMapType,
		Open:       in.XPreserveUnknownFields != nil && *in.XPreserveUnknownFields,
		Properties: map[string]*mergeSchema{},
	}
	for name, field := range in.Properties {
		out.Properties[name] = toMergeSchema(&field, false)
	}
	if in.AdditionalProperties != nil && in.AdditionalProperties.Schema != nil {
		out.Values = toMergeSchema(in.AdditionalProperties.Schema, false)
	}
	if isResource {
		out.Properties["apiVersion"] = &mergeSchema{Type: "string"}
		out.Properties["kind"] = &mergeSchema{Type: "string"}
		out.Properties["metadata"] = &mergeSchema{Ref: "#/definitions/" + objectMetaName}
	}
	return out
}
