package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/apis/scalar"
)

// NodeClaim asks the cloud provider for one node, and follows it from launch to termination.
//
// +genclient
// +genclient:nonNamespaced
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=karpenter
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Type,type=string,JSONPath=`.metadata.labels.node\.kubernetes\.io/instance-type`
// +kubebuilder:printcolumn:name=Capacity,type=string,JSONPath=`.metadata.labels.karpenter\.sh/capacity-type`
// +kubebuilder:printcolumn:name=Zone,type=string,JSONPath=`.metadata.labels.topology\.kubernetes\.io/zone`
// +kubebuilder:printcolumn:name=Node,type=string,JSONPath=".status.nodeName"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name=ImageID,type=string,priority=1,JSONPath=".status.imageID"
// +kubebuilder:printcolumn:name=ID,type=string,priority=1,JSONPath=".status.providerID"
// +kubebuilder:printcolumn:name=NodePool,type=string,priority=1,JSONPath=`.metadata.labels.karpenter\.sh/nodepool`
// +kubebuilder:printcolumn:name=NodeClass,type=string,priority=1,JSONPath=".spec.nodeClassRef.name"
// +kubebuilder:printcolumn:name=Drifted,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
type NodeClaim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec is immutable"
	Spec   NodeClaimSpec   `json:"spec"`
	Status NodeClaimStatus `json:"status,omitzero"`
}

// NodeClaimList is a list of NodeClaims.
//
// +kubebuilder:object:root=true
type NodeClaimList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []NodeClaim `json:"items"`
}

// NodeClaimSpec describes the node to launch. It cannot change.
// ---
// So Go must write back exactly what it read: hence omitzero, the pointers, the
// scalar types, and times in whole seconds, which is all that metav1.Time keeps.
//
// Karpenter writes it, partly from what pods ask for, and a refusal leaves every pod of the batch without
// a node. So it has none of the limits that a NodePool has beyond Karpenter's own.
type NodeClaimSpec struct {
	// Taints go on the node.
	//
	// +crdsmith:at=[*].key +crdsmith:format=qualifiedNameSyntax
	// +crdsmith:at=[*].value +crdsmith:format=qualifiedNameSyntax
	// +crdsmith:at=[*].timeAdded +kubebuilder:validation:Pattern=`^[^.]*$`
	// +crdsmith:at=[*].timeAdded +crdsmith:format=wideTime
	Taints Taints `json:"taints,omitzero"`

	// StartupTaints go on the node until something on it, such as a network agent, removes them.
	//
	// +crdsmith:at=[*].key +crdsmith:format=qualifiedNameSyntax
	// +crdsmith:at=[*].value +crdsmith:format=qualifiedNameSyntax
	// +crdsmith:at=[*].timeAdded +kubebuilder:validation:Pattern=`^[^.]*$`
	// +crdsmith:at=[*].timeAdded +crdsmith:format=wideTime
	StartupTaints Taints `json:"startupTaints,omitzero"`

	// Requirements limit the labels of the node, and so its instance type, zone and capacity type.
	//
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +crdsmith:at=[*].key +crdsmith:format=qualifiedNameSyntax
	// +crdsmith:at=[*] +kubebuilder:validation:XValidation:rule="!(self.operator in ['Gt', 'Lt', 'Gte', 'Lte']) || has(self.values) && size(self.values) == 1 && int(self.values[0]) >= 0",message="operators Gt, Lt, Gte and Lte need exactly one value, a whole number from 0",fieldPath=".values"
	// +crdsmith:at=[*] +crdsmith:waive:rule=cel-error,reason="text that is no number is refused either way, and a pattern on values of any length is past the cost budget"
	// +crdsmith:at=[*] +crdsmith:admit:name="a pod's preference",value=`{key: example.com/family, operator: NotIn, values: ["t3*"]}`
	// +crdsmith:at=[*] +crdsmith:refuse:value=`{key: example.com/cores, operator: Gt, values: ["-1"]}`,field=values,message="a whole number"
	Requirements []NodeSelectorRequirementWithMinValues `json:"requirements"`

	// +crdsmith:admit:value="{}"
	Resources *ResourceRequirements `json:"resources,omitempty"`

	// NodeClassRef names the provider's settings for the node.
	NodeClassRef *NodeClassReference `json:"nodeClassRef"`

	// TerminationGracePeriod is how long the node may drain before its pods are deleted, whatever
	// their disruption budgets say. Left out, draining has no deadline.
	//
	// +crdsmith:format=wideDuration
	// +crdsmith:admit:value="4h"
	// +crdsmith:admit:value="2562047h47m16s"
	// +crdsmith:refuse:value="2562048h",message="is too large"
	TerminationGracePeriod *scalar.Duration `json:"terminationGracePeriod,omitempty"`

	// ExpireAfter is the age at which the node is drained and removed, or Never.
	//
	// +kubebuilder:default="720h"
	// +crdsmith:format=wideDuration,or=Never
	// +crdsmith:admit:value="Never"
	// +crdsmith:admit:value="2562047h"
	// +crdsmith:refuse:value="2562048h",message="is too large"
	ExpireAfter *scalar.Duration `json:"expireAfter,omitempty"`
}

// ResourceRequirements is what the node must have room for.
type ResourceRequirements struct {
	// Requests is the least allocatable amount of each resource.
	//
	// +crdsmith:admit:value=`{cpu: 2, memory: 1.5Gi}`
	// +crdsmith:admit:name=vast,value=`{cpu: "1e30", memory: "1e9999"}`
	// +crdsmith:at=[*] +crdsmith:refuse:value=`"1e99999999999999999999"`,message="should match"
	Requests map[corev1.ResourceName]scalar.Quantity `json:"requests,omitzero"`
}

// NodeClaimStatus is what Karpenter reports of the node.
type NodeClaimStatus struct {
	// NodeName is the name of the Node, once it has registered.
	NodeName string `json:"nodeName,omitempty"`

	// ProviderID is the provider's identifier of the instance.
	ProviderID string `json:"providerID,omitempty"`

	// ImageID is the provider's identifier of the image that the instance booted.
	ImageID string `json:"imageID,omitempty"`

	// Capacity is the expected amount of each resource on the node.
	//
	// +crdsmith:at=[*] +crdsmith:format=wideQuantity
	// +crdsmith:admit:name=vast,value=`{cpu: "1e30"}`
	Capacity corev1.ResourceList `json:"capacity,omitzero"`

	// Allocatable is the part of the capacity that is expected to be left for pods.
	//
	// +crdsmith:at=[*] +crdsmith:format=wideQuantity
	// +crdsmith:admit:name="less than nothing",value=`{cpu: 1930m, memory: -100Mi}`
	Allocatable corev1.ResourceList `json:"allocatable,omitzero"`

	// Conditions follow the node through its life. A reason and a message are optional here.
	//
	// +listType=map
	// +listMapKey=type
	// +crdsmith:at=[*].lastTransitionTime +crdsmith:format=wideTime
	// +crdsmith:at=[*].message +optional
	// +crdsmith:at=[*].reason +optional
	// +crdsmith:at=[*].reason +kubebuilder:validation:MinLength=0
	// +crdsmith:at=[*].reason +kubebuilder:validation:Pattern=`^([A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?)?$`
	// +crdsmith:admit:name="without a reason",value=`[{type: Launched, status: "True", lastTransitionTime: "2024-01-01T00:00:00Z"}]`
	Conditions []metav1.Condition `json:"conditions,omitzero"`

	// LastPodEventTime is when a pod last arrived on the node or left it. A pool's consolidateAfter counts from here.
	//
	// +crdsmith:format=wideTime
	// +crdsmith:admit:value="0001-01-01T00:00:01Z"
	// +crdsmith:refuse:value="2024-01-01t00:00:00z",message="should match"
	LastPodEventTime metav1.Time `json:"lastPodEventTime,omitzero"`
}

// The condition types of a NodeClaim.
const (
	ConditionTypeLaunched             = "Launched"
	ConditionTypeRegistered           = "Registered"
	ConditionTypeInitialized          = "Initialized"
	ConditionTypeConsolidatable       = "Consolidatable"
	ConditionTypeDrifted              = "Drifted"
	ConditionTypeDrained              = "Drained"
	ConditionTypeVolumesDetached      = "VolumesDetached"
	ConditionTypeInstanceTerminating  = "InstanceTerminating"
	ConditionTypeConsistentStateFound = "ConsistentStateFound"
	ConditionTypeDisruptionReason     = "DisruptionReason"
)
