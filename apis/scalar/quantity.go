package scalar

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdsmith/crdsmith/internal/quantity"
)

// Quantity is a resource.Quantity for immutable fields. That type writes 1 back
// as "1" and 1.5Gi as 1536Mi, which the rule self == oldSelf counts as a change.
//
// +kubebuilder:validation:Type=string
// +crdsmith:format=wideQuantity
type Quantity struct {
	// Quantity is not embedded, since its encoders would be promoted past ours.
	Quantity resource.Quantity
	// Spelling is the JSON that the value was decoded from. It is written back
	// for as long as it still means Quantity.
	Spelling string
}

// NewQuantity returns q, spelt in its canonical form.
func NewQuantity(q resource.Quantity) Quantity { return Quantity{Quantity: q} }

// String returns the canonical form of the amount.
func (q Quantity) String() string { return q.Quantity.String() }

// UnmarshalJSON implements json.Unmarshaler.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	if quantity.TooCostly(string(data)) {
		return fmt.Errorf("quantity %.64s has an exponent above 9999, or is longer than %d bytes",
			data, quantity.MaxLength)
	}
	var parsed resource.Quantity
	if err := parsed.UnmarshalJSON(data); err != nil || string(data) == "null" {
		return err
	}
	*q = Quantity{Quantity: parsed, Spelling: string(data)}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (q Quantity) MarshalJSON() ([]byte, error) {
	var parsed Quantity
	if q.Spelling != "" && parsed.UnmarshalJSON([]byte(q.Spelling)) == nil && parsed.Quantity.Equal(q.Quantity) {
		return []byte(q.Spelling), nil
	}
	return q.Quantity.MarshalJSON()
}
