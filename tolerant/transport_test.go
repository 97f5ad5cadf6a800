package tolerant

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

var sampleKind = metav1.TypeMeta{APIVersion: "example.com/v1", Kind: "Sample"}

func sampleScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(sampleKind.GroupVersionKind(), &sample{})
	return scheme
}

// A mock is a server that lists its items as an aggregated API does, without apiVersion and kind.
// It forbids getting one object, and accepts every patch.
type mock struct {
	items  string
	faults []Fault
	url    string
	client *http.Client
}

func startMock(t *testing.T) *mock {
	t.Helper()
	m := &mock{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case req.Method == http.MethodPatch:
			fmt.Fprint(w, `{}`)
		case strings.HasSuffix(req.URL.Path, "/samples"):
			fmt.Fprintf(w, `{"apiVersion": "example.com/v1", "kind": "SampleList", "items": [%s]}`, m.items)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(server.Close)
	report := func(f Fault) { m.faults = append(m.faults, f) }
	client, err := rest.HTTPClientFor(Config(&rest.Config{Host: server.URL}, sampleScheme(), report))
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	m.client = client
	m.url = server.URL + "/behind/a/proxy/apis/example.com/v1"
	return m
}

func (m *mock) send(t *testing.T, method, path string) (string, error) {
	req, err := http.NewRequestWithContext(t.Context(), method, m.url+path, nil)
	if err != nil {
		return "", err
	}
	resp, err := m.client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func TestListKeepsWhatDecodes(t *testing.T) {
	g := gomega.NewWithT(t)
	m := startMock(t)
	for _, bad := range badSamples {
		m.faults = nil
		m.items = `{"metadata": {"name": "bad"}, ` + bad.members + `}, {"metadata": {"name": "good"}, "count": 1}`
		body, err := m.send(t, http.MethodGet, "/samples")
		g.Expect(err).NotTo(gomega.HaveOccurred())
		list, err := parse(t, body).ToList()
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(list.Items).To(gomega.HaveLen(2))
		g.Expect(list.Items[1]).To(gomega.Equal(*parse(t, `{"metadata": {"name": "good"}, "count": 1}`)))

		partial := &list.Items[0]
		fault := gomega.MatchError(gomega.And(
			gomega.HavePrefix("Sample bad is undecodable: "), gomega.ContainSubstring(bad.cause)))
		g.Expect(m.faults).To(gomega.ConsistOf(fault))
		g.Expect(FaultOf(partial)).To(fault)
		g.Expect(Decode[sample](partial)).Error().To(fault)
		unstructured.RemoveNestedField(partial.Object, "metadata")
		g.Expect(partial).To(gomega.Equal(parse(t, "{"+bad.kept+"}")))
	}
}

// The client may list but not get, so only its lists tell it of a repair.
func TestWritesFollowTheNewestVersionSeen(t *testing.T) {
	g := gomega.NewWithT(t)
	m := startMock(t)
	list := func(version int, count string) {
		const item = `{"metadata": {"namespace": "n", "name": "a", "resourceVersion": "%d"}, "count": %s}`
		m.items = fmt.Sprintf(item, version, count)
		g.Expect(m.send(t, http.MethodGet, "/samples")).Error().NotTo(gomega.HaveOccurred())
	}
	patch := func(namespace string) error {
		_, err := m.send(t, http.MethodPatch, "/namespaces/"+namespace+"/samples/a/status")
		return err
	}
	refused := gomega.MatchError(gomega.ContainSubstring("Sample n/a is undecodable"))

	list(10, `"many"`)
	g.Expect(patch("n")).To(refused)
	g.Expect(patch("other")).To(gomega.Succeed())
	list(9, "1")
	g.Expect(patch("n")).To(refused, "an older version is no repair")
	list(11, "1")
	g.Expect(patch("n")).To(gomega.Succeed())
}

func TestOtherPathsAreNoTargets(t *testing.T) {
	for _, path := range []string{"/apis", "/apis/example.com/v1", "/api/v1/namespaces/apis/pods/a/log"} {
		_, isResource := parseTarget(path)
		gomega.NewWithT(t).Expect(isResource).To(gomega.BeFalse(), path)
	}
}
