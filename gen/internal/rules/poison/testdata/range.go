package v1

type RangeSpec struct {
	Small *int8 `json:"small,omitempty"` // want error poison spec.small 128

	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:MultipleOf=1000
	Stepped *uint16 `json:"stepped,omitempty"` // want error poison spec.stepped 66000

	Ratio *float32 `json:"ratio,omitempty"` // want error poison spec.ratio 1e+39

	// +kubebuilder:validation:Minimum=0
	Share *float32 `json:"share,omitempty"` // want error poison spec.share 1e+39
}
