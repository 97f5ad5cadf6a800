package v1

type SchemalessSpec struct {
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// want error poison spec.loose {"min":"a"}
	// want error round-trip spec.loose {"unknownField":"a"}
	// remains waived error round-trip spec.loose {"unknownField":"a"}
	// remains waived error poison spec.loose {"min":"a"}
	Loose *Limits `json:"loose,omitempty"`
}

type Limits struct {
	Min *int64 `json:"min,omitempty"`
	Max *int64 `json:"max,omitempty"`
}
