package editorschema

import (
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
)

// addObjectFields describes the fields that a CRD leaves to the server, in a whole or an embedded object.
func addObjectFields(s *schema) {
	for _, name := range []string{"apiVersion", "kind"} {
		if s.Properties[name] == nil {
			s.Properties[name] = &schema{Type: []string{"string"}}
		}
		if s.Properties[name].Default == nil {
			require(s, name)
		}
	}
	metadata := objectMeta()
	if declared := s.Properties["metadata"]; declared != nil {
		// A CRD may narrow the name, but the server keeps the other fields whatever it says.
		declared.Others = nil
		metadata.AllOf = []*schema{declared}
	}
	s.Properties["metadata"] = metadata
}

func objectMeta() *schema {
	of := func(jsonType string) *schema { return &schema{Type: []string{jsonType, "null"}} }
	texts := of("object")
	texts.Others = &others{of("string")}
	s := of("object")
	s.Others = &others{}
	s.Properties = map[string]*schema{
		"name": of("string"), "generateName": of("string"), "namespace": of("string"),
		"labels": texts, "annotations": texts, "finalizers": of("array"), "ownerReferences": of("array"),
		"uid": of("string"), "resourceVersion": of("string"), "generation": of("integer"), "selfLink": of("string"),
		"creationTimestamp": of("string"), "deletionTimestamp": of("string"),
		"deletionGracePeriodSeconds": of("integer"), "managedFields": of("array"),
	}
	return s
}

// named admits the metadata of an object that the server can name.
func named() *schema {
	name := keywords(celexpr.ObjectName())
	name.Type = nil
	name.ErrorMessage = "must be lower-case letters, digits, - and ., with a letter or a digit at each end"
	withoutGenerateName := &schema{Not: &schema{Required: []string{"generateName"}}}
	withName := &schema{Required: []string{"name"}, Properties: map[string]*schema{"name": name}}
	return &schema{If: withoutGenerateName, Then: withName}
}
