package v1

// Go reads these from strings alone.
type QuotedSpec struct {
	Serial *int64 `json:"serial,string,omitempty"` // want error poison spec.serial -1

	// +kubebuilder:validation:Minimum=1
	Slot *uint8 `json:"slot,string,omitempty"` // want error poison spec.slot 256

	Active *bool `json:"active,string,omitempty"` // want error poison spec.active true
}
