package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type UndescribedSpec struct {
	// A field without a tag goes by its Go name.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +crdsmith:waive:rule=round-trip,reason="that is another fixture's subject"
	// want error poison spec.untagged {"Port":"a"}
	// want waived error round-trip spec.untagged {"unknownField":"a"}
	// remains waived error poison spec.untagged {"Port":"a"}
	// remains waived error round-trip spec.untagged {"unknownField":"a"}
	Untagged *Untagged `json:"untagged,omitempty"`

	// Only a pointer keeps null from the decoder.
	// +nullable
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[1-9]s$`
	// want error poison spec.pause null
	// remains waived error poison spec.pause null
	Pause metav1.Duration `json:"pause,omitzero"`
}

type Untagged struct{ Port int }
