package conversion

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"reflect"

	"github.com/crdsmith/crdsmith/internal/location"
)

// decode leaves numbers as they are spelt.
func decode(data []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// encode sorts the keys of objects, so that equal values give equal text.
func encode(value any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // what was decoded always encodes
	return bytes.TrimSpace(b.Bytes())
}

// optional is a raw JSON value, which may be null, or none.
type optional struct {
	value any
	isSet bool
}

func some(value any) optional { return optional{value, true} }

// parse reads JSON that has been validated or generated. The empty text gives none.
func parse[Text ~string | ~[]byte](text Text) optional {
	value, err := decode([]byte(text))
	return optional{value, err == nil}
}

func get(doc any, at location.Location) optional {
	value, isSet := at.Get(doc)
	return optional{value, isSet}
}

func (o optional) equals(other optional) bool { return reflect.DeepEqual(o, other) }

// text is the inverse of parse.
func (o optional) text() json.RawMessage {
	if !o.isSet {
		return nil
	}
	return encode(o.value)
}

// digest is part of the annotation's format.
func (o optional) digest() string {
	sum := sha256.Sum256(o.text())
	return hex.EncodeToString(sum[:6])
}
