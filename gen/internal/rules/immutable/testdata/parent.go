package v1

type ParentSpec struct {
	Store *Store `json:"store,omitempty"`

	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	Disks []Disk `json:"disks,omitzero"`
}

type Store struct {
	// want warning immutable spec.store.bucket b
	// +kubebuilder:validation:XValidation:rule="self == oldSelf"
	Bucket string `json:"bucket"`
}

// An item that is removed and added again is a new one.
type Disk struct {
	// +kubebuilder:validation:MaxLength=8
	Name string `json:"name"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf"
	Encrypted bool `json:"encrypted"`
	// want warning immutable spec.disks[*].shared false
	// +kubebuilder:validation:XValidation:rule="self == oldSelf"
	Shared *bool `json:"shared,omitempty"`
}
