package install

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apiextclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/testing/blind"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// TestBlindInstall puts a random rule on the values of a map, and asks a real server for the largest
// maxProperties with which it installs. The offline verdict must be the server's on both sides of that
// edge, which holds the estimate of the cost to the server's as well as the verdict on compiling.
func TestBlindInstall(t *testing.T) {
	const rulesInRound = 20
	s := startServer(t)
	installed, refused := 0, 0
	for seed := range blind.Seeds(t, 2) {
		random := rand.New(rand.NewPCG(seed, 0))
		for range rulesInRound {
			crd := randomCRD(random)
			if s.install(withCopies(crd, 1)) != nil {
				s.agreesOn(withCopies(crd, 1))
				refused++
				continue
			}
			installed++
			s.agreesOnTheEdge(crd)
			if random.IntN(4) == 0 {
				s.agreesOn(crd)
			}
		}
	}
	t.Logf("Kubernetes %s installed %d rules and refused %d", s.release, installed, refused)
	gomega.NewWithT(t).Expect(installed).To(gomega.BeNumerically(">", 0))
}

// TestTheResultOfALoopIsPricedAsTheServerDoes has rules that random ones seldom are. Before 1.33, the boolean that a
// loop returns is taken to be as large as what it loops over.
func TestTheResultOfALoopIsPricedAsTheServerDoes(t *testing.T) {
	s := startServer(t)
	for _, rule := range []string{
		"has(self.long) == [].all(x, has(self.short))",
		"has(self.long) != {}.exists(x, true)",
		"self.list.all(x, true) == self.labels.exists_one(x, true)",
		"self.list.filter(x, true).all(x, true) != (self.flag ? self.ints.exists(x, true) : false)",
		"self.items.all(x, x.tags.all(y, true) == self.list.all(y, true))",
		"self.short.findAll('a').all(x, true) == ['a', 'b'].all(x, true)",
	} {
		s.agreesOnTheEdge(crdWith(rand.New(rand.NewPCG(3, 0)), apiextv1.ValidationRule{Rule: rule}))
	}
}

// randomCRD returns a CRD whose spec is a map without a bound. Its values have a random rule.
func randomCRD(random *rand.Rand) *apiextv1.CustomResourceDefinition {
	rule := apiextv1.ValidationRule{Rule: randomExpression(random, "bool", 1+random.IntN(4), nil)}
	if random.IntN(6) == 0 {
		rule.MessageExpression = randomExpression(random, "string", 2, nil)
	}
	if random.IntN(20) == 0 {
		rule.Rule = "(oldSelf.?short.orValue('') == self.long || " + rule.Rule + ")"
		rule.OptionalOldSelf = new(true)
	}
	return crdWith(random, rule)
}

// crdWith is randomCRD for a given rule.
func crdWith(random *rand.Rand, rule apiextv1.ValidationRule) *apiextv1.CustomResourceDefinition {
	crd := widget.Spec(`{type: object, additionalProperties:
    {type: object, x-kubernetes-embedded-resource: true, properties: {` + randomFields(random) + `}}}`)
	values := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].AdditionalProperties.Schema
	// Enough copies of a rule meet the budget of the whole CRD first.
	values.XValidations = slices.Repeat([]apiextv1.ValidationRule{rule}, pick(random, 1, 1, 1, 1, 1, 1, 1, 12))
	return crd
}

func withCopies(crd *apiextv1.CustomResourceDefinition, n int) *apiextv1.CustomResourceDefinition {
	crd = crd.DeepCopy()
	fields := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
	spec := fields["spec"]
	spec.MaxProperties = new(int64(n))
	fields["spec"] = spec
	return crd
}

// server is a real apiserver, and the release that it says it is.
type server struct {
	t       *testing.T
	crds    apiextclient.CustomResourceDefinitionInterface
	release release.Release
}

func startServer(t *testing.T) server {
	g := gomega.NewWithT(t)
	started, err := crdtest.Start()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { _ = started.Stop() })
	client := clientset.NewForConfigOrDie(started.Config)
	s := server{t: t, crds: client.ApiextensionsV1().CustomResourceDefinitions()}
	info, err := client.Discovery().ServerVersion()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	s.release, err = release.Parse(info.GitVersion)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	return s
}

// install returns the server's refusal of a CRD, and stores nothing.
func (s server) install(crd *apiextv1.CustomResourceDefinition) error {
	dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	_, err := s.crds.Create(s.t.Context(), crd, dryRun)
	if err != nil && !apierrors.IsInvalid(err) {
		s.t.Fatalf("%s\n%v", describe(crd), err)
	}
	return err
}

var overBudgetBy = regexp.MustCompile(`by factor of (?:more than )?([\d.]+)x`)

// mostCopies returns the largest bound with which a CRD installs. It comes from above, by the factor in each refusal.
func (s server) mostCopies(crd *apiextv1.CustomResourceDefinition) int {
	for copies := 1 << 24; ; {
		refusal := s.install(withCopies(crd, copies))
		if refusal == nil {
			return copies
		}
		match := overBudgetBy.FindStringSubmatch(refusal.Error())
		if match == nil {
			s.t.Fatalf("%s\n%v", describe(crd), refusal)
		}
		// The factor has six decimals below 1.5, and one above. Take the least that it may stand for.
		factor, _ := strconv.ParseFloat(match[1], 64)
		rounding := 1e-6
		if factor >= 1.5 {
			rounding = 0.05
		}
		copies = min(copies-1, int(float64(copies)/(factor-rounding)))
	}
}

// agreesOnTheEdge is agreesOn for the largest bound with which a CRD installs, and for the next.
func (s server) agreesOnTheEdge(crd *apiextv1.CustomResourceDefinition) {
	edge := s.mostCopies(crd)
	s.agreesOn(withCopies(crd, edge))
	s.agreesOn(withCopies(crd, edge+1))
}

// agreesOn fails the test unless the rule install says of a CRD what the server does.
func (s server) agreesOn(crd *apiextv1.CustomResourceDefinition) {
	g := gomega.NewWithT(s.t)
	refusal := s.install(crd)
	isForLaterReleases := func(f report.Finding) bool { return f.AdmittedBefore != "" }
	found := slices.DeleteFunc(findIn(s.t, s.release, crd), isForLaterReleases)
	g.Expect(found.HasErrors()).To(gomega.Equal(refusal != nil),
		"%s\nKubernetes %s says: %v\ncheck says: %v", describe(crd), s.release, refusal, found)
	if refusal != nil && s.release != release.Oldest {
		g.Expect(findIn(s.t, release.Oldest, crd).HasErrors()).To(gomega.BeTrue(),
			"%s\npasses for all releases, but Kubernetes %s says: %v", describe(crd), s.release, refusal)
	}
}

func describe(crd *apiextv1.CustomResourceDefinition) string {
	text, _ := json.Marshal(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
	return string(text)
}
