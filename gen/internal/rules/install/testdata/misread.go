package v1

type MisreadSpec struct {
	// want error install
	// +kubebuilder:default=0644
	Mode *int64 `json:"mode,omitempty"`

	// want error install spec.share
	// +kubebuilder:validation:Minimum=0.5
	Share *float64 `json:"share,omitempty"`

	// want error install spec.load
	// +kubebuilder:validation:Maximum=2.5
	// +kubebuilder:validation:ExclusiveMaximum=true
	Load *float64 `json:"load,omitempty"`

	// These zeros are text, or change nothing.
	// +kubebuilder:default="0644"
	// +kubebuilder:validation:MaxLength=07
	Mask *string `json:"mask,omitempty"`
}
