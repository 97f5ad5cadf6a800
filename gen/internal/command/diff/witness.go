package diff

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
)

// check tells the values that one change refuses from those that others do.
type check struct {
	violated func(sample) bool
	// detail is a part of the apiserver's answer to such a value.
	detail string
}

func refusedBy(s schema) func(sample) bool {
	props := &apiextensions.JSONSchemaProps{}
	err := apiextv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&s, props, nil)
	var validator validation.SchemaValidator
	if err == nil {
		validator, _, err = validation.NewSchemaValidator(props)
	}
	// The whole schema has been converted, so a part fails no more than it did.
	return func(s sample) bool {
		return err != nil || len(validation.ValidateCustomResource(nil, s.value, validator)) > 0
	}
}

func (v *versions) typeCheck(p pair) check {
	only := schema{Type: p.next.Schema.Type, XIntOrString: p.next.Schema.XIntOrString}
	return check{violated: refusedBy(only), detail: "must be of type"}
}

func (v *versions) uniquenessCheck(p pair) check {
	list, err := admit.Structural(p.next.Schema)
	return check{violated: func(s sample) bool {
		if err != nil {
			return false
		}
		holder := &structuralschema.Structural{Properties: map[string]structuralschema.Structural{"list": *list}}
		return len(listtype.ValidateListSetsAndMaps(nil, holder, map[string]any{"list": s.value})) > 0
	}}
}

// Bounds on the whole objects that are built for one change.
const (
	maxConfirmed = 60
	// maxRepairs is lower, since the old schema's rules make a long search of a value that they rule out.
	maxRepairs = 3
)

// search returns a finding with the first of the tries that makes a witness.
// It prefers one that the new CRD refuses for this change alone.
func (v *versions) search(p pair, c check, tries ...[]sample) (best report.Finding, found bool) {
	budget, repairs := maxConfirmed, maxRepairs
	for _, s := range slices.Concat(tries...) {
		if budget == 0 {
			break
		}
		if s.value == nil || !c.violated(s) || s.old == nil && !v.old.Valid(p.old, s.value) {
			continue
		}
		budget--
		w, ok := v.try(v.next, p.next, s, c)
		if !ok && (w.foreign || repairs > 0) {
			repairs--
			w, ok = v.try(v.old, p.old, s, c)
		}
		if ok && w.alone {
			return w.Finding, true
		}
		if ok && !found {
			best, found, budget = w.Finding, true, min(budget, maxRepairs)
		}
	}
	return best, found
}

// try builds an object around a sample, by one of the two schemas.
func (v *versions) try(b *synth.Builder, n *model.Node, s sample, c check) (witness, bool) {
	var stored *synth.Placed
	if s.old != nil {
		stored = new(b.With(n, s.old))
	}
	w, ok := v.confirm(b.With(n, s.value), stored, c.detail)
	if text, isString := s.value.(string); isString {
		w.Value = text
	} else if ok {
		w.Value = toJSON(s.value)
	}
	return w, ok
}

type witness struct {
	report.Finding
	// alone reports that the new CRD has no other objection.
	alone bool
	// foreign reports an object that is no witness because it has fields that the old CRD lacks.
	foreign bool
}

// confirm asks both offline apiservers about an object, as an update of stored if that is not nil.
func (v *versions) confirm(placed synth.Placed, stored *synth.Placed, detail string) (w witness, ok bool) {
	submit := func(b *synth.Builder) admit.Result { return b.Submit(placed) }
	if stored != nil {
		created := v.old.Submit(*stored)
		if w.foreign = len(created.Unknown) > 0; w.foreign || !created.Admitted() {
			return w, false
		}
		w.OldObject = stored.Object
		submit = func(b *synth.Builder) admit.Result {
			if placed.Status {
				return b.Validator().UpdateStatus(created.Object, placed.Object)
			}
			return b.Validator().Update(created.Object, placed.Object)
		}
	}
	before := submit(v.old)
	if w.foreign = len(before.Unknown) > 0; w.foreign || !before.Admitted() {
		return w, false
	}
	causes := submit(v.next).Causes()
	if len(causes) == 0 {
		return w, false
	}
	if w.Object = placed.Object; placed.Status {
		w.Subresource = "status"
	}
	// The schema validator writes a map's key after a dot, and CEL in brackets.
	plain := strings.NewReplacer("[", ".", "]", "").Replace
	at := slices.IndexFunc(causes, func(e *field.Error) bool {
		return strings.HasPrefix(plain(e.Field), plain(placed.At.String())) && strings.Contains(e.Detail, detail)
	})
	w.Refusal, w.alone = admit.Brief(causes[max(at, 0)]), at >= 0 && len(causes) == 1
	return w, true
}

// show gives f an object that the change affects without refusing it, if the old CRD admits that.
func (v *versions) show(f *report.Finding, placed synth.Placed) {
	if !v.old.Submit(placed).Admitted() {
		return
	}
	if f.Object = placed.Object; placed.Status {
		f.Subresource = "status"
	}
}

// toJSON encodes values that came out of a JSON decoder.
func toJSON[T any](value T) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n")
}
