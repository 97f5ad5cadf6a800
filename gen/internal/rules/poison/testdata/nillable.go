package v1

import (
	"encoding/json"
	"time"
)

// Nillable is a duration or Never, and keeps its spelling.
// +kubebuilder:validation:Type=string
type Nillable struct {
	Text string `json:"-"`
}

func (n *Nillable) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &n.Text); err != nil || n.Text == "Never" {
		return err
	}
	_, err := time.ParseDuration(n.Text)
	return err
}

func (n Nillable) MarshalJSON() ([]byte, error) { return json.Marshal(n.Text) }
