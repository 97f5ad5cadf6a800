package v1

// Go writes the field under the name Peer.
type NotInlinedSpec struct {
	// want error round-trip spec.host a
	// want error round-trip spec.secure true
	// want tested spec.host v1.NotInlinedSpec has no field for it
	// want tested spec.secure v1.NotInlinedSpec has no field for it
	Peer Address `json:",inline"`
}

type Address struct {
	Host   string `json:"host,omitempty"`
	Secure bool   `json:"secure,omitempty"`
}
