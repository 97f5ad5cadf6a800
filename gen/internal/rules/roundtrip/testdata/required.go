package v1

type RequiredSpec struct {
	// +required
	Name string `json:"name,omitempty"` // want error round-trip spec.name

	// +required
	Items []string `json:"items,omitempty"` // want error round-trip spec.items []
}
