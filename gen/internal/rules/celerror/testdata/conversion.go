package v1

type ConversionSpec struct {
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[0-9]+$`
	// want error cel-error spec.digits 9223372036854775808
	// +kubebuilder:validation:XValidation:rule="int(self) > 0"
	Digits *string `json:"digits,omitempty"`

	// +kubebuilder:validation:Pattern=`^[0-9]{1,3}$`
	// +kubebuilder:validation:XValidation:rule="int(self) > 0"
	Few *string `json:"few,omitempty"`
}
