package converter

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// The properties of a sound conversion. Users rely on these names: see docs/check.md.
const (
	Converts = "converts"
	Admitted = "admitted"
	Lossless = "lossless"
	Edits    = "edits"
)

// Route leads from one version to another. Both have a Go type.
type Route struct {
	From, To  *model.Kind
	converter *Converter
}

// Route returns the way between two versions.
func (c *Converter) Route(from, to *model.Kind) Route { return Route{from, to, c} }

// Back returns the opposite way.
func (r Route) Back() Route { return Route{r.To, r.From, r.converter} }

// Convert returns an object of From as To has it, pruned and with its defaults.
func (r Route) Convert(object request.Object) (request.Object, *Failure) {
	converted, failure := r.unpruned(object)
	if failure != nil {
		return nil, failure
	}
	return r.converter.validators[r.To].Read(converted).Stored, nil
}

// unpruned goes by way of the storage version, as every object on a server does.
func (r Route) unpruned(object request.Object) (request.Object, *Failure) {
	for _, storage := range typed(r.From.Resource) {
		if storage.Storage && storage != r.From && storage != r.To {
			stored, failure := r.converter.Route(r.From, storage).Convert(object)
			if failure != nil {
				return nil, failure
			}
			return r.converter.call(stored, storage, r.To)
		}
	}
	return r.converter.call(object, r.From, r.To)
}

// Trip is what became of an object on its way there and back.
type Trip struct {
	// There and Back are nil if Failure ended the trip before them.
	There, Back request.Object
	// Failure breaks Converts.
	Failure *Failure
	// Refused and Pruned break Admitted. Their locations are in There.
	Refused []refusal.Cause
	Pruned  []location.Location
	// Differences break Lossless.
	Differences []Difference
}

// Try takes a stored object there and back.
func (r Route) Try(stored request.Object) (t Trip) {
	converted, failure := r.unpruned(stored)
	if failure != nil {
		return Trip{Failure: failure}
	}
	target := r.converter.validators[r.To]
	read := target.Read(converted)
	t.There = read.Stored
	for _, at := range read.Unknown {
		// Go writes empty structs that nobody has set.
		if value, _ := at.Get(converted); !isZero(value) {
			t.Pruned = append(t.Pruned, at)
		}
	}
	_, hasStatus := stored["status"]
	t.Refused = target.Store(asNew(t.There), hasStatus && r.To.HasStatus).Causes

	t.Back, t.Failure = r.Back().Convert(t.There)
	if t.Failure == nil {
		t.Differences = r.withoutDefaults(stored, converted, r.Compare(stored, t.Back))
	}
	return t
}

// asNew returns a stored object without the version number that a create must not have.
func asNew(object request.Object) request.Object {
	return location.Location{}.Field("metadata").Field("resourceVersion").Delete(object).(request.Object)
}

// withoutDefaults leaves out the fields that an object gains only through the defaults of To.
func (r Route) withoutDefaults(stored, converted request.Object, differences []Difference) []Difference {
	isGain := func(d Difference) bool { return d.Before == nil }
	if !slices.ContainsFunc(differences, isGain) {
		return differences
	}
	undefaulted := r.converter.validators[r.To].Converted().Read(converted).Stored
	back, failure := r.Back().Convert(undefaulted)
	if failure != nil {
		return differences
	}
	anyway := r.Compare(stored, back)
	return slices.DeleteFunc(differences, func(d Difference) bool {
		samePlace := func(other Difference) bool { return slices.Equal(other.At, d.At) }
		return isGain(d) && !slices.ContainsFunc(anyway, samePlace)
	})
}
