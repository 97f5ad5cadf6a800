package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A fix adds what Go writes, and nothing that the author meant to refuse.
type OwnPatternSpec struct {
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]+[ms])+$`
	// want error poison spec.grace 153722868m
	// want error round-trip spec.grace 99999999m
	Grace *metav1.Duration `json:"grace,omitempty"`

	// No bound on the digits makes Go read days.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[1-9][hd]$`
	// want error poison spec.retention 1d
	// want error round-trip spec.retention 4h
	Retention *metav1.Duration `json:"retention,omitempty"`

	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[1-9][0-9]{0,3}Mi$`
	// want error round-trip spec.memory 1024Mi
	// remains waived warning round-trip spec.memory 1000
	Memory *resource.Quantity `json:"memory,omitempty"`

	// No pattern helps here.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=2
	// +kubebuilder:validation:Pattern=`^[1-9]h$`
	// want error round-trip spec.short 4h
	// remains waived error round-trip spec.short 4h
	Short *metav1.Duration `json:"short,omitempty"`
}
