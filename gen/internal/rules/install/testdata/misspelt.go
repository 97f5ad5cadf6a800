package v1

type MisspeltSpec struct {
	// want error install
	// +kubebuilder:validation:MaxLenght=8
	Name *string `json:"name,omitempty"`
}
