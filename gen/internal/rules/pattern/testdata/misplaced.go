package v1

type MisplacedSpec struct {
	// want warning pattern spec.colours
	// +kubebuilder:validation:Enum=red;green
	Colours []string `json:"colours,omitzero"`
}
