package release_test

import (
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/environment"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

var cluster clustertest.Cluster

var widgets = widget.CRD(`{type: object, properties: {
  spec: {type: object, properties: {
    count: {type: integer, format: int32},
    total: {type: integer},
    addresses: {type: array, format: ipv4, items: {type: string}},
    ratio: {type: number, format: float},
    short: {type: string, format: k8s-short-name},
    long: {type: string, format: k8s-long-name},
    pair: {type: object, properties: {a: {type: string, nullable: true}, a__dot__b: {type: string}},
      x-kubernetes-validations: [{rule: self == self}]},
    owner: {type: string, x-kubernetes-validations: [{rule: "self != 'root'"}]}}},
  status: {type: object, properties: {ready: {type: integer, minimum: 0}}}}}`)

func TestMain(m *testing.M) {
	// A second version that admits anything is the way to store what v1 refuses.
	loose := widget.CRD("{type: object, x-kubernetes-preserve-unknown-fields: true}").Spec.Versions[0]
	loose.Name, loose.Storage = "loose", false
	widgets.Spec.Versions = append(widgets.Spec.Versions, loose)
	cluster.Main(m, widgets.DeepCopy())
}

// server is the real apiserver, and the release that it says it is.
type server struct {
	*gomega.WithT
	t       *testing.T
	crds    *clientset.Clientset
	release release.Release
	patch   uint
}

func connect(t *testing.T) server {
	s := server{WithT: gomega.NewWithT(t), t: t, crds: clientset.NewForConfigOrDie(cluster.Config)}
	info, err := s.crds.Discovery().ServerVersion()
	s.Expect(err).NotTo(gomega.HaveOccurred())
	s.release, err = release.Parse(info.GitVersion)
	s.Expect(err).NotTo(gomega.HaveOccurred())
	s.patch = version.MustParseGeneric(info.GitVersion).Patch()
	return s
}

// admitted tells an admission from a refusal, and fails the test on any other error.
func (s server) admitted(err error) bool {
	if !apierrors.IsInvalid(err) {
		s.Expect(err).NotTo(gomega.HaveOccurred())
	}
	return err == nil
}

// refuses reports whether the server refuses a spec. An offline one of the same release must agree.
func (s server) refuses(spec string) bool {
	offline, err := admit.New(widgets, "v1", s.release)
	s.Expect(err).NotTo(gomega.HaveOccurred())
	predicted := offline.Store(widget.Object("spec: "+spec), false).Admitted()
	s.Expect(s.admits(spec)).To(gomega.Equal(predicted), "the offline verdict on %s", spec)
	return !predicted
}

func (s server) admits(spec string) bool {
	object := &unstructured.Unstructured{Object: widget.Object("spec: " + spec)}
	return s.admitted(cluster.Client.Create(s.t.Context(), object, client.DryRunAll))
}

// installs reports whether the server takes a CRD whose spec has the given schema.
func (s server) installs(schema string) bool {
	_, err := s.tryCRD(widget.Spec(schema))
	return s.admitted(err)
}

// tryCRD returns what the server would store of a CRD.
func (s server) tryCRD(crd *apiextv1.CustomResourceDefinition) (*apiextv1.CustomResourceDefinition, error) {
	crd.Name = "gadgets.example.com"
	crd.Spec.Names = apiextv1.CustomResourceDefinitionNames{Kind: "Gadget", Plural: "gadgets"}
	dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	return s.crds.ApiextensionsV1().CustomResourceDefinitions().Create(s.t.Context(), crd, dryRun)
}

// serves reports whether the server answers a request for a kind whose spec has the given schema.
func (s server) serves(group, schema string) bool {
	crd := widget.Spec(schema)
	crd.Name, crd.Spec.Group = "widgets."+group, group
	_, err := s.crds.ApiextensionsV1().CustomResourceDefinitions().Create(s.t.Context(), crd, metav1.CreateOptions{})
	s.Expect(err).NotTo(gomega.HaveOccurred())
	return clustertest.Serves(s.t, s.crds.Discovery().RESTClient(), crd)
}

// takes reports whether the server takes a rule on an embedded resource with a short and a long string, and a list.
func (s server) takes(rule string) bool {
	return s.installs(`{type: object, x-kubernetes-embedded-resource: true, properties: {
    short: {type: string, maxLength: 8}, long: {type: string}, count: {type: integer},
    list: {type: array, maxItems: 100, items: {type: string, maxLength: 8}}},
    x-kubernetes-validations: [{rule: "` + rule + `"}]}`)
}

// taking and refusing observe a feature by one rule. The server has to take control, which is much like it.
func taking(rule, control string) func(server) bool {
	return func(s server) bool {
		s.Expect(s.takes(control)).To(gomega.BeTrue(), control)
		return s.takes(rule)
	}
}

func refusing(rule, control string) func(server) bool {
	return func(s server) bool { return !taking(rule, control)(s) }
}

// writeStatus stores a spec, valid or not, and then writes a status through v1.
func (s server) writeStatus(spec, status string) error {
	stored := cluster.Put(s.t, `{apiVersion: example.com/loose, kind: Widget,
    metadata: {name: stored, namespace: default}, spec: `+spec+"}")
	stored.SetAPIVersion("example.com/v1")
	stored.Object["status"] = widget.Value(status)
	return cluster.Client.Status().Update(s.t.Context(), stored)
}

// observations each find out whether the server has a feature.
var observations = []struct {
	name    string
	feature release.Feature
	observe func(server) bool
}{
	{"the field of a status error", release.StatusErrorPaths, func(s server) bool {
		cause, _ := apierrors.StatusCause(s.writeStatus("{}", "{ready: -1}"), metav1.CauseTypeFieldValueInvalid)
		s.Expect(cause.Field).To(gomega.BeElementOf("status.ready", "ready"))
		return cause.Field == "status.ready"
	}},
	{"a field called namespace", release.ReservedWordFields, func(s server) bool {
		reading := func(name string) string {
			return `{type: object, properties: {namespace: {type: string}},
    x-kubernetes-validations: [{rule: "self.` + name + ` != ''"}]}`
		}
		s.Expect(s.installs(reading("__namespace__"))).To(gomega.BeTrue())
		return s.installs(reading("namespace"))
	}},
	{"a status write beside a refused spec", release.StatusRatcheting, func(s server) bool {
		return s.admitted(s.writeStatus("{owner: root}", "{ready: 1}"))
	}},
	{"a rule on a short int-or-string", release.IntOrStringCost, func(s server) bool {
		listOf := func(itemType string) string {
			return `{type: array, maxItems: 1000, items: {` + itemType + `, maxLength: 10,
    x-kubernetes-validations: [{rule: "self.matches('^[a-z]+$')"}]}}`
		}
		s.Expect(s.installs(listOf("type: string"))).To(gomega.BeTrue())
		return s.installs(listOf("x-kubernetes-int-or-string: true"))
	}},
	{"k8s-short-name", release.NameFormats, func(s server) bool { return s.refuses("{short: a.b}") }},
	{"k8s-long-name", release.NameFormats, func(s server) bool { return s.refuses("{long: A}") }},
	{"int32", release.NumberFormats, func(s server) bool { return s.refuses("{count: 2147483648}") }},
	{"a float that is nearly whole", release.NumberFormats, func(s server) bool {
		return s.refuses("{total: 30.000000000000004}")
	}},
	{"a string for a list with a format", release.StringOnlyFormats, func(s server) bool {
		return s.refuses("{addresses: 10.0.0.1}")
	}},
	{"float", release.NumberFormats, func(s server) bool { return s.refuses("{ratio: 1.0e+39}") }},
	{"a selectable field", release.SelectableFields, func(s server) bool {
		crd := widget.Spec("{type: string}")
		crd.Spec.Versions[0].SelectableFields = []apiextv1.SelectableField{{JSONPath: ".spec"}}
		stored, err := s.tryCRD(crd)
		s.Expect(err).NotTo(gomega.HaveOccurred())
		return len(stored.Spec.Versions[0].SelectableFields) > 0
	}},
	{"== beside a null", release.ObjectEquality, func(s server) bool {
		s.Expect(s.admits("{pair: {a: x}}")).To(gomega.BeTrue())
		return s.admits("{pair: {a: null}}")
	}},
	{"== beside a name like an escape", release.ObjectEquality, func(s server) bool {
		return s.admits("{pair: {a__dot__b: x}}")
	}},
	{"an int-or-string with lists in it", release.StrayItems, func(s server) bool {
		listOf := func(items string) string {
			return `{type: object, x-kubernetes-validations: [{rule: "true"}],
    properties: {a: {type: array, x-kubernetes-int-or-string: true, items: ` + items + `}}}`
		}
		s.Expect(s.serves("flat.example.com", listOf("{type: string}"))).To(gomega.BeTrue())
		served := s.serves("nested.example.com", listOf("{type: array, items: {type: string}}"))
		if s.release == 30 && s.patch >= 4 {
			s.Expect(served).To(gomega.BeTrue())
			return false // a release has a feature only if all its patches do
		}
		return served
	}},

	{"optional_type", release.OptionalTypeName, taking("type(self.?short) == optional_type", "self.?short.hasValue()")},
	{"optMap after optMap", release.ChainedOptMap,
		taking("self.?count.optMap(x, x).optMap(x, x).hasValue()", "self.?count.optMap(x, x).hasValue()")},
	{"optMap after filter", release.ChainedOptMap,
		taking("[1].filter(x, true)[?0].optMap(x, x).hasValue()", "[1][?0].optMap(x, x).hasValue()")},
	{"first", release.OptionalLists, taking("self.list.first().hasValue()", "self.list[?0].hasValue()")},
	{"last", release.OptionalLists, taking("self.list.last().hasValue()", "self.list[?0].hasValue()")},
	{"unwrap", release.OptionalLists, taking("size(optional.unwrap([self.?short])) > 0", "size([?self.?short]) > 0")},
	{"unwrapOpt", release.OptionalLists, taking("size([self.?short].unwrapOpt()) > 0", "size([?self.?short]) > 0")},
	{"backquotes", release.QuotedFields, taking("has(self.`short`)", "has(self.short)")},
	{"a format string", release.FormatChecks, refusing("'%d %d'.format([1]) != ''", "'%d'.format([1]) != ''")},
	{"duration of an int", release.NoDurationOfInt,
		refusing("duration(self.count) > duration('1s')", "duration(self.short) > duration('1s')")},

	{"== on quantities", release.EqualityCost,
		taking("quantity(self.short) == quantity('1')", "quantity(self.short).compareTo(quantity('1')) == 0")},
	{"== on URLs", release.EqualityCost, taking("url(self.short) == url('/a')", "url(self.short).getHost() == 'a'")},
	{"== on optional integers", release.TrackedSizes, taking("self.?count == optional.of(1)", "self.count == 1")},
	{"a size through dyn", release.TrackedSizes, taking("dyn(self.short).contains('a')", "self.short.contains('a')")},
	{"the variable of optMap", release.TrackedSizes,
		refusing("self.?short.optMap(x, x.contains('a')).hasValue()", "self.?short.optMap(x, x == 'a').hasValue()")},
	{"the length of a name", release.NameCost,
		taking("self.list.all(x, self.metadata.name.contains(x))", "self.list.all(x, self.short.contains(x))")},
	{"matches as a function", release.GlobalMatchesCost,
		refusing("self.list.all(x, matches(self.long, x))", "self.list.all(x, matches(self.short, x))")},
}

func TestTheServerDoesWhatTheTableSays(t *testing.T) {
	observed := map[release.Feature]bool{}
	for _, o := range observations {
		observed[o.feature] = true
		t.Run(o.name, func(t *testing.T) {
			s := connect(t)
			s.Expect(o.observe(s)).To(gomega.Equal(s.release.Has(o.feature)), "on Kubernetes %s", s.release)
		})
	}
	gomega.NewWithT(t).Expect(observed).To(gomega.HaveLen(release.FeatureCount))
}

func TestTheServerHasTheLibrariesOfItsCompatibilityVersion(t *testing.T) {
	s := connect(t)
	env := environment.MustBaseEnvSet(s.release.CompatibilityVersion()).NewExpressionsEnv()
	for _, rule := range []string{
		"sets.contains([1], [1])", "isIP('::1')", "isCIDR('::/0')", "format.named('uri').hasValue()",
		"[1].all(i, x, i < x)", "isSemver('1.0.0')", "[1].distinct() == [1]", "[1].includes(1)", "'a'.reverse() == 'a'",
	} {
		_, issues := env.Compile(rule)
		s.Expect(s.takes(rule)).To(gomega.Equal(issues.Err() == nil), "%s on Kubernetes %s", rule, s.release)
	}
}

func TestNewestIsTheLinkedRelease(t *testing.T) {
	linked := environment.DefaultCompatibilityVersion().String()
	gomega.NewWithT(t).Expect(release.Newest.CompatibilityVersion().String()).To(gomega.Equal(linked))
}
