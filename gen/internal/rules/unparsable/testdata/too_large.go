package v1

type TooLargeSpec struct {
	// +kubebuilder:validation:Pattern=`^[01]*1[01]{17}$`
	// +kubebuilder:validation:MaxLength=18
	// +crdsmith:parser=strconv.Atoi
	// want tested spec.bits the proof needs an automaton of more than 50000 states
	Bits *string `json:"bits,omitempty"`
}
