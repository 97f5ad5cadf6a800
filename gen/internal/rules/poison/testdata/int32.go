package v1

import "k8s.io/apimachinery/pkg/util/intstr"

type Int32Spec struct {
	// Servers enforce format: int32 only from 1.36.
	Count *int32 `json:"count,omitempty"` // want error poison spec.count 2147483648

	Port *intstr.IntOrString `json:"port,omitempty"` // want error poison spec.port 2147483648
}
