package validator_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdsmith/crdsmith/crdtest"
	storagev1 "github.com/crdsmith/crdsmith/examples/operator/api/v1"
	"github.com/crdsmith/crdsmith/examples/operator/generated/clientset/versioned"
	"github.com/crdsmith/crdsmith/examples/operator/generated/clientset/versioned/scheme"
	"github.com/crdsmith/crdsmith/validator"
)

const crdFolder = "../examples/operator/config/crd/bases"

func TestMain(m *testing.M) { crdtest.Main(m, crdFolder) }

func newValidator(g *gomega.WithT) *validator.Validator {
	v, err := validator.New(os.DirFS(crdFolder), validator.Options{Scheme: scheme.Scheme})
	g.Expect(err).To(gomega.Succeed())
	return v
}

func backup() *storagev1.Backup {
	return &storagev1.Backup{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Spec: storagev1.BackupSpec{Claim: "data"}}
}

func TestErrorsAndDefaultsAreTheServers(t *testing.T) {
	g := gomega.NewWithT(t)
	v := newValidator(g)
	backups := versioned.NewForConfigOrDie(crdtest.Shared(t).Config).StorageV1().Backups("default")
	expectSame := func(ours, servers error) {
		t.Helper()
		got, isStatus := errors.AsType[*apierrors.StatusError](ours)
		g.Expect(isStatus && apierrors.IsInvalid(ours)).To(gomega.BeTrue(), "%v", ours)
		g.Expect(servers).To(gomega.HaveField("ErrStatus.Details.Causes",
			gomega.ContainElements(got.ErrStatus.Details.Causes)))
	}

	tooMany := backup()
	tooMany.Spec.Keep = 400
	_, err := backups.Create(t.Context(), tooMany, metav1.CreateOptions{})
	expectSame(v.ValidateCreate(tooMany), err)

	stored, err := backups.Create(t.Context(), backup(), metav1.CreateOptions{})
	g.Expect(err).To(gomega.Succeed())
	defaulted := backup()
	g.Expect(v.ValidateCreate(defaulted)).To(gomega.Succeed())
	g.Expect(defaulted).To(gomega.Equal(backup()), "validating changes nothing")
	g.Expect(v.Default(defaulted)).To(gomega.Succeed())
	g.Expect(defaulted.Spec).To(gomega.Equal(stored.Spec))
	g.Expect(defaulted.Spec.Interval.Duration).To(gomega.Equal(24 * time.Hour))
	g.Expect(defaulted.ObjectMeta).To(gomega.Equal(backup().ObjectMeta))
	g.Expect(defaulted.TypeMeta).To(gomega.Equal(stored.TypeMeta))

	changed := stored.DeepCopy()
	changed.Spec.Claim = "logs"
	_, err = backups.Update(t.Context(), changed, metav1.UpdateOptions{})
	expectSame(v.ValidateUpdate(stored, changed), err)
	g.Expect(v.ValidateStatusUpdate(stored, changed)).To(gomega.Succeed(), "a status write ignores the spec")

	changed.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: "Maybe"}}
	_, err = backups.UpdateStatus(t.Context(), changed, metav1.UpdateOptions{})
	expectSame(v.ValidateStatusUpdate(stored, changed), err)
}

func TestAnUpdateOfAnObjectThatIsBeingDeleted(t *testing.T) {
	g := gomega.NewWithT(t)
	v := newValidator(g)
	backups := versioned.NewForConfigOrDie(crdtest.Shared(t).Config).StorageV1().Backups("default")
	manifest := backup()
	manifest.Name, manifest.Finalizers = "held", []string{"example.com/copies"}
	g.Expect(backups.Create(t.Context(), manifest, metav1.CreateOptions{})).Error().To(gomega.Succeed())
	g.Expect(backups.Delete(t.Context(), manifest.Name, metav1.DeleteOptions{})).To(gomega.Succeed())
	stored, err := backups.Get(t.Context(), manifest.Name, metav1.GetOptions{})
	g.Expect(err).To(gomega.Succeed())

	manifest.ResourceVersion = stored.ResourceVersion
	dryRun := metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}}
	g.Expect(backups.Update(t.Context(), manifest, dryRun)).Error().To(gomega.Succeed())
	g.Expect(v.ValidateUpdate(stored, manifest)).To(gomega.Succeed())

	manifest.Finalizers = []string{"example.com/more"}
	_, err = backups.Update(t.Context(), manifest, dryRun)
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("no new finalizers")))
	g.Expect(v.ValidateUpdate(stored, manifest)).To(gomega.MatchError(gomega.ContainSubstring("no new finalizers")))
}

func TestUnstructuredAndUnknownKinds(t *testing.T) {
	g := gomega.NewWithT(t)
	v := newValidator(g)
	object := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "storage.example.com/v1", "kind": "Backup", "spec": map[string]any{"colour": "red"},
	}}
	g.Expect(v.Default(object)).To(gomega.Succeed())
	g.Expect(object.Object["spec"]).To(gomega.Equal(map[string]any{"interval": "24h", "keep": int64(7)}))

	object.SetAPIVersion("storage.example.com/v2")
	g.Expect(v.ValidateCreate(object)).
		To(gomega.MatchError(gomega.HaveSuffix("does not serve this version, only v1, v1alpha1")))
	object.SetKind("Restore")
	g.Expect(v.ValidateCreate(object)).To(gomega.MatchError(validator.ErrNoCRD))
	g.Expect(validator.New(os.DirFS(crdFolder), validator.Options{KubernetesVersion: "1.2"})).Error().
		To(gomega.MatchError(gomega.ContainSubstring("from 1.30 on")))
}
