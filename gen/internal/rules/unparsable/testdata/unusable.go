package v1

type UnusableSpec struct {
	// want error install spec.missing
	// remains error install spec.missing
	// +crdsmith:parser=NoSuchFunction
	Missing *string `json:"missing,omitempty"`

	// want error install spec.signature
	// remains error install spec.signature
	// +crdsmith:parser=strconv.Itoa
	Signature *string `json:"signature,omitempty"`
}
