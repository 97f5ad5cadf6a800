package v1

type LoopSpec struct {
	// +kubebuilder:validation:MaxItems=8
	// want error cel-error spec.requirements [{"operator":"In"}]
	// +kubebuilder:validation:XValidation:rule="self.all(x, x.operator == 'In' ? size(x.values) > 0 : true)",message="In needs values"
	// want error cel-error spec.requirements [{"operator":"Gt","values":["a"]}]
	// +kubebuilder:validation:XValidation:rule="self.all(x, x.operator != 'Gt' || has(x.values) && int(x.values[0]) >= 0)",message="Gt needs a number"
	Requirements []Requirement `json:"requirements,omitzero"`
}

type Requirement struct {
	// +kubebuilder:validation:Enum=In;Gt;Exists
	Operator string `json:"operator"`

	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=63
	Values []string `json:"values,omitzero"`
}
