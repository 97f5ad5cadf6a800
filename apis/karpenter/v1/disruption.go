package v1

import "github.com/crdsmith/crdsmith/apis/scalar"

// Disruption says when a pool's nodes may be removed or replaced, and how many at once.
type Disruption struct {
	// ConsolidateAfter is how long a node must go without a pod arriving or leaving
	// before it may be consolidated. Never turns consolidation off. Static pools ignore it.
	//
	// +optional
	// +kubebuilder:default="0s"
	// +crdsmith:format=wholeDuration,or=Never
	// +crdsmith:admit:value="30m1h"
	// +crdsmith:admit:value="Never"
	// +crdsmith:refuse:value="1hr",message="must be a duration"
	// +crdsmith:refuse:value="2562048h",message="is too large"
	ConsolidateAfter scalar.Duration `json:"consolidateAfter"`

	// ConsolidationPolicy picks the nodes that may be consolidated. Static pools ignore it.
	//
	// +kubebuilder:default=WhenEmptyOrUnderutilized
	ConsolidationPolicy ConsolidationPolicy `json:"consolidationPolicy,omitempty"`

	// Budgets cap how many nodes are disrupted at once. Of those that are active, the tightest holds.
	//
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:default={{nodes: "10%"}}
	// +crdsmith:admit:value="[]"
	Budgets []Budget `json:"budgets,omitzero"`
}

// ConsolidationPolicy picks the nodes that may be consolidated.
//
// +k8s:enum
type ConsolidationPolicy string

const (
	// ConsolidationPolicyWhenEmpty removes only nodes that run no workload.
	ConsolidationPolicyWhenEmpty ConsolidationPolicy = "WhenEmpty"
	// ConsolidationPolicyWhenEmptyOrUnderutilized also moves pods whenever that is cheaper.
	ConsolidationPolicyWhenEmptyOrUnderutilized ConsolidationPolicy = "WhenEmptyOrUnderutilized"
	// ConsolidationPolicyBalanced moves pods when the saving outweighs the disruption.
	ConsolidationPolicyBalanced ConsolidationPolicy = "Balanced"
)

// Budget caps how many of a pool's nodes are disrupted at once, always or in a recurring window.
//
// +kubebuilder:validation:XValidation:rule="has(self.schedule) == has(self.duration)",message="schedule and duration must be set together"
// +crdsmith:admit:value=`{nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h}`
// +crdsmith:refuse:value=`{nodes: "0", schedule: "@daily"}`,message="must be set together"
type Budget struct {
	// Reasons limits the budget to these kinds of disruption. Left out, it covers all of them.
	//
	// +listType=set
	// +kubebuilder:validation:MaxItems=50
	Reasons []DisruptionReason `json:"reasons,omitzero"`

	// Nodes is a number of nodes, or a percentage of the pool, which is rounded up.
	//
	// +required
	// +kubebuilder:default="10%"
	// +kubebuilder:validation:MaxLength=10
	// +crdsmith:matches:pattern=`^((100|[0-9]{1,2})%|[0-9]+)$`,message="must be a number of nodes such as '5', or a percentage from '0%' to '100%'"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0-9]{10}$') || self <= '2147483647'",message="must be at most 2147483647"
	// +crdsmith:admit:value="2147483647"
	// +crdsmith:refuse:value="2147483648",message="must be at most 2147483647"
	// +crdsmith:refuse:value="101%",message="a percentage from"
	Nodes string `json:"nodes,omitempty"`

	// Schedule is a cron schedule, in UTC, for the start of each window in which the budget is active.
	//
	// +crdsmith:format=cron
	// +crdsmith:parser=github.com/robfig/cron/v3.ParseStandard
	// +crdsmith:admit:value="*/15 0-6,22 1 JAN-mar ?"
	// +crdsmith:refuse:value="every day",message="must be a cron schedule"
	// +crdsmith:refuse:value="a b c d e",message="the minute"
	// +crdsmith:refuse:value="0 0 * * sat-sun",message="the day of the week"
	// +crdsmith:refuse:value="30 10 * * 1-7",message="the day of the week"
	Schedule *string `json:"schedule,omitempty"`

	// Duration is the length of each window, in hours and minutes.
	//
	// +crdsmith:format=wholeDuration
	// +crdsmith:matches:pattern=`^([0-9]+[hm]|[0-9]+h[0-9]+m)(0s)?$`,message="must be hours, minutes, or hours and then minutes, such as 8h or 1h30m"
	// +crdsmith:admit:value="23h55m"
	// +crdsmith:admit:value="24h0m0s"
	// +crdsmith:refuse:value="30s",message="must be hours, minutes"
	// +crdsmith:refuse:value="2562048h",message="is too large"
	Duration *scalar.Duration `json:"duration,omitempty"`
}

// DisruptionReason is a cause for which a node is removed or replaced.
//
// +k8s:enum
type DisruptionReason string

// The causes that a budget can name. Karpenter acts on Unhealthy from 1.15.
const (
	DisruptionReasonUnderutilized DisruptionReason = "Underutilized"
	DisruptionReasonEmpty         DisruptionReason = "Empty"
	DisruptionReasonDrifted       DisruptionReason = "Drifted"
	DisruptionReasonUnhealthy     DisruptionReason = "Unhealthy"
)
