// Package v1alpha1 holds the karpenter.sh/v1alpha1 API: NodeOverlay.
//
// +groupName=karpenter.sh
// +kubebuilder:object:generate=true
package v1alpha1
