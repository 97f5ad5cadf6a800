package v1

type NestedDefaultSpec struct {
	// want error install spec.retry
	// +kubebuilder:default={}
	Retry *Retry `json:"retry,omitempty"`
}

type Retry struct {
	// +kubebuilder:default=3
	Attempts int64 `json:"attempts"`
}
