package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/apis/scalar"
)

// NodePool describes a set of nodes that Karpenter may launch, and when it may take them away.
//
// +genclient
// +genclient:nonNamespaced
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=karpenter
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.nodes
// +kubebuilder:printcolumn:name=NodeClass,type=string,JSONPath=".spec.template.spec.nodeClassRef.name"
// +kubebuilder:printcolumn:name=Nodes,type=string,JSONPath=".status.nodes"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name=Weight,type=integer,priority=1,JSONPath=".spec.weight"
// +kubebuilder:printcolumn:name=CPU,type=string,priority=1,JSONPath=".status.resources.cpu"
// +kubebuilder:printcolumn:name=Memory,type=string,priority=1,JSONPath=".status.resources.memory"
type NodePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   NodePoolSpec   `json:"spec"`
	Status NodePoolStatus `json:"status,omitzero"`
}

// NodePoolList is a list of NodePools.
//
// +kubebuilder:object:root=true
type NodePoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []NodePool `json:"items"`
}

// NodePoolSpec says which nodes the pool holds. A pool with replicas is static; any other grows and shrinks
// with demand.
//
// +kubebuilder:validation:XValidation:rule="has(self.replicas) == has(oldSelf.replicas)",message="cannot be added or removed: a pool stays static or dynamic for life",fieldPath=".replicas"
// +kubebuilder:validation:XValidation:rule="!has(self.replicas) || !has(self.limits) || self.limits.all(k, k == 'nodes')",message="a static pool, one with replicas, can limit only 'nodes'",fieldPath=".limits"
// +kubebuilder:validation:XValidation:rule="!has(self.replicas) || !has(self.weight)",message="a static pool, one with replicas, cannot have a weight",fieldPath=".weight"
// +crdsmith:admit:name=static,value=`{replicas: 3, limits: {nodes: 5}, template: {spec: {requirements: [], nodeClassRef: {group: example.com, kind: NodeClass, name: default}}}}`
// +crdsmith:refuse:name="static with a cpu limit",value=`{replicas: 3, limits: {cpu: 5}, template: {spec: {requirements: [], nodeClassRef: {group: example.com, kind: NodeClass, name: default}}}}`,field=limits,message="can limit only 'nodes'"
type NodePoolSpec struct {
	// Template is what each of the pool's NodeClaims starts from.
	Template NodeClaimTemplate `json:"template"`

	// +kubebuilder:default={consolidateAfter: "0s"}
	Disruption Disruption `json:"disruption,omitzero"`

	// Limits caps the pool's total of each resource. The name "nodes" caps the number of nodes.
	//
	// +crdsmith:format=resourceList
	// +crdsmith:admit:value=`{cpu: 1000, memory: 1.5Gi, nodes: "1e3"}`
	// +crdsmith:at=[*] +crdsmith:refuse:value=`"1e1.5"`,message="should match"
	// +crdsmith:at=[*] +crdsmith:refuse:value=`"2E6024865272343"`,message="should match"
	Limits corev1.ResourceList `json:"limits,omitzero"`

	// Weight orders the pools that could take a pod: the highest is tried first. Left out, it counts as 0.
	//
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	Weight *int32 `json:"weight,omitempty"`

	// Replicas makes the pool static: it keeps this many nodes, whatever pods are pending.
	//
	// +kubebuilder:validation:Minimum=0
	// +crdsmith:admit:old="2",value="0"
	Replicas *int64 `json:"replicas,omitempty"`
}

// NodeClaimTemplate is what each of a pool's NodeClaims starts from.
type NodeClaimTemplate struct {
	ObjectMeta `json:"metadata,omitzero"`

	Spec NodeClaimTemplateSpec `json:"spec"`
}

// ObjectMeta is the metadata that a pool's NodeClaims and nodes get.
type ObjectMeta struct {
	// Labels go on each node, and pods can select them.
	//
	// +mapType=atomic
	// +kubebuilder:validation:MaxProperties=100
	// +crdsmith:keys:format=qualifiedName
	// +crdsmith:at=[*] +crdsmith:format=labelValue
	// +kubebuilder:validation:XValidation:rule="self.all(k, size(k) > 317 || !k.matches('^[^/]*karpenter[.]sh(/|$)') || k == 'karpenter.sh/capacity-type')",message="the domain karpenter.sh is restricted, but for karpenter.sh/capacity-type"
	// +kubebuilder:validation:XValidation:rule="!('kubernetes.io/hostname' in self)",message="kubernetes.io/hostname is restricted, since a node has no name before it is launched"
	// +crdsmith:admit:value=`{team: ml, karpenter.sh/capacity-type: spot}`
	// +crdsmith:refuse:value=`{karpenter.sh/nodepool: other}`,message="the domain karpenter.sh is restricted"
	Labels map[string]string `json:"labels,omitzero"`

	// Annotations go on each node.
	//
	// +mapType=granular
	Annotations map[string]string `json:"annotations,omitzero"`
}

// NodeClaimTemplateSpec is the part of a NodeClaim's spec that its pool decides.
type NodeClaimTemplateSpec struct {
	// Taints go on each node. A pod must tolerate them for a node to be launched for it.
	//
	// +kubebuilder:validation:MaxItems=256
	// +crdsmith:at=[*].key +crdsmith:format=qualifiedName
	// +crdsmith:at=[*].value +crdsmith:format=qualifiedName
	Taints Taints `json:"taints,omitzero"`

	// StartupTaints go on each node until something on it, such as a network agent, removes them.
	// Pods need not tolerate them.
	//
	// +kubebuilder:validation:MaxItems=256
	// +crdsmith:at=[*].key +crdsmith:format=qualifiedName
	// +crdsmith:at=[*].value +crdsmith:format=qualifiedName
	StartupTaints Taints `json:"startupTaints,omitzero"`

	// Requirements limit the labels of the nodes, and so their instance types, zones and capacity types.
	//
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +crdsmith:at=[*] +kubebuilder:validation:XValidation:rule="!(self.operator in ['Gt', 'Lt', 'Gte', 'Lte']) || has(self.values) && size(self.values) == 1 && self.values[0].matches('^[0-9]{1,18}$')",message="operators Gt, Lt, Gte and Lte need exactly one value, a whole number from 0 with at most 18 digits",fieldPath=".values"
	// +crdsmith:at=[*] +crdsmith:refuse:value=`{key: example.com/cores, operator: Gt, values: [abc]}`,field=values,message="a whole number"
	// +crdsmith:at=[*].key +crdsmith:format=qualifiedName
	// +crdsmith:at=[*].key +crdsmith:refuse:value="not a key",message="must be a qualified name"
	// +crdsmith:at=[*].values[*] +crdsmith:format=labelValue
	// +crdsmith:at=[*].values[*] +crdsmith:refuse:value="not valid!",message="should match"
	// +crdsmith:at=[*].key +kubebuilder:validation:XValidation:rule="self != 'karpenter.sh/nodepool'",message="karpenter.sh/nodepool is restricted, since it is always this pool's name"
	Requirements []NodeSelectorRequirementWithMinValues `json:"requirements"`

	// NodeClassRef names the provider's settings for the nodes. Only its name can change.
	//
	// +kubebuilder:validation:XValidation:rule="self.group == oldSelf.group",message="is immutable",fieldPath=".group"
	// +kubebuilder:validation:XValidation:rule="self.kind == oldSelf.kind",message="is immutable",fieldPath=".kind"
	// +crdsmith:admit:name=renamed,old=`{group: example.com, kind: NodeClass, name: a}`,value=`{group: example.com, kind: NodeClass, name: b}`
	// +crdsmith:refuse:name="another kind",old=`{group: example.com, kind: NodeClass, name: a}`,value=`{group: example.com, kind: Other, name: a}`,field=kind,message="is immutable"
	NodeClassRef *NodeClassReference `json:"nodeClassRef"`

	// TerminationGracePeriod is how long a node may drain before its pods are deleted, whatever
	// their disruption budgets say. Left out, draining has no deadline.
	//
	// +crdsmith:format=wholeDuration
	// +crdsmith:refuse:value="Never",message="must be a duration"
	// +crdsmith:refuse:value="2562048h",message="is too large"
	TerminationGracePeriod *scalar.Duration `json:"terminationGracePeriod,omitempty"`

	// ExpireAfter is the age at which a node is drained and removed, or Never.
	//
	// +kubebuilder:default="720h"
	// +crdsmith:format=wholeDuration,or=Never
	// +crdsmith:admit:value="876000h"
	// +crdsmith:refuse:value="30d",message="must be a duration"
	// +crdsmith:refuse:value="2562048h",message="is too large"
	ExpireAfter *scalar.Duration `json:"expireAfter,omitempty"`
}

// NodePoolStatus is what Karpenter reports of a pool.
type NodePoolStatus struct {
	// Resources is the total of each resource over the pool's nodes.
	//
	// +crdsmith:at=[*] +crdsmith:format=wideQuantity
	// +crdsmith:admit:name=vast,value=`{cpu: "1000000000000000000000000000001"}`
	// +crdsmith:admit:value=`{cpu: "96", memory: 395136Mi, nodes: "3"}`
	// +crdsmith:at=[*] +crdsmith:refuse:value=`"1e-999999999"`,message="should match"
	Resources corev1.ResourceList `json:"resources,omitzero"`

	// Nodes is how many nodes the pool has.
	//
	// +kubebuilder:default=0
	Nodes *int64 `json:"nodes,omitempty"`

	// NodeClassObservedGeneration is the generation of the node class that NodeRegistrationHealthy refers to.
	NodeClassObservedGeneration int64 `json:"nodeClassObservedGeneration,omitempty"`

	// Conditions tell whether the pool can launch nodes.
	//
	// +listType=map
	// +listMapKey=type
	// +crdsmith:at=[*].lastTransitionTime +crdsmith:format=wideTime
	Conditions []metav1.Condition `json:"conditions,omitzero"`
}

// The condition types of a NodePool. NodeClaims have ConditionTypeReady too.
const (
	ConditionTypeReady                   = "Ready"
	ConditionTypeValidationSucceeded     = "ValidationSucceeded"
	ConditionTypeNodeClassReady          = "NodeClassReady"
	ConditionTypeNodeRegistrationHealthy = "NodeRegistrationHealthy"
)
