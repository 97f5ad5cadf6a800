package v1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Taints is a list of node taints.
//
// +listType=atomic
// +crdsmith:at=[*].effect +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
// +crdsmith:admit:value=`[{key: nvidia.com/gpu, value: "true", effect: NoSchedule, timeAdded: "2024-01-01T00:00:00+02:00"}]`
// +crdsmith:at=[*].timeAdded +crdsmith:refuse:value="2024-01-01t00:00:00z",message="should match"
type Taints []corev1.Taint

// NodeClassReference names the provider's object that says how to build a node.
type NodeClassReference struct {
	// Group is the API group of the node class, without a version.
	//
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:Pattern=`^[^/]*$`
	// +crdsmith:admit:value="karpenter.k8s.aws"
	// +crdsmith:refuse:value="karpenter.k8s.aws/v1",message="should match"
	Group string `json:"group"`

	// Kind is the kind of the node class.
	//
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`

	// Name is the name of the node class.
	//
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// GroupKind returns the group and kind of the node class.
func (r *NodeClassReference) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Kind}
}
