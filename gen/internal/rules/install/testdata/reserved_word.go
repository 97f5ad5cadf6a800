package v1

// want error install spec
// +kubebuilder:validation:XValidation:rule="!has(self.namespace) || self.namespace != 'kube-system'"
type ReservedWordSpec struct {
	Namespace *string `json:"namespace,omitempty"`
}
