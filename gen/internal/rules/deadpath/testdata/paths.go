package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name=App,type=string,JSONPath=`.metadata.labels.example\.com/app`
// +kubebuilder:printcolumn:name=Stops,type=string,JSONPath=".spec.stops"
// +kubebuilder:printcolumn:name=First,type=number,JSONPath=".spec.stops[0].minutes"
// +kubebuilder:printcolumn:name=Home,type=integer,JSONPath=`.spec.stops[?(@.name=="home")].minutes`
// +kubebuilder:printcolumn:name=Note,type=string,JSONPath=".spec.notes.driver"
// +kubebuilder:printcolumn:name=Any,type=string,JSONPath="..name"
// +kubebuilder:subresource:scale:specpath=.spec.buses,statuspath=.status.buses,selectorpath=.status.line
type Route struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Plan      `json:"spec"`
	Status *Progress `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
// want error dead-path
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.created"
// want error dead-path
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=".status.phase"
// want error dead-path
// +kubebuilder:printcolumn:name=Stops,type=integer,JSONPath=".spec.stops[*]"
// want error dead-path
// +kubebuilder:printcolumn:name=Name,type=string,JSONPath=".spec.stops.name"
// want error dead-path
// +kubebuilder:printcolumn:name=Home,type=integer,JSONPath=`.spec.stops[?(@.title=="home")].minutes`
// want error dead-path
// +kubebuilder:printcolumn:name=Open,type=string,JSONPath=".spec.stops[0"
// want error dead-path
// want error dead-path
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.buses,selectorpath=.status.buses
type Detour struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Plan      `json:"spec"`
	Status *Progress `json:"status,omitempty"`
}

// No fix can be pasted, since only the author knows what was meant.
// remains error dead-path
// remains error dead-path
// remains error dead-path
// remains error dead-path
// remains error dead-path
// remains error dead-path
// remains error dead-path
// remains error dead-path

var _, _ runtime.Object = &Route{}, &Detour{}

type Plan struct {
	Buses int64             `json:"buses"`
	Stops []Stop            `json:"stops,omitempty"`
	Notes map[string]string `json:"notes,omitempty"`
}

type Stop struct {
	Name    string `json:"name"`
	Minutes int64  `json:"minutes"`
}

type Progress struct {
	Buses int64  `json:"buses"`
	Line  string `json:"line"`
}
