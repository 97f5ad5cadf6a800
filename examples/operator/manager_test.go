package operator_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/examples/operator/api/v1alpha1"
	"github.com/crdsmith/crdsmith/examples/operator/generated/clientset/versioned"
	"github.com/crdsmith/crdsmith/examples/operator/generated/conversion"
)

func TestAManagerServesTheConversion(t *testing.T) {
	g := gomega.NewWithT(t)
	// In a cluster, the CRD's service leads to the manager. Here a listener of the test's does.
	var mgr manager.Manager
	toManager := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = conversion.Path
		mgr.GetWebhookServer().WebhookMux().ServeHTTP(w, r)
	})
	webhooks := []crdtest.Webhook{{Handler: toManager, CRDs: []string{"backups.storage.example.com"}}}
	server, err := crdtest.StartWith(webhooks, "config/crd/bases")
	g.Expect(err).To(gomega.Succeed())
	t.Cleanup(func() { g.Expect(server.Stop()).To(gomega.Succeed()) })
	mgr, err = manager.New(server.Config, manager.Options{Metrics: metrics.Options{BindAddress: "0"}})
	g.Expect(err).To(gomega.Succeed())

	mgr.GetWebhookServer().Register(conversion.Path, conversion.Handler())

	clients := versioned.NewForConfigOrDie(server.Config)
	older, newer := clients.StorageV1alpha1().Backups("default"), clients.StorageV1().Backups("default")
	backup := &v1alpha1.Backup{Spec: v1alpha1.BackupSpec{Volume: "data", Hours: 2, Note: "nightly"}}
	backup.Name = "db"
	g.Expect(older.Create(t.Context(), backup, metav1.CreateOptions{})).Error().To(gomega.Succeed())

	stored, err := newer.Get(t.Context(), "db", metav1.GetOptions{})
	g.Expect(err).To(gomega.Succeed())
	g.Expect(stored.Spec.Claim).To(gomega.Equal("data"))
	g.Expect(stored.Spec.Interval.Duration).To(gomega.Equal(2 * time.Hour))
	stored.Spec.Interval.Duration, stored.Spec.Compression = 170*time.Minute, "Zstd"
	g.Expect(newer.Update(t.Context(), stored, metav1.UpdateOptions{})).Error().To(gomega.Succeed())

	backup, err = older.Get(t.Context(), "db", metav1.GetOptions{})
	g.Expect(err).To(gomega.Succeed())
	g.Expect(backup.Spec).To(gomega.Equal(v1alpha1.BackupSpec{
		Volume: "data", Hours: 3, Note: "nightly", Compress: new(true), Retention: &v1alpha1.Retention{Copies: 7},
	}))
	backup.Spec.Retention.Copies = 9
	g.Expect(older.Update(t.Context(), backup, metav1.UpdateOptions{})).Error().To(gomega.Succeed())

	stored.Spec.Keep = 9
	g.Expect(newer.Get(t.Context(), "db", metav1.GetOptions{})).To(gomega.HaveField("Spec", stored.Spec))
}
