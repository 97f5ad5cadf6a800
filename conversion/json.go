package conversion

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"reflect"

	utiljson "k8s.io/apimachinery/pkg/util/json"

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

// parseAsServer reads JSON that no server has read yet. It rounds numbers as one does, and fails on 1e999, for which
// a server would refuse the whole response.
func parseAsServer(text []byte) (optional, error) {
	if len(text) == 0 {
		return optional{}, nil
	}
	var value any
	if err := utiljson.Unmarshal(text, &value); err != nil {
		return optional{}, err
	}
	return parse(encode(value)), nil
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
