// Package operator_test uses the example's generated clients on a real apiserver.
package operator_test

import (
	"testing"
	"time"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1apply "k8s.io/client-go/applyconfigurations/meta/v1"

	"github.com/crdsmith/crdsmith/crdtest"
	apply "github.com/crdsmith/crdsmith/examples/operator/generated/applyconfiguration/api/v1"
	"github.com/crdsmith/crdsmith/examples/operator/generated/clientset/versioned"
)

// Extract must agree with the apiserver about who owns which field.
func TestEachManagerExtractsWhatItApplied(t *testing.T) {
	g := gomega.NewWithT(t)
	server, err := crdtest.Start("config/crd/bases")
	g.Expect(err).To(gomega.Succeed())
	t.Cleanup(func() { g.Expect(server.Stop()).To(gomega.Succeed()) })
	backups := versioned.NewForConfigOrDie(server.Config).StorageV1().Backups("default")

	backup := func(manager string) *apply.BackupApplyConfiguration {
		return apply.Backup("db", "default").WithLabels(map[string]string{manager: "yes"}).
			WithFinalizers("example.com/" + manager)
	}
	status := func(condition string) *apply.BackupApplyConfiguration {
		return apply.Backup("db", "default").WithStatus(apply.BackupStatus().WithConditions(metav1apply.Condition().
			WithType(condition).WithStatus(metav1.ConditionTrue).WithReason("Done").WithMessage("").
			WithLastTransitionTime(metav1.Unix(1e9, 0))))
	}
	owner := func() *metav1apply.OwnerReferenceApplyConfiguration {
		return metav1apply.OwnerReference().WithAPIVersion("v1").WithKind("ConfigMap").WithName("owner")
	}
	user := backup("user").WithOwnerReferences(owner().WithUID("1")).
		WithSpec(apply.BackupSpec().WithClaim("data").WithInterval(metav1.Duration{Duration: time.Hour}))
	admin := backup("admin").WithOwnerReferences(owner().WithUID("2")).
		WithSpec(apply.BackupSpec().WithQuota(resource.MustParse("10Gi")))

	as := func(manager string) metav1.ApplyOptions { return metav1.ApplyOptions{FieldManager: manager} }
	g.Expect(backups.Apply(t.Context(), user, as("user"))).To(gomega.HaveField("Spec.Keep", int32(7)))
	g.Expect(backups.Apply(t.Context(), admin, as("admin"))).To(gomega.HaveField("Spec.Claim", "data"))
	g.Expect(backups.ApplyStatus(t.Context(), status("Ready"), as("operator"))).NotTo(gomega.BeNil())
	stored, err := backups.ApplyStatus(t.Context(), status("Verified"), as("auditor"))
	g.Expect(err).To(gomega.Succeed())
	g.Expect(stored.Status.Conditions).To(gomega.HaveLen(2))

	g.Expect(apply.ExtractBackup(stored, "user")).To(gomega.Equal(user))
	g.Expect(apply.ExtractBackup(stored, "admin")).To(gomega.Equal(admin))
	g.Expect(apply.ExtractBackupStatus(stored, "operator")).To(gomega.Equal(status("Ready")))
}
