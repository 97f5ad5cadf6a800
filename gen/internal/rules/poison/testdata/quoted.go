package v1

// Go reads these from strings alone.
type QuotedSpec struct {
	Serial *int64 `json:"serial,string,omitempty"` // want error poison spec.serial -1

	// +kubebuilder:validation:Minimum=1
	Slot *uint8 `json:"slot,string,omitempty"` // want error poison spec.slot 256

	// +kubebuilder:validation:Minimum=-20
	// +kubebuilder:validation:Maximum=150
	// +kubebuilder:default=7
	Offset *int32 `json:"offset,string,omitempty"` // want error poison spec.offset 7

	// +kubebuilder:validation:Enum=1;2
	Lane *int32 `json:"lane,string,omitempty"` // want error poison spec.lane 1

	Active *bool `json:"active,string,omitempty"` // want error poison spec.active true
}
