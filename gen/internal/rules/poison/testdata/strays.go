package v1

// The server lets in values of another JSON type than the schema names.
type StraysSpec struct {
	Total *int64 `json:"total,omitempty"` // want error poison spec.total 30.000000000000004

	// The rule is true whatever self is.
	// +kubebuilder:validation:Enum=7
	// +kubebuilder:validation:XValidation:rule="self > 0 || true"
	Unread *int64 `json:"unread,omitempty"` // want error poison spec.unread 7.000000000000001

	Totals []int64 `json:"totals,omitempty"` // want error poison spec.totals[*] 30.000000000000004

	// +kubebuilder:validation:Format=ipv4
	Address string `json:"address,omitempty"` // want error poison spec.address []

	// +kubebuilder:validation:Format=ipv4
	Addresses []string `json:"addresses,omitempty"` // want error poison spec.addresses 1.1.1.1

	Blob []byte `json:"blob,omitempty"` // want error poison spec.blob ["a"]

	// The fix keeps the pattern.
	// +kubebuilder:validation:Pattern=`^[A-Za-z]+$`
	Seed []byte `json:"seed,omitempty"` // want error poison spec.seed ["a"]
}
