// Command client shows the generated clientset: it prices spot capacity 10%
// lower with a NodeOverlay, and lists the overlays in the cluster of $KUBECONFIG.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	karpenterv1 "github.com/crdsmith/crdsmith/apis/karpenter/v1"
	apply "github.com/crdsmith/crdsmith/generated/applyconfiguration/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/generated/clientset/versioned"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	kubeconfig := clientcmd.NewDefaultClientConfigLoadingRules()
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(kubeconfig, nil).ClientConfig()
	if err != nil {
		return err
	}
	client, err := versioned.NewForConfig(config)
	if err != nil {
		return err
	}
	overlays := client.KarpenterV1alpha1().NodeOverlays()

	spot := apply.NodeSelectorRequirement().
		WithKey(karpenterv1.CapacityTypeLabelKey).WithOperator(corev1.NodeSelectorOpIn).WithValues("spot")
	overlay := apply.NodeOverlay("prefer-spot").
		WithSpec(apply.NodeOverlaySpec().WithRequirements(spot).WithPriceAdjustment("-10%"))
	if _, err := overlays.Apply(ctx, overlay, metav1.ApplyOptions{FieldManager: "example"}); err != nil {
		return err
	}

	list, err := overlays.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, o := range list.Items {
		change, ok, err := o.Spec.PriceChange()
		if err != nil {
			return fmt.Errorf("overlay %s: %w", o.Name, err)
		}
		if ok {
			fmt.Fprintf(out, "%s: %s turns a price of 1.00 into %.2f\n", o.Name, change, change.Apply(1))
		}
	}
	return nil
}
