package v1

type AnchorsSpec struct {
	// want warning pattern spec.switch ona
	// +kubebuilder:validation:Pattern=`^on|off$`
	Switch *string `json:"switch,omitempty"`

	// Here each anchor is meant for its branch.
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:XValidation:rule="!self.matches('^-|-$')"
	Trimmed *string `json:"trimmed,omitempty"`
}
