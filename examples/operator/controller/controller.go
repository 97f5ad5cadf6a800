// Package controller is a small reconciler with a common mistake, which a plain fake client lets through.
package controller

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	storagev1 "github.com/crdsmith/crdsmith/examples/operator/api/v1"
)

// Reconciler marks each Backup as ready.
type Reconciler struct{ Client client.Client }

// Reconcile can never succeed on a cluster: the reason of a condition must not hold a space.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	var backup storagev1.Backup
	if err := r.Client.Get(ctx, req.NamespacedName, &backup); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	meta.SetStatusCondition(&backup.Status.Conditions,
		metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "Copy scheduled"})
	return reconcile.Result{}, r.Client.Status().Update(ctx, &backup)
}
