package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// BackupSpec says what to copy, and how often.
type BackupSpec struct {
	// Claim names the PersistentVolumeClaim to copy.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="claim cannot be changed"
	Claim string `json:"claim"`

	// Interval is the time between two copies.
	// +kubebuilder:default="24h"
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`

	// Keep is the number of copies to retain.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=365
	// +kubebuilder:default=7
	// +optional
	Keep int32 `json:"keep,omitempty"`

	// Quota limits the size of all copies together.
	// +optional
	Quota *resource.Quantity `json:"quota,omitempty"`

	// Compression is applied to each copy.
	// +kubebuilder:validation:Enum=None;Gzip;Zstd
	// +optional
	Compression string `json:"compression,omitempty"`
}

// BackupStatus is what the operator last saw.
type BackupStatus struct {
	// LastCopyTime is when the newest copy was finished.
	// +optional
	LastCopyTime *metav1.Time `json:"lastCopyTime,omitempty"`

	// Conditions hold Ready.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Last copy",type=date,JSONPath=`.status.lastCopyTime`

// Backup copies a volume at intervals.
type Backup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec BackupSpec `json:"spec"`
	// +optional
	Status BackupStatus `json:"status,omitzero"`
}

// +kubebuilder:object:root=true

// BackupList is a list of Backups.
type BackupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Backup `json:"items"`
}
