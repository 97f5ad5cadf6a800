package conversion

import (
	"encoding/json"
	"slices"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// maxEdits is how many edits of one version the suite makes. Each takes several requests.
const maxEdits = 24

// ForSuite returns the objects and the edits with which a suite tests the conversions of b's version on a server.
// They leave out the faulty nodes, and an object that cannot do without them.
func ForSuite(b *synth.Builder, faulty []*model.Node) (samples []table.Sample, edits []table.Edit) {
	kind := b.Kind()
	var fullest request.Object
	add := func(name string, object request.Object) {
		for _, p := range slices.Backward(places(kind.Root, nil, object)) {
			if slices.Contains(faulty, p.node) {
				object = p.at.Delete(object).(request.Object)
			}
		}
		_, hasStatus := object["status"]
		reply := b.Validator().Store(object, hasStatus && kind.HasStatus)
		isNew := known.Identity(object) != known.Identity(fullest)
		if isNew && reply.Admitted() && len(reply.Unknown) == 0 && !slices.Contains(faulty, kind.Root) {
			samples, fullest = append(samples, table.Sample{Name: name, Value: asJSON(object)}), object
		}
	}
	add("smallest", b.Minimal())
	add("fullest", withTwoItems(b, full(b, kind.Root).(request.Object)))

	var all []table.Edit
	edited := map[*model.Node]bool{}
	for _, p := range places(kind.Root, nil, fullest) {
		if !isScalar(p.node) || edited[p.node] {
			continue
		}
		edited[p.node] = true
		if value := another(b, p.node, p.value); value != nil {
			all = append(all, table.Edit{Path: p.at.String(), Value: asJSON(value)})
		}
	}
	for i := range min(len(all), maxEdits) {
		edits = append(edits, all[i*len(all)/min(len(all), maxEdits)])
	}
	return samples, edits
}

// withTwoItems gives each outermost list a second item, where the object stays valid.
func withTwoItems(b *synth.Builder, object request.Object) request.Object {
	root := b.Kind().Root
	var last *model.Node
	for _, p := range places(root, nil, object) {
		items, _ := p.value.([]any)
		if len(items) != 1 || p.node.Elem == nil || last != nil && p.node.IsIn(last) {
			continue
		}
		last = p.node
		if next := p.at.Set(object, distinctItems(b, p.node, items[0], 2)); b.Valid(root, next) {
			object = next.(request.Object)
		}
	}
	return object
}

func asJSON(value any) string {
	encoded, _ := json.Marshal(value) // raw JSON always encodes
	return string(encoded)
}
