package v1

type UnusedSpec struct {
	// want warning waiver spec.mended
	// remains warning waiver spec.mended
	// +crdsmith:waive:rule=poison,reason="was a uint"
	Mended *string `json:"mended,omitempty"`
}
