package v1

type UntypedSpec struct {
	// want error install
	// +kubebuilder:validation:MaxLength=16
	Word *Word `json:"word,omitempty"` // want tested spec.word v1.Word is custom code, which can only be run
}

// Word is a string in JSON, which controller-gen finds out only after it has applied the field's markers.
type Word struct{ text string }

func (w *Word) UnmarshalText(text []byte) error {
	w.text = string(text)
	return nil
}

func (w Word) MarshalText() ([]byte, error) { return []byte(w.text), nil }
