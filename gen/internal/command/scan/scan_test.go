package scan_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/cli"
	"github.com/crdsmith/crdsmith/gen/internal/command/scan"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

var cluster clustertest.Cluster

func TestMain(m *testing.M) {
	cluster.Main(m, widget.CRD("{type: object, x-kubernetes-preserve-unknown-fields: true}"))
}

// The module has no deepcopy code, and no CRD on disk.
const module = `-- api/v1/types.go --
// +groupName=example.com
package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Widget struct {
	metav1.TypeMeta   ´json:",inline"´
	metav1.ObjectMeta ´json:"metadata,omitempty"´
	Spec              Spec   ´json:"spec"´
	Status            Status ´json:"status,omitzero"´
}

type Spec struct {
	Steps  []Step                       ´json:"steps,omitempty"´
	Limits map[string]resource.Quantity ´json:"limits,omitempty"´
	// +kubebuilder:validation:Maximum=10
	Size int32 ´json:"size,omitempty"´
	// +kubebuilder:validation:XValidation:rule="self == oldSelf"
	// +kubebuilder:validation:XValidation:rule="self != 'root'",message="is reserved"
	Owner string ´json:"owner,omitempty"´
}

type Step struct {
	Wait *metav1.Duration ´json:"wait,omitempty"´
}

type Status struct {
	Seen *metav1.Time ´json:"seen,omitempty"´
}
`

func manifest(name, spec string) string {
	const format = "{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: default, name: %s}, spec: {%s}}"
	return fmt.Sprintf(format, name, spec)
}

func run(t *testing.T, args ...string) (code int, stdout, stderr string) {
	var out, errOut strings.Builder
	t.Setenv("KUBECONFIG", clustertest.Kubeconfig(t, cluster.Server))
	code = cli.Run(t.Context(), append([]string{"scan"}, args...), &out, &errOut)
	return code, out.String(), errOut.String()
}

// spy returns the address of a proxy to the cluster, and its requests so far. It lets the first continue token expire.
// The first request is for the CRD.
func spy(t *testing.T) (address string, requests func() []string) {
	g := gomega.NewWithT(t)
	target, err := url.Parse(cluster.Config.Host)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(cluster.Config)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	var (
		mu   sync.Mutex
		seen []string
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		query := r.URL.Query()
		seen = append(seen, r.Method+" limit="+query.Get("limit"))
		if len(seen) == 3 {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusGone)
			_, _ = fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired",
				"code": 410, "metadata": {"continue": %q}}`, "renewed:"+query.Get("continue"))
			return
		}
		query.Set("continue", strings.TrimPrefix(query.Get("continue"), "renewed:"))
		r.URL.RawQuery = query.Encode()
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return seen
	}
}

func TestAFewBadObjectsAmongSeveralPages(t *testing.T) {
	g := gomega.NewWithT(t)
	t.Chdir(fixture.Module(t, strings.ReplaceAll(module, "´", "`")))
	var creating errgroup.Group
	creating.SetLimit(16)
	for i := range 1000 {
		creating.Go(func() error {
			u := &unstructured.Unstructured{}
			good := manifest(fmt.Sprint("good-", i), "steps: [{wait: 1h}], limits: {cpu: 1}")
			if err := yaml.Unmarshal([]byte(good), u); err != nil {
				return err
			}
			return cluster.Client.Create(t.Context(), u)
		})
	}
	g.Expect(creating.Wait()).To(gomega.Succeed())
	code, out, stderr := run(t)
	g.Expect(out).To(gomega.Equal("Widget v1: 1000 objects\n0 of 1000 objects to repair\n"), stderr)
	g.Expect(code).To(gomega.BeZero())

	cluster.Put(t, manifest("a-hang", `limits: {cpu: 1, example.com/x: "2E6024865272343"}`))
	cluster.Put(t, manifest("good-700-hr", "steps: [{wait: 1h}, {wait: 1hr}]"))
	cluster.Put(t, manifest("hang-again", `limits: {cpu: "2E6024865272343"}`))
	cluster.Put(t, manifest("owner", "owner: root"))
	cluster.Put(t, manifest("size", "size: 11, colour: red"))
	cluster.PatchStatus(t, cluster.Put(t, manifest("status", "size: 1")), `{seen: "2024-01-01t00:00:00z"}`)

	address, requests := spy(t)
	code, out, stderr = run(t, "-o", "json", "--server", address)
	g.Expect(code).To(gomega.Equal(1), stderr)
	const page = "GET limit=500"
	g.Expect(requests()).To(gomega.HaveExactElements("GET limit=", page, page, page, page))
	var report scan.Report
	g.Expect(json.Unmarshal([]byte(out), &report)).To(gomega.Succeed())
	scanned := scan.Scanned{Group: "example.com", Kind: "Widget", Version: "v1", Objects: 1006, Decoded: true}
	g.Expect(report.Scanned).To(gomega.ConsistOf(scanned))
	found := map[string]scan.Finding{}
	for _, f := range report.Findings {
		found[fmt.Sprint(f.Name, " ", f.Rule, " ", f.Path)] = f
	}
	want := []string{
		"a-hang poison spec.limits[example.com/x]", "a-hang refused spec.limits[example.com/x]",
		"good-700-hr poison spec.steps[1].wait", "good-700-hr refused spec.steps[1].wait",
		"hang-again poison spec.limits[cpu]", "hang-again refused spec.limits[cpu]",
		"owner refused spec.owner", "size refused spec.size", "size pruned spec.colour",
		"status poison status.seen", "status refused status.seen",
	}
	g.Expect(slices.Collect(maps.Keys(found))).To(gomega.ConsistOf(want))
	g.Expect(found["good-700-hr poison spec.steps[1].wait"].Message).
		To(gomega.ContainSubstring(`unknown unit "hr"`))
	g.Expect(found["a-hang poison spec.limits[example.com/x]"].Message).
		To(gomega.ContainSubstring("2E6024865272343: it "))
	g.Expect(found["owner refused spec.owner"]).
		To(gomega.And(gomega.HaveField("Blocks.Status", true), gomega.HaveField("Immutable", true)))
	g.Expect(found["size refused spec.size"]).
		To(gomega.And(gomega.HaveField("Blocks.Status", false), gomega.HaveField("Immutable", false)))
	g.Expect(found["status poison status.seen"].Fix).To(gomega.Equal(
		"kubectl edit widgets.v1.example.com status --namespace=default --subresource=status --server=" + address))
}

func TestWithoutGo(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := t.TempDir()
	t.Chdir(dir)
	const schema = "{type: object, properties: {spec: {type: object, properties: {size: {type: integer, maximum: 1}}}}}"
	fixture.Write(t, dir, "crds/widgets.yaml", widget.Manifest(schema))
	toGadget := strings.NewReplacer("widget", "gadget", "Widget", "Gadget")
	fixture.Write(t, dir, "crds/gadgets.yaml", toGadget.Replace(widget.Manifest("{type: object}")))
	cluster.Put(t, strings.Replace(manifest("big", `size: 2, "\ec": 1`), "default", "kube-public", 1))

	code, out, stderr := run(t, "--crds", "crds", "--no-decode", "-n", "kube-public")
	g.Expect(code).To(gomega.Equal(1), stderr)
	g.Expect(out).To(gomega.Equal(`Widget v1 kube-public/big
    spec.size: the new CRD refuses it: Invalid value: 2: spec.size in body should be less than or equal to 1
    spec.\x1bc: the new CRD prunes it, and its value is lost
    kubectl edit widgets.v1.example.com big --namespace=kube-public

Widget v1: 1 object, not decoded for want of a Go type
skipped: the cluster does not serve example.com/v1 Gadget
1 of 1 object to repair
`))
	for want, args := range map[string][]string{
		"there is nothing to scan":                  {"--crds", "crds/gadgets.yaml", "--no-decode"},
		"forbidden":                                 {"--crds", "crds", "--no-decode", "--as", "nobody"},
		`no namespace "nowhere"`:                    {"--crds", "crds", "--no-decode", "-n", "nowhere"},
		"--no-decode, without a PACKAGE, judges by": {"--crds", "crds"},
	} {
		code, out, stderr := run(t, args...)
		g.Expect(stderr).To(gomega.ContainSubstring(want))
		g.Expect(out).To(gomega.BeEmpty())
		g.Expect(code).To(gomega.Equal(2))
	}
}
