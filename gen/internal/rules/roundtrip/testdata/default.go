package v1

type DefaultSpec struct {
	// +kubebuilder:default=true
	Enabled bool `json:"enabled,omitempty"` // want error round-trip spec.enabled false
}
