package controller

import (
	"os"
	"testing"

	"github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/crdsmith/crdsmith/crdfake"
	storagev1 "github.com/crdsmith/crdsmith/examples/operator/api/v1"
	"github.com/crdsmith/crdsmith/examples/operator/generated/clientset/versioned/scheme"
)

func TestOnlyTheValidatingFakeFindsTheMistake(t *testing.T) {
	g := gomega.NewWithT(t)
	backup := &storagev1.Backup{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db"},
		Spec:       storagev1.BackupSpec{Claim: "data"},
	}
	newFake := func() client.WithWatch {
		return fake.NewClientBuilder().WithScheme(scheme.Scheme).
			WithObjects(backup).WithStatusSubresource(backup).Build()
	}
	reconcileWith := func(c client.Client) error {
		request := reconcile.Request{NamespacedName: client.ObjectKeyFromObject(backup)}
		_, err := (&Reconciler{Client: c}).Reconcile(t.Context(), request)
		return err
	}

	g.Expect(reconcileWith(newFake())).To(gomega.Succeed())

	err := reconcileWith(crdfake.Client(t, newFake(), os.DirFS("../config/crd")))
	g.Expect(apierrors.IsInvalid(err)).To(gomega.BeTrue())
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring(`status.conditions[0].reason: Invalid value`)))
}
