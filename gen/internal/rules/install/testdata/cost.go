package v1

type CostSpec struct {
	// +kubebuilder:validation:items:MaxLength=8
	// want error install spec.unique
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a == b))"
	Unique []string `json:"unique,omitzero"`
}
