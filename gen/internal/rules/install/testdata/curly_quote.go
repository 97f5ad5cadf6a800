package v1

// want error install spec
// +kubebuilder:validation:XValidation:rule="self.host != ” && self.host + ” != self.path",message="needs a host"
type CurlyQuoteSpec struct {
	// +kubebuilder:validation:MaxLength=63
	Host string `json:"host"`
	// +kubebuilder:validation:MaxLength=63
	Path string `json:"path"`
}
