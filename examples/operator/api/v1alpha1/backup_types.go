package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// BackupSpec says what to copy, and how often.
// +crdsmith:convert:lacks=quota
type BackupSpec struct {
	// Volume names the PersistentVolumeClaim to copy.
	// +crdsmith:convert:to=claim
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="volume cannot be changed"
	Volume string `json:"volume"`

	// Hours is the time between two copies.
	// +crdsmith:convert:to=interval,up=HoursToInterval,down=IntervalToHours
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=8760
	// +kubebuilder:default=24
	// +optional
	Hours int32 `json:"hours,omitempty"`

	// Retention says which copies stay.
	// +optional
	Retention *Retention `json:"retention,omitempty"`

	// Compress makes each copy smaller.
	// +crdsmith:convert:to=compression,values={true: Gzip, false: None},back={Zstd: true}
	// +optional
	Compress *bool `json:"compress,omitempty"`

	// Note is for people, and the operator does not read it.
	// +crdsmith:convert:removed
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Note string `json:"note,omitempty"`
}

// Retention says which copies stay.
type Retention struct {
	// Copies is the number of copies to retain.
	// +crdsmith:convert:to=keep
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=365
	// +kubebuilder:default=7
	// +optional
	Copies int32 `json:"copies,omitempty"`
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
// +crdsmith:convertsTo=v1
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
