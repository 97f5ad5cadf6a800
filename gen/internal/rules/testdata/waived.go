package v1

// A waiver on a list covers its items.
type WaivedSpec struct {
	// +crdsmith:waive:rule=poison,reason="a webhook refuses negative ones"
	// remains waived error poison spec.sizes[*] -1
	Sizes []uint `json:"sizes,omitempty"` // want waived error poison spec.sizes[*] -1
}
