package v1

import corev1 "k8s.io/api/core/v1"

// Labels that Karpenter sets on every node.
const (
	NodePoolLabelKey     = "karpenter.sh/nodepool"
	CapacityTypeLabelKey = "karpenter.sh/capacity-type"
)

// Operators that requirements have beyond those of core Kubernetes.
const (
	NodeSelectorOpGte corev1.NodeSelectorOperator = "Gte"
	NodeSelectorOpLte corev1.NodeSelectorOperator = "Lte"
)

// NodeSelectorRequirementWithMinValues limits the values that one node label may take.
//
// +kubebuilder:validation:XValidation:rule="self.operator != 'In' || has(self.values) && size(self.values) > 0",message="operator In needs at least one value",fieldPath=".values"
// +kubebuilder:validation:XValidation:rule="self.operator != 'In' || !has(self.minValues) || !has(self.values) || size(self.values) >= self.minValues",message="operator In needs at least minValues values",fieldPath=".values"
// +crdsmith:admit:value=`{key: example.com/cores, operator: Gte, values: ["0"]}`
// +crdsmith:admit:value=`{key: example.com/family, operator: In, values: [a, b], minValues: 2}`
// +crdsmith:refuse:value=`{key: example.com/family, operator: In}`,field=values,message="needs at least one value"
// +crdsmith:refuse:value=`{key: example.com/family, operator: In, values: [a], minValues: 2}`,field=values,message="at least minValues values"
type NodeSelectorRequirementWithMinValues struct {
	// Key is the label. kubernetes.io/hostname is reserved, and so are most keys of the karpenter.sh domain.
	//
	// +kubebuilder:validation:MaxLength=316
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[^/]*karpenter[.]sh(/|$)') || self in ['karpenter.sh/capacity-type', 'karpenter.sh/nodepool']",message="the domain karpenter.sh is restricted; use a key of your own domain"
	// +kubebuilder:validation:XValidation:rule="self != 'kubernetes.io/hostname'",message="kubernetes.io/hostname is restricted, since a node has no name before it is launched"
	// +crdsmith:admit:value="karpenter.sh/capacity-type"
	// +crdsmith:refuse:value="karpenter.sh/initialized",message="the domain karpenter.sh is restricted"
	Key string `json:"key"`

	// Operator relates the label to the values. Gt, Lt, Gte and Lte compare whole numbers.
	//
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist;Gt;Lt;Gte;Lte
	Operator corev1.NodeSelectorOperator `json:"operator"`

	// Values are label values: any number for In and NotIn, and one for a comparison.
	//
	// +listType=atomic
	Values []string `json:"values,omitzero"`

	// MinValues is how many different values of the label must stay open when a node is launched.
	//
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=50
	MinValues *int `json:"minValues,omitempty"`
}
