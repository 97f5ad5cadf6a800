package tolerant

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

type wrapped struct{ resource.Quantity }

type panicky struct{}

func (*panicky) UnmarshalJSON([]byte) error { panic("boom") }

var (
	sleepers atomic.Int32
	wake     chan struct{}
)

type sleepy struct{}

func (*sleepy) UnmarshalJSON([]byte) error {
	sleepers.Add(1)
	<-wake
	return nil
}

type inlined struct {
	Limits map[string]resource.Quantity `json:"limits"`
}

type sample struct {
	inlined `json:",inline"`
	Waits   []*metav1.Duration `json:"waits"`
	Wrapped wrapped            `json:"wrapped"`
	Count   int32              `json:"count"`
	Note    string             `json:"note"`
	Panicky *panicky           `json:"panicky"`
	Sleepy  *sleepy            `json:"sleepy"`
}

func decodeSample(t *testing.T, text string) (*sample, error) {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal([]byte(text), &u.Object); err != nil {
		t.Fatal(err)
	}
	return Decode[sample](u)
}

func TestDecodeNamesTheField(t *testing.T) {
	for text, want := range map[string]string{
		`{"waits": ["1h", null, "1hr"]}`:         `waits[2]: cannot decode "1hr": time: unknown unit`,
		`{"waits": ["2562048h"]}`:                `waits[0]: cannot decode "2562048h"`,
		`{"limits": {"cpu": "1e1.5"}}`:           `limits[cpu]: cannot decode "1e1.5"`,
		`{"limits": {"cpu": "2E6024865272343"}}`: `limits[cpu]: cannot decode "2E6024865272343": quantity is too long or its exponent`,
		`{"limits": {"cpu": "1e-999999999"}}`:    `exponent too large`,
		`{"wrapped": "1e-999999999"}`:            `wrapped: cannot decode "1e-999999999": quantity is too long or its exponent`,
		`{"count": 2147483648}`:                  `sample.count of type int32`,
		`{"waits": {"a": "1h"}}`:                 `sample.waits`,
		`{"panicky": 1}`:                         `panicky: cannot decode 1: its decoder panics: boom`,

		`{"wrapped": "` + strings.Repeat("9", 1<<20) + `"}`: `quantity is too long`,
	} {
		_, err := decodeSample(t, text)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(want), MatchRegexp(`^.{1,400}$`))))
	}
}

func TestDecodeKeepsGoodValues(t *testing.T) {
	g := NewWithT(t)
	got, err := decodeSample(t, `{"limits": {"a": "1e3", "b": "1.5Gi", "c": 7}, "note": "2E6024865272343", "unknown": "1hr"}`)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(new(got.Limits["a"]).Value()).To(BeEquivalentTo(1000))
	g.Expect(got.Note).To(Equal("2E6024865272343"))
}

func TestHangingDecoderStartsOnce(t *testing.T) {
	g := NewWithT(t)
	defer func(old time.Duration) { patience = old }(patience)
	patience, wake = 20*time.Millisecond, make(chan struct{})
	sleepers.Store(0)
	decode := func() error {
		_, err := decodeSample(t, `{"sleepy": "z"}`)
		return err
	}
	for range 3 {
		g.Expect(decode()).To(MatchError(`sleepy: cannot decode "z": its decoder does not return`))
	}
	g.Eventually(sleepers.Load).Should(BeEquivalentTo(1))

	close(wake)
	g.Eventually(decode, "10s").Should(Succeed(), "a decoder that was only slow gets another try")
}
