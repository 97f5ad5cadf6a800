package input

import (
	"fmt"
	"strings"
	"sync"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	v1 "github.com/crdsmith/crdsmith/apis/karpenter/v1"
	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/crds"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/text"
)

// kind is one of the two kinds that a preview is about.
type kind struct {
	schema.GroupVersionKind
	plural string
	// server compiles the kind's CRD on first use.
	server func() (*server, error)
}

var (
	overlayKind = newKind(v1alpha1.SchemeGroupVersion.WithKind("NodeOverlay"), "nodeoverlays")
	poolKind    = newKind(v1.SchemeGroupVersion.WithKind("NodePool"), "nodepools")
)

// server is the offline apiserver for one kind.
type server struct {
	validator *admit.Validator
	schema    *apiextv1.JSONSchemaProps
}

func newKind(gvk schema.GroupVersionKind, plural string) *kind {
	return &kind{gvk, plural, sync.OnceValues(func() (*server, error) {
		data, err := crds.FS.ReadFile(gvk.Group + "_" + plural + ".yaml")
		crd := &apiextv1.CustomResourceDefinition{}
		if err == nil {
			err = yaml.Unmarshal(data, crd)
		}
		if err != nil {
			return nil, fmt.Errorf("the built-in CRD of %s: %w", gvk.Kind, err)
		}
		s := &server{}
		for _, v := range crd.Spec.Versions {
			if v.Name == gvk.Version {
				s.schema = v.Schema.OpenAPIV3Schema
			}
		}
		s.validator, err = admit.New(crd, gvk.Version, release.Newest)
		return s, err
	})}
}

// classify returns the kind of o, or nil. It reports an object that was meant to be of one of ours, but is not.
func (in *Input) classify(o manifest.Object) *kind {
	group, _, _ := strings.Cut(o.APIVersion(), "/")
	ours := group == overlayKind.Group
	for _, k := range []*kind{overlayKind, poolKind} {
		want := k.GroupVersion().String()
		if o.Kind() != k.Kind {
			continue
		}
		if o.APIVersion() == want {
			return k
		}
		// Other projects have a NodePool too.
		_, near := text.Nearest(group, []string{k.Group})
		if near || !strings.Contains(group, ".") {
			in.errorf(o.Pos("apiVersion"), "%s %q: apiVersion is %q; it must be %s",
				k.Kind, o.Name(), o.APIVersion(), want)
		}
		return nil
	}
	known := []string{overlayKind.Kind, poolKind.Kind}
	switch suggestion := text.DidYouMean(o.Kind(), known); {
	case ours && o.Kind() == "":
		in.errorf(o.Pos("kind"), "the object has no kind; this command reads %s", strings.Join(known, " and "))
	case ours && suggestion != "":
		in.errorf(o.Pos("kind"), "%s has no kind %q%s", group, o.Kind(), suggestion)
	case o.Kind() == "" && o.APIVersion() == "" && o.Content["spec"] != nil && o.Content["metadata"] != nil:
		in.errorf(o.Pos(""), "the object has no apiVersion and no kind")
	}
	return nil
}
