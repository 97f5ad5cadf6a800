package compat

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/awslabs/operatorpkg/status"
	"github.com/go-logr/logr"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	karpv1alpha1 "sigs.k8s.io/karpenter/pkg/apis/v1alpha1"

	"github.com/crdsmith/crdsmith/crdtest"
)

func TestKarpentersTypesWorkUnderOurCRDs(t *testing.T) {
	log.SetLogger(logr.Discard())
	server, err := crdtest.Start(filepath.Join("..", "..", "crds"))
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { gomega.NewWithT(t).Expect(server.Stop()).To(gomega.Succeed()) })
	c := client.WithFieldValidation(must(client.New(server.Config, client.Options{})), metav1.FieldValidationStrict)

	var types []string
	for i := range 600 {
		types = append(types, fmt.Sprintf("family%d.metal-48xl", i))
	}
	meta := metav1.ObjectMeta{Name: "a"}
	class := &karpv1.NodeClassReference{Group: "example.com", Kind: "NodeClass", Name: "default"}
	requirements := []karpv1.NodeSelectorRequirementWithMinValues{
		{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: types, MinValues: new(50)},
	}
	amounts := corev1.ResourceList{
		"cpu":            resource.MustParse("1930m"),
		"memory":         resource.MustParse("1.5Gi"),
		"nvidia.com/gpu": resource.MustParse("0"),
	}

	claim := &karpv1.NodeClaim{ObjectMeta: meta, Spec: karpv1.NodeClaimSpec{
		NodeClassRef: class, Requirements: requirements, Resources: karpv1.ResourceRequirements{Requests: amounts},
		Taints: []corev1.Taint{
			{Key: "dedicated", Effect: corev1.TaintEffectNoExecute, TimeAdded: new(metav1.Now())},
		},
		ExpireAfter: karpv1.MustParseNillableDuration("720h"),
	}}
	pool := &karpv1.NodePool{ObjectMeta: meta}
	pool.Spec.Template.Spec = karpv1.NodeClaimTemplateSpec{NodeClassRef: class, Requirements: requirements}
	overlay := &karpv1alpha1.NodeOverlay{ObjectMeta: meta, Spec: karpv1alpha1.NodeOverlaySpec{
		Requirements: []karpv1alpha1.NodeSelectorRequirement{
			{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: types},
		},
	}}

	for object, fill := range map[status.Object]func(){
		claim: func() {
			claim.Status = karpv1.NodeClaimStatus{
				NodeName: "n", ProviderID: "example:///n", ImageID: "i",
				Capacity: amounts, Allocatable: amounts, LastPodEventTime: metav1.Now(),
			}
		},
		pool: func() {
			pool.Status = karpv1.NodePoolStatus{
				Resources: amounts, Nodes: new(int64(3)), NodeClassObservedGeneration: 2,
			}
		},
		overlay: func() {},
	} {
		t.Run(fmt.Sprintf("%T", object), func(t *testing.T) {
			g, ctx := gomega.NewWithT(t), t.Context()
			g.Expect(c.Create(ctx, object)).To(gomega.Succeed())
			fill()
			object.StatusConditions().SetTrue("Custom") // also sets the kind's own conditions to Unknown
			g.Expect(c.Status().Update(ctx, object)).To(gomega.Succeed())

			before := object.DeepCopyObject().(client.Object)
			object.StatusConditions().SetFalse("Custom", "Failed", "for a reason")
			g.Expect(c.Status().Patch(ctx, object, client.MergeFrom(before))).To(gomega.Succeed())

			// A whole update sends the spec again, past the immutability rules.
			object.SetLabels(map[string]string{"a": "b"})
			g.Expect(c.Update(ctx, object)).To(gomega.Succeed())
			g.Expect(object.StatusConditions().Get("Custom").IsFalse()).To(gomega.BeTrue())
			g.Expect(object.StatusConditions().Root().IsUnknown()).To(gomega.BeTrue())
		})
	}
	gomega.NewWithT(t).Expect(claim.Spec.Requirements[0].Values).To(gomega.HaveLen(600))
	gomega.NewWithT(t).Expect(claim.Status.Allocatable).To(gomega.HaveLen(len(amounts)))
}
