package v1

// The updates go to /status.
type ProgressSpec struct{}

type ProgressStatus struct {
	// want warning immutable status.done false
	// +kubebuilder:validation:XValidation:rule="self || !oldSelf",message="cannot be undone"
	Done *bool `json:"done,omitempty"`
}
