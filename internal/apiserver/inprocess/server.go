// Package inprocess serves custom resources from memory, with no process and no socket. The handler is the
// apiserver's own, so defaults, validation, patches, server-side apply, subresources and errors are the real ones.
// What is ours is the storage in place of etcd, and the transport in place of the network.
package inprocess

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apiextensions-apiserver/pkg/client/informers/externalversions"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/endpoints/filters"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// These are kube-apiserver's defaults.
const (
	requestTimeout  = time.Minute
	minWatchTimeout = 30 * time.Minute
	maxRequestSize  = 3 << 20
)

// Server serves the kinds of some CRDs. It runs only during a request, so there is nothing to stop.
type Server struct {
	// Mapper knows every version of every kind.
	Mapper meta.RESTMapper

	handler http.Handler
	memory  *memory
	crds    map[schema.GroupKind]*apiextv1.CustomResourceDefinition
}

// New returns a server with no objects. It takes the CRDs over, and does not check that they would install.
func New(crds []*apiextv1.CustomResourceDefinition, conversion Conversion) (*Server, error) {
	mapper := meta.NewDefaultRESTMapper(nil)
	s := &Server{Mapper: mapper, memory: newMemory(), crds: map[schema.GroupKind]*apiextv1.CustomResourceDefinition{}}
	// The informer never runs: the handler only looks into its cache.
	informer := externalversions.NewSharedInformerFactory(nil, 0).Apiextensions().V1().CustomResourceDefinitions()
	for _, crd := range crds {
		establish(crd)
		conversion.configure(crd)
		addMappings(mapper, crd)
		s.crds[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}] = crd
		if err := informer.Informer().GetIndexer().Add(crd); err != nil {
			return nil, err
		}
	}
	// Without a map here, server-side apply would not go by the CRDs' list types.
	builtInTypes := map[string]*spec.Schema{}
	handler, err := apiserver.NewCustomResourceDefinitionHandler(
		nil, nil, informer, http.HandlerFunc(refuse), s.memory, admission.NewChainHandler(), nil, nil,
		conversion.resolver, 1, authorizerfactory.NewAlwaysAllowAuthorizer(),
		requestTimeout, minWatchTimeout, builtInTypes, maxRequestSize,
	)
	if err != nil {
		return nil, err
	}
	paths := &request.RequestInfoFactory{APIPrefixes: sets.NewString("apis"), GrouplessAPIPrefixes: sets.NewString()}
	s.handler = filters.WithAuditInit(filters.WithRequestInfo(filters.WithWarningRecorder(handler), paths))
	return s, nil
}

// establish does to a CRD what the apiserver's controllers do once it is created.
func establish(crd *apiextv1.CustomResourceDefinition) {
	crd.UID = uuid.NewUUID()
	crd.Status.AcceptedNames = crd.Spec.Names
	// It has no time, since the handler holds back the creates of a kind that is under two seconds old.
	crd.Status.Conditions = []apiextv1.CustomResourceDefinitionCondition{
		{Type: apiextv1.Established, Status: apiextv1.ConditionTrue},
	}
}

func addMappings(mapper *meta.DefaultRESTMapper, crd *apiextv1.CustomResourceDefinition) {
	scope := meta.RESTScopeRoot
	if crd.Spec.Scope == apiextv1.NamespaceScoped {
		scope = meta.RESTScopeNamespace
	}
	names := crd.Spec.Names
	for _, version := range crd.Spec.Versions {
		gv := schema.GroupVersion{Group: crd.Spec.Group, Version: version.Name}
		plural, singular := gv.WithResource(names.Plural), gv.WithResource(names.Singular)
		mapper.AddSpecific(gv.WithKind(names.Kind), plural, singular, scope)
	}
}

// refuse answers what the handler does not serve. A real server says NotFound, but a controller would take
// that for a deleted object, and its test would pass by mistake.
func refuse(w http.ResponseWriter, req *http.Request) {
	err := apierrors.NewBadRequest(req.URL.Path + " is not served: either the kind has another scope, " +
		"or the version is not served, or it needs a conversion webhook")
	responsewriters.ErrorNegotiated(err, apiserver.Codecs, schema.GroupVersion{}, w, req)
}

// Config returns the configuration for a client of the server.
func (s *Server) Config() *rest.Config {
	return &rest.Config{Host: "http://" + host, Transport: transport{s.handler}, QPS: -1}
}

// Versions returns each version of a kind, or nothing if no CRD defines it.
func (s *Server) Versions(kind schema.GroupKind) (versions []schema.GroupVersionKind) {
	if crd := s.crds[kind]; crd != nil {
		for _, version := range crd.Spec.Versions {
			versions = append(versions, kind.WithVersion(version.Name))
		}
	}
	return versions
}

// Seed stores an object unjudged, as if it had been there before its CRD was last changed. It replaces
// one of the same name. It keeps the object's resourceVersion, so that the caller's copy is up to date.
func (s *Server) Seed(object *unstructured.Unstructured) error {
	gvk := object.GroupVersionKind()
	crd := s.crds[gvk.GroupKind()]
	namespaced := crd.Spec.Scope == apiextv1.NamespaceScoped
	switch {
	case namespaced && object.GetNamespace() == "":
		return fmt.Errorf("%s %q needs a namespace", gvk.Kind, object.GetName())
	case !namespaced && object.GetNamespace() != "":
		return fmt.Errorf("%s %q has a namespace, but the kind is cluster-scoped", gvk.Kind, object.GetName())
	case !apihelpers.HasServedCRDVersion(crd, gvk.Version):
		return fmt.Errorf("%s %q: version %s is not served, or needs a conversion webhook",
			gvk.Kind, object.GetName(), gvk.Version)
	}
	revision, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64) // 0 asks for a new one
	object = object.DeepCopy()
	object.SetResourceVersion("")
	object.SetUID(cmp.Or(object.GetUID(), uuid.NewUUID()))
	object.SetGeneration(max(object.GetGeneration(), 1))
	if object.GetCreationTimestamp().Time.IsZero() {
		object.SetCreationTimestamp(metav1.Now())
	}
	data, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	resource := schema.GroupResource{Group: gvk.Group, Resource: crd.Spec.Names.Plural}
	s.memory.seed(path.Join(prefixOf(resource), object.GetNamespace(), object.GetName()), entry{data, revision})
	return nil
}
