package v1

type MisspeltSpec struct {
	// want error install
	// +kubebuilder:validation:MaxLenght=8
	Name *string `json:"name,omitempty"`

	// want error install
	// +kubebuilder:validation:MaxLength:8
	Short *string `json:"short,omitempty"`

	// want error install
	// +kubebuilder:validation:Enum:Monday;Tuesday;Wednesday;Thursday;Friday
	Day *string `json:"day,omitempty"`
}
