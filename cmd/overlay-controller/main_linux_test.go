package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/crds"
	"github.com/crdsmith/crdsmith/generated/clientset/versioned"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
	"github.com/crdsmith/crdsmith/internal/testing/scenario"
)

const pool = `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: default}, spec: {template: {spec: {
  requirements: [], nodeClassRef: {group: example.com, kind: Class, name: default}}}}}`

// putRivals stores two overlays that conflict only if some type is both small and arm64.
func putRivals(t *testing.T) (loser *unstructured.Unstructured) {
	const manifest = `{apiVersion: karpenter.sh/v1alpha1, kind: NodeOverlay, metadata: {name: %s},
  spec: {requirements: [{key: %s, operator: In, values: [%s]}], price: "%d"}}`
	cluster.Put(t, fmt.Sprintf(manifest, "small", "size", "small", 1))
	return cluster.Put(t, fmt.Sprintf(manifest, "arm", "kubernetes.io/arch", "arm64", 2))
}

func catalogWith(armSize string) []byte {
	return fmt.Appendf(nil, `instanceTypes:
- {name: intel, labels: {size: small, kubernetes.io/arch: amd64}, offerings: [{price: 1}]}
- {name: graviton, labels: {size: %s, kubernetes.io/arch: arm64}, offerings: [{price: 1}]}
`, armSize)
}

func statusOf(t *testing.T, name string) func() (v1alpha1.NodeOverlayStatus, error) {
	overlays := versioned.NewForConfigOrDie(cluster.Config).KarpenterV1alpha1().NodeOverlays()
	return func() (v1alpha1.NodeOverlayStatus, error) {
		o, err := overlays.Get(t.Context(), name, metav1.GetOptions{})
		return o.Status, err
	}
}

func hasReason(reason string) gomega.OmegaMatcher {
	return gomega.HaveField("Conditions", gomega.ContainElement(gomega.HaveField("Reason", reason)))
}

func allowed(t *testing.T, what authorizationv1.ResourceAttributes) func() (bool, error) {
	return func() (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + namespace + ":" + account, ResourceAttributes: &what,
		}}
		err := cluster.Client.Create(t.Context(), review)
		return review.Status.Allowed, err
	}
}

var patchStatus = authorizationv1.ResourceAttributes{
	Verb: "patch", Group: "karpenter.sh", Resource: "nodeoverlays", Subresource: "status",
}

func TestLeavesAnotherControllersStatusAlone(t *testing.T) {
	g := gomega.NewWithT(t)
	kubeconfig, _ := deploy(t, "controller")
	g.Eventually(allowed(t, patchStatus)).Should(gomega.BeTrue())
	loser := putRivals(t)
	session := run(t, kubeconfig)
	g.Eventually(statusOf(t, "arm")).Should(hasReason("Conflict"))

	cluster.PatchStatus(t, loser, `{conditions: [
  {type: ValidationSucceeded, status: "True", reason: Theirs, message: "",
   lastTransitionTime: "2024-01-01T00:00:00Z"}]}`)
	g.Eventually(session.Err).Should(gbytes.Say("writes the status of NodeOverlay arm, so this controller does not"))
	g.Consistently(statusOf(t, "arm")).Should(hasReason("Theirs"))

	cluster.PatchStatus(t, loser, "null")
	g.Eventually(statusOf(t, "arm")).Should(hasReason("Conflict"), "a status that was removed is nobody's")
}

func TestTakesAKubeconfigWithOIDC(t *testing.T) {
	g := gomega.NewWithT(t)
	kubeconfig, _ := deploy(t, "controller")
	g.Eventually(allowed(t, patchStatus)).Should(gomega.BeTrue())
	config, err := clientcmd.LoadFromFile(kubeconfig)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	// The service account's token is a JWT that has not expired, so the issuer is never asked.
	config.AuthInfos["test"] = &clientcmdapi.AuthInfo{AuthProvider: &clientcmdapi.AuthProviderConfig{
		Name: "oidc",
		Config: map[string]string{
			"idp-issuer-url": cluster.Config.Host, "client-id": "test", "id-token": config.AuthInfos["test"].Token,
		},
	}}
	g.Expect(clientcmd.WriteToFile(*config, kubeconfig)).To(gomega.Succeed())
	putRivals(t)
	run(t, kubeconfig)
	g.Eventually(statusOf(t, "arm")).Should(hasReason("Conflict"))
}

func TestRunsAsDeployed(t *testing.T) {
	g := gomega.NewWithT(t)
	kubeconfig, args := deploy(t, "controller")
	g.Eventually(allowed(t, patchStatus)).Should(gomega.BeTrue())
	for _, what := range []authorizationv1.ResourceAttributes{
		{Verb: "patch", Group: "karpenter.sh", Resource: "nodeoverlays"},
		{Verb: "patch", Group: "karpenter.sh", Resource: "nodepools", Subresource: "status"},
		{Verb: "list", Resource: "secrets"},
		{Verb: "update", Group: "coordination.k8s.io", Resource: "leases", Namespace: namespace, Name: "another"},
	} {
		g.Expect(allowed(t, what)()).To(gomega.BeFalse(), "%+v", what)
	}

	cluster.Put(t, pool)
	loser := putRivals(t)
	urls := onLoopback(t, args)
	catalog := filepath.Join(t.TempDir(), "catalog.yaml")
	g.Expect(os.WriteFile(catalog, catalogWith("large"), 0o600)).To(gomega.Succeed())
	session := run(t, kubeconfig, append(args, "--catalog", catalog)...)

	g.Eventually(get(urls["8081"] + "/readyz")).Should(gomega.Equal("ok"))
	g.Expect(get(urls["8081"] + "/healthz")()).To(gomega.Equal("ok"))
	g.Eventually(statusOf(t, "arm")).Should(gomega.And(hasReason("Ready"),
		gomega.HaveField("MatchedInstanceTypes", gomega.HaveValue(gomega.BeEquivalentTo(1)))))
	g.Expect(listening(t, session)).To(gomega.Equal(2))

	g.Expect(os.WriteFile(catalog, []byte("instanceTypes: [{title: x}]"), 0o600)).To(gomega.Succeed())
	g.Eventually(session.Err).Should(gbytes.Say("Keeping the last good catalog"))
	g.Expect(statusOf(t, "arm")()).To(hasReason("Ready"))

	g.Expect(os.WriteFile(catalog, catalogWith("small"), 0o600)).To(gomega.Succeed())
	g.Eventually(statusOf(t, "arm")).Should(hasReason("Conflict"))
	g.Eventually(cluster.Events(t, loser)).
		Should(gomega.ConsistOf(gomega.ContainSubstring("for graviton in pool default")))
	g.Expect(get(urls["8080"] + "/metrics")()).To(gomega.And(
		gomega.ContainSubstring(`crdsmith_overlay_overlays{kind="NodeOverlay",state="accepted"} 1`),
		gomega.ContainSubstring(`crdsmith_overlay_overlays{kind="NodeOverlay",state="conflict"} 1`),
		gomega.ContainSubstring(`crdsmith_overlay_undecodable_objects{kind="NodePool"} 0`),
		gomega.MatchRegexp(`crdsmith_overlay_evaluation_duration_seconds_count\{kind="NodeOverlay"\} [1-9]`),
	))

	terminate(t, session)
	lease := &coordinationv1.Lease{}
	g.Expect(cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "overlay-controller"},
		lease)).To(gomega.Succeed())
	g.Expect(lease.Spec.HolderIdentity).To(gomega.HaveValue(gomega.BeEmpty()), "the next replica need not wait")
}

func TestObservesAsDeployed(t *testing.T) {
	g := gomega.NewWithT(t)
	kubeconfig, args := deploy(t, "observe")
	g.Eventually(allowed(t, patchStatus)).Should(gomega.BeFalse())
	loser := putRivals(t)
	urls := onLoopback(t, args)
	session := run(t, kubeconfig, args...)
	g.Eventually(cluster.Events(t, loser)).Should(gomega.ConsistOf(gomega.HavePrefix("Conflict: conflicts with small")))
	g.Expect(get(urls["8080"] + "/metrics")()).To(gomega.ContainSubstring(`state="conflict"} 1`))
	terminate(t, session)
	g.Expect(statusOf(t, "arm")()).To(gomega.BeZero())
}

func TestRunsWithOnlyKubeconfig(t *testing.T) {
	g := gomega.NewWithT(t)
	kubeconfig, _ := deploy(t, "controller")
	g.Eventually(allowed(t, patchStatus)).Should(gomega.BeTrue())
	putRivals(t)
	session := run(t, kubeconfig)
	g.Eventually(statusOf(t, "arm")).
		Should(gomega.And(hasReason("Conflict"), gomega.HaveField("MatchedOfferings", gomega.BeNil())))
	g.Expect(listening(t, session)).To(gomega.BeZero())
	terminate(t, session)
}

func TestProviderAddsToTheRules(t *testing.T) {
	g := gomega.NewWithT(t)
	kubeconfig, _ := deploy(t, "controller")
	const manifest = `{apiVersion: karpenter.sh/v1alpha1, kind: NodeOverlay, metadata: {name: %s}, spec: {%s}}`
	cluster.Put(t, fmt.Sprintf(manifest, "block",
		`requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [block]}]`))
	cluster.Put(t, fmt.Sprintf(manifest, "eni", `requirements: [], capacity: {example.com/eni: 1}`))
	run(t, kubeconfig, "--capacity-types=block", "--refused-resources=example.com/eni")
	g.Eventually(statusOf(t, "block")).Should(hasReason("Ready"))
	g.Eventually(statusOf(t, "eni")).Should(hasReason("RuntimeValidation"))
}

func TestTakesAWSRulesFromAGzippedCatalog(t *testing.T) {
	g := gomega.NewWithT(t)
	kubeconfig, _ := deploy(t, "controller")
	catalog := filepath.Join(t.TempDir(), "catalog.yaml.gz")
	writeCatalog := func(zone string) {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := fmt.Fprintf(w, `instanceTypes: [{name: m5.large, labels: {karpenter.k8s.aws/instance-family: m5},
  offerings: [{price: 1, labels: {topology.kubernetes.io/zone: %s}}]}]`, zone)
		g.Expect(errors.Join(err, w.Close(), os.WriteFile(catalog, packed.Bytes(), 0o600))).To(gomega.Succeed())
	}
	writeCatalog("a")
	cluster.Put(t, pool)
	for name, spec := range map[string]string{
		"efa":   `requirements: [], capacity: {vpc.amazonaws.com/efa: 1}`,
		"class": `requirements: [{key: karpenter.k8s.aws/ec2nodeclass, operator: Exists}], price: "1"`,
		"ebs":   `requirements: [{key: topology.ebs.csi.aws.com/zone, operator: In, values: [a]}], price: "1"`,
	} {
		cluster.Put(t, scenario.OverlayYAML(name, spec))
	}
	matches := func(offerings int) gomega.OmegaMatcher {
		return gomega.HaveField("MatchedOfferings", gomega.HaveValue(gomega.BeEquivalentTo(offerings)))
	}
	run(t, kubeconfig, "--catalog", catalog)
	g.Eventually(statusOf(t, "efa")).Should(hasReason("RuntimeValidation"))
	g.Eventually(statusOf(t, "class")).Should(hasReason("RuntimeValidation"))
	g.Eventually(statusOf(t, "ebs")).Should(matches(1), "AWS takes this key for the zone")

	writeCatalog("another")
	g.Eventually(statusOf(t, "ebs")).Should(matches(0))
}

func TestNamesAPoolThatTheCatalogDoesNotCover(t *testing.T) {
	const forOthers = `instanceTypes:
- {name: m, nodePools: [east], offerings: [{price: 1}]}
- {name: m, nodePools: [west], offerings: [{price: 2}]}
`
	g := gomega.NewWithT(t)
	kubeconfig, _ := deploy(t, "controller")
	uncovered := cluster.Put(t, pool)
	catalog := filepath.Join(t.TempDir(), "catalog.yaml")
	g.Expect(os.WriteFile(catalog, []byte(forOthers), 0o600)).To(gomega.Succeed())
	session := run(t, kubeconfig, "--catalog", catalog)
	g.Eventually(cluster.Events(t, uncovered)).Should(
		gomega.ContainElement(gomega.MatchRegexp("^ListingFailed: .*made for other pools")))

	const forAll = "- {name: c, offerings: [{price: 1}]}"
	g.Expect(os.WriteFile(catalog, []byte(forOthers+forAll), 0o600)).To(gomega.Succeed())
	g.Eventually(session.Err).Should(gbytes.Say(`Judging by some of a pool's types.*NodePool="default"`))
}

func TestSaysWhyItCannotRun(t *testing.T) {
	g := gomega.NewWithT(t)
	kubeconfig, _ := deploy(t, "controller")
	dir := t.TempDir()
	good, bad := filepath.Join(dir, "good.yaml"), filepath.Join(dir, "bad.yaml")
	g.Expect(os.WriteFile(good, catalogWith("large"), 0o600)).To(gomega.Succeed())
	g.Expect(os.WriteFile(bad, []byte("instanceTypes:\n- title: x\n"), 0o600)).To(gomega.Succeed())
	fails := func(session *gexec.Session, why string) {
		t.Helper()
		g.Eventually(session).Should(gexec.Exit(2))
		g.Expect(session.Err).To(gbytes.Say(why))
	}
	fails(run(t, kubeconfig, "--catalog", bad), `bad.yaml:2:.*title`)
	fails(run(t, kubeconfig, "--catalog", filepath.Join(dir, "absent.yaml")), `absent.yaml: no such file`)
	fails(run(t, kubeconfig, "--kubeconfig", bad+".absent"), `reading the kubeconfig: .*no such file`)
	fails(run(t, kubeconfig, "--obsreve"), `unknown flag`)

	// Only a catalog needs pools.
	options := envtest.CRDInstallOptions{CRDs: []*apiextv1.CustomResourceDefinition{clustertest.CRD(crds.NodePool)}}
	g.Expect(envtest.UninstallCRDs(cluster.Config, options)).To(gomega.Succeed())
	defer func() { g.Expect(envtest.InstallCRDs(cluster.Config, options)).Error().NotTo(gomega.HaveOccurred()) }()
	discovery := versioned.NewForConfigOrDie(cluster.Config).Discovery()
	g.Eventually(func() error {
		_, err := discovery.ServerResourcesForGroupVersion("karpenter.sh/v1")
		return err
	}).Should(gomega.HaveOccurred())
	fails(run(t, kubeconfig, "--catalog", good), `the CRD of NodePool.karpenter.sh is not installed`)
	putRivals(t)
	run(t, kubeconfig)
	g.Eventually(statusOf(t, "arm")).Should(hasReason("Conflict"))
}
