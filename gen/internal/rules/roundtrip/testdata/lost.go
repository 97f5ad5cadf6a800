package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type LostSpec struct {
	// +kubebuilder:pruning:PreserveUnknownFields
	// want error round-trip spec.kept {"unknownField":"a"}
	// remains waived error round-trip spec.kept {"unknownField":"a"}
	Kept *Note `json:"kept,omitempty"`

	// want error round-trip spec.metadata {"labels":{"app":"a"}}
	// remains waived error round-trip spec.metadata {"labels":{"app":"a"}}
	Metadata metav1.ObjectMeta `json:"metadata,omitempty"`

	Pair [2]string `json:"pair,omitzero"` // want error round-trip spec.pair ["a","a","a"]
}

type Note struct {
	Text string `json:"text,omitempty"`
}
