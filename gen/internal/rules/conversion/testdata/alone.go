package v1

// A hub with no other version has nothing to convert. The fixtures with several versions are in
// command/check/testdata/conversions.txtar.
type AloneSpec struct {
	Name string `json:"name,omitempty"`
}

func (*ConversionAlone) Hub() {}
