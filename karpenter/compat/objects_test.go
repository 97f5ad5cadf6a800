package compat

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	strictjson "sigs.k8s.io/json"

	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

const draws = 1500

// server creates an object and then writes its status, offline.
func server(d definition) func(request.Object) request.Reply {
	v := must(admit.New(d.crd, d.crd.Spec.Versions[0].Name, release.Newest))
	return func(object request.Object) request.Reply { return v.Store(object, true) }
}

// through decodes an object strictly into a Go type, and encodes it again.
func through(t *testing.T, d definition, object request.Object) request.Object {
	typed := d.empty.DeepCopyObject()
	if unknown, err := strictjson.UnmarshalStrict(must(json.Marshal(object)), typed); err != nil || len(unknown) > 0 {
		t.Fatalf("%T cannot decode %v: %v %v", typed, object, err, unknown)
	}
	var encoded request.Object
	return *must(&encoded, utiljson.Unmarshal(must(json.Marshal(typed)), &encoded))
}

// withoutBlanks drops nulls, empty strings and empty objects, which Go types write for fields that were absent.
func withoutBlanks(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, child := range value {
			if child = withoutBlanks(child); child != nil && child != "" {
				kept[name] = child
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = withoutBlanks(item)
		}
		return kept
	default:
		return value
	}
}

// visit calls found with the path of each part of a schema, or only of those that value has.
func visit(path string, s *apiextv1.JSONSchemaProps, value any, found func(string)) {
	found(path)
	for step, child := range children(s) {
		switch value := value.(type) {
		case nil:
			visit(path+step, child, nil, found)
		case []any:
			for _, item := range value {
				visit(path+step, child, item, found)
			}
		case map[string]any:
			for name, field := range value {
				if step == "[*]" || step == "."+name {
					visit(path+step, child, field, found)
				}
			}
		}
	}
}

func TestValidObjectsPassThroughBothTypes(t *testing.T) {
	for kind, k := range kinds {
		t.Run(kind, func(t *testing.T) {
			g, theirServer, ourServer := generator{Rand: rand.New(rand.NewPCG(1, 1))}, server(k.theirs), server(k.ours)
			untried, valid := sets.New[string](), 0
			visit("", k.theirs.schema(), nil, func(path string) { untried.Insert(path) })
			for range draws {
				drawn := g.object(k.theirs)
				theirs, ours := theirServer(drawn), ourServer(drawn)
				if theirs.Admitted() != ours.Admitted() {
					t.Fatalf("%v\nKarpenter: %v\ncrdsmith: %v", drawn, theirs.Causes, ours.Causes)
				}
				if !ours.Admitted() {
					continue
				}
				valid++
				stored := ours.Stored
				visit("", k.theirs.schema(), stored, func(path string) { untried.Delete(path) })
				for route, got := range map[string]request.Object{
					"Karpenter's defaulting": theirs.Stored,
					"our type":               through(t, k.ours, stored),
					"ours, then Karpenter's": through(t, k.theirs, through(t, k.ours, stored)),
					"Karpenter's, then ours": through(t, k.ours, through(t, k.theirs, stored)),
				} {
					if want, got := withoutBlanks(stored), withoutBlanks(got); !reflect.DeepEqual(want, got) {
						t.Fatalf("%s changed the object:\n%s", route, cmp.Diff(want, got))
					}
				}
			}
			t.Logf("%d of %d objects were valid", valid, draws)
			if len(untried) > 0 {
				t.Errorf("no valid object had %v", sets.List(untried))
			}
		})
	}
}

// The table of differences cannot see inside a rule or a pattern. This can.
func TestWhatKarpenterRefusesStaysRefused(t *testing.T) {
	for kind, k := range kinds {
		g, theirServer, ourServer := generator{rand.New(rand.NewPCG(2, 2)), 25}, server(k.theirs), server(k.ours)
		for range 2 * draws {
			drawn := g.object(k.theirs)
			if !ourServer(drawn).Admitted() {
				continue
			}
			if theirs := theirServer(drawn); !theirs.Admitted() {
				t.Errorf("%s: we admit what Karpenter refuses: %v", kind, theirs.Causes)
			}
		}
	}
}
