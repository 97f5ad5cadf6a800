package v1

type UniqueSpec struct {
	// want error install spec.zones
	// +kubebuilder:validation:UniqueItems=true
	Zones []string `json:"zones,omitzero"`

	// want error install
	// +kubebuilder:validation:UniqueItems:true
	Racks []string `json:"racks,omitzero"`
}
