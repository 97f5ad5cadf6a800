package v1

type EnumSpec struct {
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Enum="1h";Never;Sometimes
	Listed *Nillable `json:"listed,omitempty"` // want error poison spec.listed Sometimes
}
