package v1

type MisreadSpec struct {
	// want error install
	// +kubebuilder:default=0644
	Mode *int64 `json:"mode,omitempty"`

	// These zeros are text, or change nothing.
	// +kubebuilder:default="0644"
	// +kubebuilder:validation:MaxLength=07
	Mask *string `json:"mask,omitempty"`
}
