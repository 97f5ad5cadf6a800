package v1

import "fmt"

// The witness is the empty string.
type PanicSpec struct {
	// +kubebuilder:validation:Pattern=`^[0-9]*$`
	Initial *Initial `json:"initial,omitempty"` // want error poison spec.initial
}

type Initial string

func (i *Initial) UnmarshalText(text []byte) error {
	fmt.Print("a decoder may print: ", text[0])
	*i = Initial(text)
	return nil
}
