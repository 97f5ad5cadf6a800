package validate

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// mistyped is a value in metadata that the server cannot decode, such as the label version: 1.5.
type mistyped struct {
	at      location.Location
	message string
}

// mendMetadata returns each mistyped value, and the object without those faults. A server stops at the first
// and does not say where it is, which would hide all the other errors of the object.
func mendMetadata(object request.Object) (_ request.Object, faults []mistyped) {
	for _, at := range undecodableBelow(object, location.Location{}.Field("metadata")) {
		value, _ := at.Get(object)
		problem := "Invalid value: " + report.Quote(value) + ": "
		if isScalar(value) && decodeAt(at, report.Spell(value)) == nil {
			faults = append(faults, mistyped{at, problem + "must be a string; put it in quotes"})
			object = at.Set(object, report.Spell(value)).(request.Object)
		} else {
			faults = append(faults, mistyped{at, problem + decodeAt(at, value).Error()})
			object = at.Delete(object).(request.Object)
		}
	}
	return object, faults
}

// undecodableBelow returns the innermost fields and keys at a place that do not decode.
func undecodableBelow(object request.Object, at location.Location) (found []location.Location) {
	value, _ := at.Get(object)
	if decodeAt(at, value) == nil {
		return nil
	}
	members, isObject := value.(request.Object)
	if !isObject || decodeAt(at, request.Object{}) != nil {
		return []location.Location{at}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		found = append(found, undecodableBelow(object, at.Field(name))...)
	}
	return found
}

// decodeAt decodes the metadata of an object that has only one value.
func decodeAt(at location.Location, value any) error {
	data, err := json.Marshal(at[1:].Set(nil, value))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, &metav1.ObjectMeta{})
}

func isScalar(value any) bool {
	switch value.(type) {
	case bool, int64, float64:
		return true
	}
	return false
}
