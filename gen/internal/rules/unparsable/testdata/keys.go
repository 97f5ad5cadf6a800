package v1

type KeysSpec struct {
	// +crdsmith:keys:parser="k8s.io/apimachinery/pkg/util/validation.IsQualifiedName"
	Capacity map[string]string `json:"capacity,omitempty"` // want error unparsable spec.capacity 1 h
}
