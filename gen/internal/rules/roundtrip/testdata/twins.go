package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Go writes two different items back alike.
type TwinsSpec struct {
	// +listType=map
	// +listMapKey=after
	Steps []Step `json:"steps,omitempty"`

	// +listType=set
	Labels []Label `json:"labels,omitempty"`
}

type Step struct {
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(90s|1m30s)$`
	After metav1.Duration `json:"after"` // want error round-trip spec.steps[*].after 90s
}

// +structType=atomic
type Label struct {
	Text string `json:"text,omitempty"` // want error round-trip spec.labels[*].text
}
