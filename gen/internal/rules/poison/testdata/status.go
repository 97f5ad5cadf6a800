package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type SubresourceSpec struct{}

// The witnesses are written to /status.
type SubresourceStatus struct {
	// want error poison status.seen 2024-01-01T00:00:00Z
	// want error round-trip status.seen 0001-01-01T00:00:00.000000Z
	Seen *metav1.MicroTime `json:"seen,omitempty"`
}
