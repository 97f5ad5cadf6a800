package v1

type MembersSpec struct {
	// want error enum spec.protocol
	// +kubebuilder:validation:Enum=2.0;2.1;auto
	Protocol string `json:"protocol,omitempty"`

	// want error enum spec.copies
	// +kubebuilder:validation:Enum="1";"3"
	Copies *int64 `json:"copies,omitempty"`

	// +kubebuilder:validation:Enum="2.0";"true"
	Quoted string `json:"quoted,omitempty"`

	Tier Tier `json:"tier,omitempty"`
	Size Size `json:"size,omitempty"`
}

// want warning enum spec.tier
// +kubebuilder:validation:Enum=Hot;Warm
type Tier string

const (
	Hot  Tier = "Hot"
	Warm Tier = "Warm"
	Cold      = Tier("Co" + "ld")
)

// +kubebuilder:validation:Enum=Small
type Size string

const (
	NoSize Size = ""
	Small  Size = "Small"
	secret Size = "Secret"
)
