package v1

type IgnoredSpec struct {
	// want warning format spec.contact
	// +kubebuilder:validation:Format=emial
	Contact string `json:"contact,omitempty"`

	// want warning format spec.colour
	// remains warning format spec.colour
	// +kubebuilder:validation:Format=pantone
	Colour string `json:"colour,omitempty"`

	// want warning format spec.zone
	// remains warning format spec.zone
	// +kubebuilder:validation:Format=k8s-long-name
	Zone string `json:"zone,omitempty"` // want error poison spec.zone []

	// +kubebuilder:validation:Format=hostname
	Host string `json:"host,omitempty"` // want error poison spec.host []
}
