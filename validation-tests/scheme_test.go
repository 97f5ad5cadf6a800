package validation_test

import (
	"testing"

	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	karpenterv1 "github.com/crdsmith/crdsmith/apis/karpenter/v1"
	_ "github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay/reconciler"
)

// Karpenter registers its own types there, and a second set would panic.
func TestGlobalSchemeIsLeftAlone(t *testing.T) {
	if group := karpenterv1.SchemeGroupVersion.Group; clientgoscheme.Scheme.IsGroupRegistered(group) {
		t.Errorf("importing our packages registered %s in client-go's scheme", group)
	}
}
