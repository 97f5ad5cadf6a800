// Package integration tests tolerant on a real apiserver. It lies apart so that
// the workers of the fuzz test, which run TestMain too, start no servers.
package integration

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clientfeatures "k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpenterv1 "github.com/crdsmith/crdsmith/apis/karpenter/v1"
	"github.com/crdsmith/crdsmith/crds"
	"github.com/crdsmith/crdsmith/generated/clientset/versioned/scheme"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
	"github.com/crdsmith/crdsmith/tolerant"
)

var cluster clustertest.Cluster

func TestMain(m *testing.M) { cluster.Main(m, clustertest.Loose(crds.NodeClaim)) }

// Statuses to merge into a claim. Each of the bad ones is undone by the good one.
const (
	goodStatus    = `{lastPodEventTime: "2024-01-01T00:00:00Z", capacity: null}`
	badStatus     = `{lastPodEventTime: "2024-01-01t00:00:00z"}`
	hangingStatus = `{capacity: {cpu: "1e-999999999"}}`
)

// putClaim stores a NodeClaim whose provider ID is "id-" and its name.
func putClaim(t *testing.T, name, status string) *unstructured.Unstructured {
	t.Helper()
	const manifest = `{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: %s, labels: {team: a}}, spec: {}}`
	claim := cluster.Put(t, fmt.Sprintf(manifest, name))
	cluster.PatchStatus(t, claim, "{providerID: id-"+name+"}")
	cluster.PatchStatus(t, claim, status)
	awaitWatchCache(t, claim)
	return claim
}

// awaitWatchCache waits until the server's watch cache holds a claim as it is now. An informer that starts by a plain
// list reads that cache, which lags behind the writes, and would otherwise meet an earlier version first.
func awaitWatchCache(t *testing.T, claim *unstructured.Unstructured) {
	t.Helper()
	cachedClaims := func() ([]unstructured.Unstructured, error) {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(claim.GroupVersionKind())
		fromCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
		err := cluster.Client.List(t.Context(), list, fromCache)
		return list.Items, err
	}
	gomega.NewWithT(t).Eventually(cachedClaims).Should(gomega.ContainElement(*claim))
}

// A journal collects lines from several goroutines.
type journal struct {
	mutex sync.Mutex
	lines []string
}

func (j *journal) add(line string) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.lines = append(j.lines, line)
}

func (j *journal) all() []string {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return slices.Clone(j.lines)
}

// tolerantConfig returns a wrapped configuration, and the names of the objects that it reports.
func tolerantConfig() (*rest.Config, *journal) {
	reported := &journal{}
	report := func(f tolerant.Fault) { reported.add(f.Object.Name) }
	return tolerant.Config(cluster.Config, scheme.Scheme, report), reported
}

// outcome names the result of a Get or of FaultOf in a word.
func outcome(err error) string {
	_, isFault := errors.AsType[tolerant.Fault](err)
	switch {
	case err == nil:
		return "whole"
	case apierrors.IsNotFound(err):
		return "gone"
	case isFault:
		return "fault"
	default:
		return err.Error()
	}
}

func beAFault() types.GomegaMatcher { return gomega.WithTransform(outcome, gomega.Equal("fault")) }

// describe gives what a sweep sees of a claim, such as "id-a whole".
func describe(claim *karpenterv1.NodeClaim) string {
	return claim.Status.ProviderID + " " + outcome(tolerant.FaultOf(claim))
}

func describeAll(list *karpenterv1.NodeClaimList, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	var lines []string
	for i := range list.Items {
		lines = append(lines, describe(&list.Items[i]))
	}
	return lines, nil
}

// withAndWithoutStreaming runs test with informers that start by a streaming list, and by a plain one.
func withAndWithoutStreaming(t *testing.T, test func(*testing.T)) {
	for _, streaming := range []bool{false, true} {
		t.Run(fmt.Sprint("streaming=", streaming), func(t *testing.T) {
			featuretesting.SetFeatureDuringTest(t, clientfeatures.WatchListClient, streaming)
			test(t)
		})
	}
}
