package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodeOverlay changes the price or the capacity that the scheduler assumes for some instance types.
//
// +genclient
// +genclient:nonNamespaced
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=karpenter,shortName=overlays
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name=Weight,type=integer,priority=1,JSONPath=".spec.weight"
// +crdsmith:overlay:pool:kind=NodePool,labels="spec.template.metadata.labels",requirements="spec.template.spec.requirements"
type NodeOverlay struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   NodeOverlaySpec   `json:"spec"`
	Status NodeOverlayStatus `json:"status,omitzero"`
}

// NodeOverlayList is a list of NodeOverlays.
//
// +kubebuilder:object:root=true
type NodeOverlayList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []NodeOverlay `json:"items"`
}

// NodeOverlaySpec selects offerings and says what changes for them.
//
// +kubebuilder:validation:XValidation:rule="!has(self.price) || !has(self.priceAdjustment)",message="set price or priceAdjustment, not both"
// +kubebuilder:validation:XValidation:rule="!has(self.resolutionPolicy) || self.resolutionPolicy != 'Stack' || has(self.priceAdjustment) && self.priceAdjustment.matches('^[+-]')",message="resolutionPolicy Stack needs a priceAdjustment with a sign, such as '+0.05' or '-10%'"
// +crdsmith:admit:name="a stacked fee",value=`{requirements: [], priceAdjustment: "+0.05", resolutionPolicy: Stack}`
// +crdsmith:admit:name="a stacked discount",value=`{requirements: [], priceAdjustment: "-10%", resolutionPolicy: Stack}`
// +crdsmith:refuse:name="a stacked price",value=`{requirements: [], price: "1", resolutionPolicy: Stack}`,message="with a sign"
// +crdsmith:refuse:name="stacked without a sign",value=`{requirements: [], priceAdjustment: "1", resolutionPolicy: Stack}`,message="with a sign"
// +crdsmith:admit:name="spot price and a device",value=`{requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}], priceAdjustment: "0.109", capacity: {smarter-devices/fuse: 1}}`
// +crdsmith:refuse:name="two prices",value=`{requirements: [], price: "1", priceAdjustment: "+1"}`,message="not both"
type NodeOverlaySpec struct {
	// Requirements select offerings by the labels of the offering, its instance type and its NodePool.
	// All of them must hold. An empty list matches everything.
	//
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +crdsmith:admit:name="match all",value="[]"
	// +crdsmith:overlay:selector
	Requirements []NodeSelectorRequirement `json:"requirements"`

	// PriceAdjustment changes the provider's price: "+0.05" and "-0.05" add an amount, and "+10%" and
	// "-10%" scale it. The result stops at 0. An amount without a sign replaces the price.
	// Amounts are in the provider's unit: for AWS, US dollars per instance-hour.
	//
	// +kubebuilder:validation:MaxLength=64
	// +crdsmith:matches:pattern=`^([+-]?[0-9]*[.]?[0-9]+|[+][0-9]*[.]?[0-9]+%|-[0-9]{1,2}([.][0-9]+)?%|-100%)$`,message="must be an amount such as '+0.05' or '-0.05', or a percentage with a sign such as '+10%', down to '-100%'"
	// +crdsmith:parser=ParsePriceAdjustment
	// +crdsmith:admit:value="-12.5%"
	// +crdsmith:refuse:value="10%",message="a percentage with a sign"
	// +crdsmith:refuse:value="-101%",message="down to '-100%'"
	// +crdsmith:overlay:effect:slot=price,parse=ParsePriceAdjustment
	PriceAdjustment *string `json:"priceAdjustment,omitempty"`

	// Price replaces the provider's price, in the provider's unit: for AWS, US dollars per instance-hour.
	//
	// +kubebuilder:validation:MaxLength=64
	// +crdsmith:matches:pattern=`^[0-9]+([.][0-9]+)?$`,message="must be a decimal number without a sign, such as '0.096'"
	// +crdsmith:parser=ParsePrice
	// +crdsmith:admit:value="0.096"
	// +crdsmith:refuse:value="$0.096",message="must be a decimal number"
	// +crdsmith:overlay:effect:slot=price,parse=ParsePrice
	Price *string `json:"price,omitempty"`

	// ResolutionPolicy says how the price change meets those of other overlays. With Override, as when it is
	// left out, only the overlay with the highest weight applies. With Stack, this priceAdjustment applies on
	// top of that one, whatever their weights. It has no effect on capacity.
	//
	// +crdsmith:overlay:stack:slot=price,when=Stack
	ResolutionPolicy ResolutionPolicy `json:"resolutionPolicy,omitempty"`

	// Capacity gives the matching instance types extended resources, and replaces a provider's amount of the same name.
	// It does not change the node: a NodeClaim that requests a resource stays uninitialized until its node
	// advertises it.
	//
	// +crdsmith:format=resourceList
	// +kubebuilder:validation:XValidation:rule="self.all(k, !(k in ['cpu', 'memory', 'ephemeral-storage', 'pods']))",message="cpu, memory, ephemeral-storage and pods are restricted; only extended resources can be set"
	// +crdsmith:admit:value=`{hugepages-2Mi: 1.5Gi, nvidia.com/gpu: 4}`
	// +crdsmith:refuse:value=`{cpu: 4}`,message="only extended resources"
	// +crdsmith:refuse:value=`{"not a name": 1}`,message="each key must be a qualified name"
	// +crdsmith:at=[*] +crdsmith:refuse:value="-1",message="greater than or equal to 0"
	// +crdsmith:overlay:effect:per=type,parse=ValidateCapacity
	Capacity corev1.ResourceList `json:"capacity,omitzero"`

	// Weight decides between overlays that set the same thing: the highest wins. Left out, it counts as 0.
	// Two overlays of one weight that disagree are in conflict.
	//
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	// +crdsmith:overlay:weight
	Weight *int32 `json:"weight,omitempty"`
}

// ResolutionPolicy says how an overlay's price change meets those of other overlays.
//
// +k8s:enum
type ResolutionPolicy string

// The resolution policies.
const (
	ResolutionPolicyOverride ResolutionPolicy = "Override"
	ResolutionPolicyStack    ResolutionPolicy = "Stack"
)

// NodeSelectorRequirement is a condition on one label.
//
// +kubebuilder:validation:XValidation:rule="!(self.operator in ['In', 'NotIn']) || has(self.values) && size(self.values) > 0",message="operators In and NotIn need at least one value",fieldPath=".values"
// +kubebuilder:validation:XValidation:rule="!(self.operator in ['Gt', 'Lt', 'Gte', 'Lte']) || has(self.values) && size(self.values) == 1 && self.values[0].matches('^[0-9]{1,18}$')",message="operators Gt, Lt, Gte and Lte need exactly one value, a whole number from 0 with at most 18 digits",fieldPath=".values"
// +crdsmith:admit:value=`{key: example.com/cores, operator: Lte, values: ["64"]}`
// +crdsmith:refuse:value=`{key: example.com/family, operator: NotIn}`,field=values,message="need at least one value"
// +crdsmith:refuse:value=`{key: example.com/cores, operator: Gt, values: [abc]}`,field=values,message="a whole number"
type NodeSelectorRequirement struct {
	// Key is the label. kubernetes.io/hostname is reserved, and so are most keys of the karpenter.sh domain.
	//
	// +crdsmith:format=qualifiedName
	// +kubebuilder:validation:MaxLength=316
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[^/]*karpenter[.]sh(/|$)') || self in ['karpenter.sh/capacity-type', 'karpenter.sh/nodepool']",message="the domain karpenter.sh is restricted, but for karpenter.sh/capacity-type and karpenter.sh/nodepool"
	// +kubebuilder:validation:XValidation:rule="self != 'kubernetes.io/hostname'",message="kubernetes.io/hostname is restricted, since an offering has no host name"
	// +crdsmith:admit:value="karpenter.sh/nodepool"
	// +crdsmith:refuse:value="kubernetes.io/hostname",message="is restricted"
	Key string `json:"key"`

	// Operator relates the label to the values. NotIn and DoesNotExist also match where the label is absent.
	//
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist;Gt;Lt;Gte;Lte
	Operator corev1.NodeSelectorOperator `json:"operator"`

	// Values are label values: one or more for In and NotIn, and one whole number for a comparison.
	//
	// +listType=atomic
	// +crdsmith:at=[*] +crdsmith:format=labelValue
	// +crdsmith:at=[*] +crdsmith:refuse:value="not valid!",message="should match"
	Values []string `json:"values,omitzero"`
}

// NodeOverlayStatus tells whether the overlay is in force, and what it matches.
type NodeOverlayStatus struct {
	// Conditions are ValidationSucceeded and Ready. Both are False for an overlay that is invalid or in conflict.
	//
	// +listType=map
	// +listMapKey=type
	// +crdsmith:at=[*].lastTransitionTime +crdsmith:format=wideTime
	// +crdsmith:admit:name=ready,value=`[{type: Ready, status: "True", reason: Ready, message: "", lastTransitionTime: "2024-01-01T00:00:00Z"}]`
	// +crdsmith:at=[*].lastTransitionTime +crdsmith:refuse:value="0001-01-01T00:00:00Z",message="should match"
	Conditions []metav1.Condition `json:"conditions,omitzero"`

	// MatchedNodePools is the number of pools in which the overlay matches an offering.
	// The counts are absent when the controller has no catalog.
	//
	// +crdsmith:overlay:count=pools
	MatchedNodePools *int32 `json:"matchedNodePools,omitempty"`

	// MatchedInstanceTypes is the number of instance types with a matching offering.
	//
	// +crdsmith:overlay:count=types
	MatchedInstanceTypes *int32 `json:"matchedInstanceTypes,omitempty"`

	// MatchedOfferings is the number of matching offerings.
	//
	// +crdsmith:overlay:count=offerings
	MatchedOfferings *int32 `json:"matchedOfferings,omitempty"`
}

// The condition types of a NodeOverlay.
const (
	ConditionTypeReady               = "Ready"
	ConditionTypeValidationSucceeded = "ValidationSucceeded"
)
