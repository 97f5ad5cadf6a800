package deadpath

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/jsonpath"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// follow returns the node that a JSONPath leads to from n. It returns an error if the path surely leads
// nowhere, and neither where the schema does not say. The functions below do the same for one step.
func follow(n *model.Node, path *jsonpath.ListNode) (_ *model.Node, err error) {
	for _, step := range path.Nodes {
		if n == nil {
			break
		}
		switch step := step.(type) {
		case *jsonpath.ListNode:
			n, err = follow(n, step)
		case *jsonpath.FieldNode:
			n, err = field(n, step.Value)
		case *jsonpath.ArrayNode:
			n, err = item(n)
		case *jsonpath.FilterNode:
			n, err = item(n)
			if err == nil {
				_, err = follow(n, step.Left)
			}
		default:
			n = nil // A wildcard, a union or a search may lead to several places.
		}
		if err != nil {
			return nil, err
		}
	}
	return n, nil
}

func field(n *model.Node, name string) (child *model.Node, err error) {
	if n == nil {
		return child, nil
	}
	isResource := func(n *model.Node) bool { return n != nil && (n.Parent == nil || n.Schema.XEmbeddedResource) }
	var known []string
	switch {
	case n.Name == "metadata" && isResource(n.Parent):
		known = metadataFields()
	case n.IsMap():
		return n.Elem, nil
	case !n.IsList() && n.Child(name) != nil:
		return n.Child(name), nil
	case name == "metadata" && isResource(n), !n.IsList() && n.KeepsUnknown():
		return child, nil
	case isResource(n):
		known = []string{"apiVersion", "kind"}
	}
	if slices.Contains(known, name) {
		return child, nil
	}
	for _, f := range n.Fields {
		known = append(known, f.Name)
	}
	return nil, fmt.Errorf("%s has no field %q%s", describe(n), name, text.DidYouMean(name, known))
}

func item(list *model.Node) (*model.Node, error) {
	mayBeAnything := list.Schema.Type == "" && !list.Schema.XIntOrString
	if !list.IsList() && !mayBeAnything {
		return nil, fmt.Errorf("%s is no list", describe(list))
	}
	return list.Elem, nil
}

// metadataFields returns the fields of an object's metadata, which no schema lists.
func metadataFields() (names []string) {
	for f := range reflect.TypeFor[metav1.ObjectMeta]().Fields() {
		names = append(names, model.ParseTag(string(f.Tag)).Name)
	}
	return names
}

func describe(n *model.Node) string { return cmp.Or(n.Path.String(), "the object") }
