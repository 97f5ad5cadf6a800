package v1

// The rule admits one value too many.
type NearMissSpec struct {
	// +kubebuilder:validation:XValidation:rule="self >= 0 && self <= 256"
	Level *uint8 `json:"level,omitempty"` // want error poison spec.level 256
}
