package v1

import (
	"encoding/json"
	"errors"
)

// The fault is in a leaf below a struct that decodes itself.
type CustomStructSpec struct {
	// want error poison spec.window.hours -1
	// want tested spec.window v1.Window is custom code, which can only be run
	Window *Window `json:"window,omitempty"`
}

type Window struct {
	Hours *int64 `json:"hours,omitempty"`
}

func (w *Window) UnmarshalJSON(data []byte) error {
	type plain Window
	if err := json.Unmarshal(data, (*plain)(w)); err != nil || w.Hours == nil || *w.Hours >= 0 {
		return err
	}
	return errors.New("negative hours")
}
