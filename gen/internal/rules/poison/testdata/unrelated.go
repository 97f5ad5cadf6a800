package v1

import "net/url"

// The decoder reads every qualified name, but that format would refuse any address.
type UnrelatedSpec struct {
	// remains waived error poison spec.endpoint 2024-01-01t00:00:00z
	Endpoint *Endpoint `json:"endpoint,omitempty"` // want error poison spec.endpoint 2024-01-01t00:00:00z
}

type Endpoint string

func (e *Endpoint) UnmarshalText(text []byte) error {
	*e = Endpoint(text)
	_, err := url.Parse(string(text))
	return err
}
