package v1

// A marker replaces the type or the format that fits the Go type.
type OverriddenSpec struct {
	// +kubebuilder:validation:Format=password
	Blob []byte `json:"blob,omitempty"` // want error poison spec.blob abc

	// +kubebuilder:validation:Type=number
	Mistyped *int64 `json:"mistyped,omitempty"` // want error poison spec.mistyped 0.5
}
