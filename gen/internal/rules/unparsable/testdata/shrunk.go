package v1

// The first value that fails is long, and is cut down.
type ShrunkSpec struct {
	// +kubebuilder:validation:Format=ipv4
	// +kubebuilder:validation:XValidation:rule="self == self"
	// +crdsmith:parser=net/netip.ParseAddr
	// remains waived error unparsable spec.address 00.0.0.0
	Address string `json:"address,omitempty"` // want error unparsable spec.address 00.0.0.0
}
