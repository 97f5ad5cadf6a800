package v1

type DefaultSpec struct {
	// +kubebuilder:validation:Enum=Fast;Slow
	// want error install spec.speed
	// +kubebuilder:default=Medium
	Speed *string `json:"speed,omitempty"`
}
