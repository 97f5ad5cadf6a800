package v1

// A pattern finding is an error if a value that it lets in breaks the decoder.
type LooseAnchorsSpec struct {
	// +kubebuilder:validation:Type=string
	// want error pattern spec.after 1hr
	// +kubebuilder:validation:Pattern=`^(([0-9]+(s|m|h))+)|(Never)$`
	After *Nillable `json:"after,omitempty"` // want error poison spec.after 1hr
}
