package v1

// The first value that is respelt is long, and is cut down.
type ShrunkSpec struct {
	// want warning round-trip spec.share 01%
	// want tested spec.share v1.Percent is custom code, which can only be run
	// remains waived warning round-trip spec.share 01%
	Share *Percent `json:"share,omitempty"`
}

// +kubebuilder:validation:Type=string
// +kubebuilder:validation:Pattern=`^0*[0-9]%$`
type Percent struct {
	Digit byte `json:"-"`
}

func (p *Percent) UnmarshalText(text []byte) error {
	p.Digit = text[len(text)-2]
	return nil
}

func (p Percent) MarshalText() ([]byte, error) { return []byte{p.Digit, '%'}, nil }
