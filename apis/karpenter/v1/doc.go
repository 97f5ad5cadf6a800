// Package v1 holds the karpenter.sh/v1 API: NodePool and NodeClaim.
//
// +groupName=karpenter.sh
// +kubebuilder:object:generate=true
package v1
