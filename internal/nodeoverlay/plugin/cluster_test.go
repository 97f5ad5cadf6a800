package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay/reconciler"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
	"github.com/crdsmith/crdsmith/internal/testing/scenario"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/controller"
	"github.com/crdsmith/crdsmith/tolerant"
)

// storedFaults are specs that only a looser CRD lets in.
var storedFaults = []string{
	`requirements: [], capacity: {example.com/x: "2E6024865272343"}`,
	`requirements: [], capacity: {cpu: 1}`,
	`requirements: [], priceAdjustment: -10`,
	`requirements: [], price: "` + strings.Repeat("9", 310) + `"`,
	`requirements: [{key: a, operator: Gt, values: [x]}], price: "1"`,
}

func TestPreviewAgreesWithTheController(t *testing.T) {
	reasons := map[string]int{}
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := gomega.NewWithT(t)
			in := scenario.New(seed, scenario.Options{Stack: true})
			manifests := manifestsOf(in)
			files := strings.Join(manifests, "")
			var objects []*unstructured.Unstructured
			for _, manifest := range append(manifests,
				nodeOverlay("stored", storedFaults[int(seed)%len(storedFaults)])) {
				objects = append(objects, cluster.Put(t, manifest))
			}
			options, args := controller.Options{Rules: karpenterrules.Default()}, []string(nil)
			if seed%4 != 3 {
				args = []string{"--catalog", write(t, t.TempDir(), "catalog.json", catalogOf(g, in))}
				// The controller gets the types themselves, so the catalog file is under test too.
				options.Source = func(_ context.Context, pool controller.Pool) ([]*overlay.Type, error) {
					return in.Pools[pool.Name[len("pool-")]-'0'].Types, nil
				}
			}
			fromFiles, _ := previewOf(t, files, args...)
			g.Expect(fromFiles.Errors).To(gomega.BeEmpty())
			fromCluster, _ := previewJSON(t, "", append(args, "--cluster")...)
			g.Expect(reconciler.New(options).Sync(t.Context(), cluster.Client)).To(gomega.Succeed())

			g.Expect(fromCluster.Overlays).To(gomega.HaveLen(len(in.Overlays) + 1))
			for _, u := range objects[len(in.Pools):] {
				want := statusOf(t, u)
				reasons[want.Reason]++
				g.Expect(statusPart(fromCluster.overlay(u.GetName()))).To(gomega.Equal(want))
				if u.GetName() != "stored" {
					g.Expect(statusPart(fromFiles.overlay(u.GetName()))).To(gomega.Equal(want))
				}
			}
		})
	}
	gomega.NewWithT(t).Expect(reasons).To(
		gomega.And(gomega.HaveLen(3), gomega.HaveEach(gomega.BeNumerically(">=", 10))))
}

func statusPart(o preview.Overlay) preview.Overlay {
	return preview.Overlay{
		Verdict:          preview.Verdict{Ready: o.Ready, Reason: o.Reason, Message: o.Message},
		MatchedNodePools: o.MatchedNodePools, MatchedInstanceTypes: o.MatchedInstanceTypes,
		MatchedOfferings: o.MatchedOfferings,
	}
}

// statusOf returns what the controller wrote.
func statusOf(t *testing.T, u *unstructured.Unstructured) preview.Overlay {
	g := gomega.NewWithT(t)
	g.Expect(cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(u), u)).To(gomega.Succeed())
	status := &unstructured.Unstructured{Object: map[string]any{"status": u.Object["status"]}}
	stored, err := tolerant.Decode[v1alpha1.NodeOverlay](status)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	s := stored.Status
	validation := meta.FindStatusCondition(s.Conditions, "ValidationSucceeded")
	g.Expect(validation).NotTo(gomega.BeNil())
	ready := meta.IsStatusConditionTrue(s.Conditions, "Ready")
	return preview.Overlay{
		Verdict:              preview.Verdict{Ready: ready, Reason: validation.Reason, Message: validation.Message},
		MatchedNodePools:     int(ptr.Deref(s.MatchedNodePools, 0)),
		MatchedInstanceTypes: int(ptr.Deref(s.MatchedInstanceTypes, 0)),
		MatchedOfferings:     int(ptr.Deref(s.MatchedOfferings, 0)),
	}
}

// manifestsOf returns the pools of a scenario, and then its overlays.
func manifestsOf(in overlay.Input) (manifests []string) {
	requirements := func(list []overlay.Requirement) string {
		var items []string
		for _, r := range list {
			values, _ := json.Marshal(r.Values)
			items = append(items, fmt.Sprintf("{key: %s, operator: %s%s}", r.Key, r.Operator,
				strings.TrimSuffix(", values: "+string(values), ", values: null")))
		}
		return strings.Join(items, ", ")
	}
	for _, p := range in.Pools {
		labels, _ := json.Marshal(p.Labels)
		manifests = append(manifests,
			nodePool(p.Name, strings.Trim(string(labels), "{}"), requirements(p.Requirements)))
	}
	for _, o := range in.Overlays {
		spec, capacity := []string{"requirements: [" + requirements(o.Requirements) + "]"}, []string{}
		if o.Weight > 0 {
			spec = append(spec, fmt.Sprint("weight: ", o.Weight))
		}
		for _, s := range o.Settings {
			if s.Stacks {
				spec = append(spec, "resolutionPolicy: Stack")
			}
			if s.Slot.Key == "" {
				spec = append(spec, fmt.Sprintf("%s: %q", s.Field, s.Text))
			} else {
				capacity = append(capacity, fmt.Sprintf("%s: %q", s.Slot.Key, s.Text))
			}
		}
		manifests = append(manifests,
			nodeOverlay(o.Name, strings.Join(spec, ", ")+", capacity: {"+strings.Join(capacity, ", ")+"}"))
	}
	return manifests
}

func catalogOf(g gomega.Gomega, in overlay.Input) string {
	var out strings.Builder
	g.Expect(scenario.Catalog(in).Write(&out)).To(gomega.Succeed())
	return out.String()
}

func TestFilesOverACluster(t *testing.T) {
	g := gomega.NewWithT(t)
	m5 := "requirements: [" + in(instanceType, "m5.large") + "], "
	cluster.Put(t, nodePool("default", "", ""))
	cluster.Put(t, nodeOverlay("moved", m5+`price: "0.001"`))
	cluster.Put(t, nodeOverlay("kept", "requirements: ["+in(instanceType, "c5.large")+`], price: "5"`))
	cluster.Put(t, nodeOverlay("typo", m5+"capacity: {example.com/x: 1}"))
	files := nodeOverlay("moved", "requirements: ["+in(instanceType, "c5.large")+`], price: "1"`) +
		nodeOverlay("new", "requirements: ["+in(instanceType, "r5.large")+"], capacity: {example.com/y: 1}") +
		nodeOverlay("typo", m5+"capcity: {example.com/x: 2}")

	// A user who may only list shows that nothing else is asked of the cluster.
	name := metav1.ObjectMeta{Name: "lister"}
	g.Expect(cluster.Client.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"karpenter.sh"}, Resources: []string{"nodeoverlays", "nodepools"},
			Verbs: []string{"list"}},
	}})).To(gomega.Succeed())
	g.Expect(cluster.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "lister"},
		Subjects: []rbacv1.Subject{{Kind: "User", Name: "lister"}},
	})).To(gomega.Succeed())
	g.Eventually(func() result { return run(t, "", "preview", "--cluster", "--as", "lister") }).Should(
		gomega.Satisfy(func(r result) bool {
			return r.code == 0
		}))
	g.Expect(run(t, "", "preview", "--cluster", "--as", "nobody").stderr).To(gomega.ContainSubstring("forbidden"))

	d, r := previewOf(t, files, "--cluster", "--as", "lister", "--catalog", exampleCatalog)
	g.Expect(r.code).To(gomega.Equal(1))
	var rows []string
	for _, o := range d.Overlays {
		rows = append(rows, strings.TrimSpace(fmt.Sprint(o.Name, " ", o.Change, " ", o.Reason, " ", o.CurrentReason)))
	}
	g.Expect(rows).To(gomega.ConsistOf("moved configured ValidationSucceeded ValidationSucceeded",
		"kept unchanged Conflict ValidationSucceeded",
		"new created ValidationSucceeded", "typo refused ValidationSucceeded ValidationSucceeded"))
	g.Expect(d.Changes).To(gomega.Equal(&preview.Changes{Prices: 8, Capacities: 1}))
	g.Expect(d.NodePools[0].Before[0].PriceOverlay).To(gomega.Equal("moved"))
	g.Expect(d.Offerings).To(gomega.ContainElement(gomega.And(gomega.HaveField("InstanceType", "m5.large"),
		gomega.HaveField("Price", 0.096), gomega.HaveField("Current.Price", 0.001))))
}

func TestAStoredPoolThatGoCannotRead(t *testing.T) {
	g := gomega.NewWithT(t)
	cluster.Put(t, nodePool("good", "", ""))
	cluster.Put(t, nodePool("bad", "", "")+"  disruption: {consolidateAfter: 1hr}\n")
	cluster.Put(t, nodeOverlay("a", `requirements: [], price: "1"`))
	d, r := previewJSON(t, "", "--cluster", "--catalog", exampleCatalog)
	g.Expect(r.code).To(gomega.Equal(1))
	g.Expect(r.stderr).To(gomega.MatchRegexp(`NodePool "bad" .*spec.disruption.consolidateAfter`))
	g.Expect(d.overlay("a").MatchedNodePools).To(gomega.Equal(1))

	r = run(t, "", "explain", "m5.large", "--cluster", "--catalog", exampleCatalog, "--nodepool", "bad")
	g.Expect(r.code).To(gomega.Equal(2))
	g.Expect(r.stderr).To(gomega.HaveSuffix("explain needs a NodePool that can be read\n"))
}
