package validation_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/crds"
	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/generated/clientset/versioned"
)

const (
	// Each anchor binds to one branch, so anything may follow a duration.
	outagePattern = `^(([0-9]+(s|m|h))+)|(Never)$`
	// The anchors are right, but the number has no bound.
	correctedPattern = `^(([0-9]+(s|m|h))+|Never)$`
)

// upgradeCluster is a server of its own, since these tests swap the NodePool CRD.
type upgradeCluster struct {
	*gomega.WithT
	t      *testing.T
	client *versioned.Clientset
	crds   *apiextclient.Clientset
}

func TestLooserCRDs(t *testing.T) {
	server, err := crdtest.Start("../crds")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() })
	run := func(name string, test func(upgradeCluster)) {
		t.Run(name, func(t *testing.T) {
			test(upgradeCluster{gomega.NewWithT(t), t, versioned.NewForConfigOrDie(server.Config),
				apiextclient.NewForConfigOrDie(server.Config)})
		})
	}
	run("outage/1hr", func(c upgradeCluster) {
		c.outage(outagePattern, "1hr", `unknown unit "hr"`, "must be a duration")
	})
	run("outage/2562048h", func(c upgradeCluster) {
		c.outage(correctedPattern, "2562048h", "invalid duration", "is too large")
	})
	run("ratcheting", upgradeCluster.ratcheting)
}

func (c upgradeCluster) outage(pattern, value, decodeError, refusal string) {
	pools, ctx := c.client.KarpenterV1().NodePools(), c.t.Context()
	c.install(pattern, value)
	c.Expect(c.create("healthy", "1h")).To(gomega.Succeed())
	c.Expect(c.create("poison", value)).To(gomega.Succeed())
	_, err := pools.List(ctx, metav1.ListOptions{})
	c.Expect(err).To(gomega.MatchError(gomega.ContainSubstring(decodeError)))

	c.Expect(pools.Delete(ctx, "poison", metav1.DeleteOptions{})).To(gomega.Succeed())
	c.install("", value)
	c.Expect(c.create("poison", value)).
		To(gomega.MatchError(gomega.MatchRegexp(`spec\.disruption\.consolidateAfter: .*` + refusal)))
	c.Expect(pools.List(ctx, metav1.ListOptions{})).
		To(gomega.HaveField("Items", gomega.ConsistOf(gomega.HaveField("Name", "healthy"))))
	c.Expect(pools.Delete(ctx, "healthy", metav1.DeleteOptions{})).To(gomega.Succeed())
}

func (c upgradeCluster) ratcheting() {
	// Go reads this, but it is past our bound.
	const stored = "2400000h"
	pools, ctx := c.client.KarpenterV1().NodePools(), c.t.Context()
	c.install(correctedPattern, stored)
	c.Expect(c.create("old", stored)).To(gomega.Succeed())
	c.install("", stored)

	pool, err := pools.Get(ctx, "old", metav1.GetOptions{})
	c.Expect(err).NotTo(gomega.HaveOccurred())
	pool.Spec.Weight = new(int32(5))
	pool, err = pools.Update(ctx, pool, metav1.UpdateOptions{})
	c.Expect(err).NotTo(gomega.HaveOccurred(), "an update that leaves the stricter field alone")

	patch := func(body string, subresource ...string) error {
		_, err := pools.Patch(ctx, "old", types.MergePatchType, []byte(body), metav1.PatchOptions{}, subresource...)
		return err
	}
	tooLarge := gomega.MatchError(gomega.ContainSubstring("is too large"))
	c.Expect(patch(`{"spec":{"disruption":{"consolidateAfter":"2400001h"}}}`)).To(tooLarge)

	info, err := c.client.Discovery().ServerVersion()
	c.Expect(err).NotTo(gomega.HaveOccurred())
	pool.Status.Nodes = new(int64(1))
	_, err = pools.UpdateStatus(ctx, pool, metav1.UpdateOptions{})
	if version.MustParseGeneric(info.GitVersion).LessThan(version.MajorMinor(1, 33)) {
		c.Expect(err).To(tooLarge, "a status write runs every rule, with no ratcheting")
	} else {
		c.Expect(err).NotTo(gomega.HaveOccurred())
	}

	c.Expect(patch(`{"spec":{"disruption":{"consolidateAfter":"Never"}}}`)).To(gomega.Succeed())
	c.Expect(patch(`{"status":{"nodes":2}}`, "status")).To(gomega.Succeed())
}

// install puts our NodePool CRD in place, with consolidateAfter loosened to
// pattern if one is given. It returns once the server's verdict on value shows it.
func (c upgradeCluster) install(pattern, value string) {
	var crd apiextv1.CustomResourceDefinition
	c.Expect(yaml.Unmarshal(crds.NodePool, &crd)).To(gomega.Succeed())
	if pattern != "" {
		disruption := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["disruption"]
		disruption.Properties["consolidateAfter"] = apiextv1.JSONSchemaProps{Type: "string", Pattern: pattern}
	}
	api := c.crds.ApiextensionsV1().CustomResourceDefinitions()
	c.Expect(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		current, err := api.Get(c.t.Context(), crd.Name, metav1.GetOptions{})
		if err == nil {
			current.Spec = crd.Spec
			_, err = api.Update(c.t.Context(), current, metav1.UpdateOptions{})
		}
		return err
	})).To(gomega.Succeed())
	c.Eventually(func() bool {
		return c.create("probe", value, metav1.DryRunAll) == nil
	}, time.Minute).Should(gomega.Equal(pattern != ""))
}

// create posts raw JSON, since the Go types cannot express these values.
func (c upgradeCluster) create(name, consolidateAfter string, dryRun ...string) error {
	body := fmt.Appendf(nil, `{"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": %q}, "spec": {
		"disruption": {"consolidateAfter": %q},
		"template": {"spec": {"requirements": [],
			"nodeClassRef": {"group": "example.com", "kind": "NodeClass", "name": "default"}}}}}`,
		name, consolidateAfter)
	request := c.client.KarpenterV1().RESTClient().Post().Resource("nodepools").Body(body)
	for _, mode := range dryRun {
		request.Param("dryRun", mode)
	}
	return request.Do(c.t.Context()).Error()
}
