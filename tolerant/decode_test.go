package tolerant

import (
	"fmt"
	"reflect"
	goruntime "runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

type wrapped struct{ resource.Quantity }

// span is written as from-to. Its decoder panics without the dash.
type span struct{ from, to string }

func (s *span) UnmarshalText(text []byte) error {
	ends := strings.Split(string(text), "-")
	*s = span{from: ends[0], to: ends[1]}
	return nil
}

// moody panics on all but a string, null included, and ends its goroutine on "exit".
type moody struct{}

func (*moody) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		panic("boom")
	}
	if string(data) == `"exit"` {
		goruntime.Goexit()
	}
	return nil
}

var (
	sleepers atomic.Int32
	wake     chan struct{}
)

// sleepy does not return until wake is closed.
type sleepy struct{}

func (*sleepy) UnmarshalJSON([]byte) error {
	awoken := wake
	sleepers.Add(1)
	<-awoken
	return nil
}

type inlined struct {
	Limits map[string]resource.Quantity `json:"limits"`
	// Note is hidden by the field of the same name in sample.
	Note metav1.Duration `json:"note"`
}

type step struct {
	Name string           `json:"name"`
	Wait *metav1.Duration `json:"wait"`
}

type sample struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	inlined           `json:",inline"`

	Waits   []*metav1.Duration `json:"waits"`
	Steps   []step             `json:"steps"`
	Wrapped wrapped            `json:"wrapped"`
	Count   int32              `json:"count"`
	Quoted  int32              `json:"quoted,string"`
	Note    string             `json:"note"`
	Span    span               `json:"span"`
	BySpan  map[span]int       `json:"bySpan"`
	Moody   moody              `json:"moody"`
}

func (s *sample) DeepCopyObject() runtime.Object { return new(*s) }

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	gomega.NewWithT(t).Expect(utiljson.Unmarshal([]byte(text), &u.Object)).To(gomega.Succeed())
	return u
}

// badSamples has the members of a sample, a part of the error that they give, and what a partial copy keeps of them.
var badSamples = []struct{ members, cause, kept string }{
	{`"waits": ["1h", null, "1hr"]`, `waits[2]: cannot decode "1hr": time: unknown unit`, `"waits": ["1h", null]`},
	{`"waits": ["2562048h"]`, `waits[0]: cannot decode "2562048h"`, `"waits": []`},
	{`"waits": {"a": "1h"}`, `sample.waits`, ``},
	{`"steps": [{"name": "a", "wait": 1}]`, `steps[0].wait: cannot decode 1`, `"steps": [{"name": "a"}]`},
	{`"limits": {"a": "1e1.5", "b": 2}`, `limits[a]: cannot decode "1e1.5"`, `"limits": {"b": 2}`},
	{`"limits": {"a": "2E6024865272343"}`, `limits[a]: cannot decode "2E6024865272343": quantity is`, `"limits": {}`},
	{`"wrapped": "1e-999999999"`, `wrapped: cannot decode "1e-999999999": quantity is too long or its exponent`, ``},
	{`"wrapped": "` + strings.Repeat("9", 5000) + `"`, `quantity is too long`, ``},
	{`"count": 2147483648, "quoted": "7"`, `sample.count of type int32`, `"quoted": "7"`},
	{`"span": "a", "count": "b", "note": "c"`, `span: cannot decode "a": its decoder panics`, `"note": "c"`},
	{`"bySpan": {"a": 1, "a-b": 2}`, `bySpan[a]: cannot decode "a": its decoder panics`, `"bySpan": {"a-b": 2}`},
	{`"moody": 1`, `moody: cannot decode 1: its decoder panics: boom`, ``},
	{`"moody": null`, `moody: cannot decode null: its decoder panics: boom`, ``},
	{`"moody": "exit"`, `moody: cannot decode "exit": its decoder ends its goroutine`, ``},
}

func TestDecodeNamesTheField(t *testing.T) {
	g := gomega.NewWithT(t)
	for _, bad := range badSamples {
		_, err := Decode[sample](parse(t, "{"+bad.members+"}"))
		g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring(bad.cause)))
		g.Expect(len(err.Error())).To(gomega.BeNumerically("<", 400))
	}
}

func TestDecodeKeepsGoodValues(t *testing.T) {
	g := gomega.NewWithT(t)
	got, err := Decode[sample](parse(t, `{"limits": {"a": "1e3", "b": "1.5Gi", "c": 7}, "note": "2E6024865272343",
		"span": "a-b", "bySpan": {"c-d": 1}, "unknown": "1hr"}`))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(new(got.Limits["a"]).Value()).To(gomega.BeEquivalentTo(1000))
	g.Expect(got.Note).To(gomega.Equal("2E6024865272343"))
	g.Expect(got.Span).To(gomega.Equal(span{"a", "b"}))
	g.Expect(got.BySpan).To(gomega.Equal(map[span]int{{"c", "d"}: 1}))
}

func TestDecodeEntersAnInlinedStructOnce(t *testing.T) {
	type Chain struct {
		*Chain
		Name string `json:"name"`
	}
	gomega.NewWithT(t).Expect(Decode[Chain](parse(t, `{"name": "a"}`))).To(gomega.HaveField("Name", "a"))
}

// decodeSleepy runs sleepy's decoder on a value that is the test's own.
func decodeSleepy(t *testing.T) error {
	_, err := Decode[map[string]sleepy](&unstructured.Unstructured{Object: map[string]any{"a": t.Name()}})
	return err
}

func TestHangingDecoderStartsOnce(t *testing.T) {
	g := gomega.NewWithT(t)
	defer func(old time.Duration) { decodeLimit = old }(decodeLimit)
	decodeLimit = 20 * time.Millisecond
	wake = make(chan struct{})
	sleepers.Store(0)
	for range 3 {
		want := fmt.Sprintf("[a]: cannot decode %q: its decoder does not return", t.Name())
		g.Expect(decodeSleepy(t)).To(gomega.MatchError(want))
	}
	g.Eventually(sleepers.Load).Should(gomega.BeEquivalentTo(1))

	close(wake)
	g.Eventually(decodeSleepy).WithArguments(t).Should(gomega.Succeed(), "one that was only slow gets another try")
}

// FuzzDecode holds the decoder to the plain JSON decoder that a client runs after it.
// What passes the trial must decode there, and so must the partial copy of what does not.
func FuzzDecode(f *testing.F) {
	f.Add(`{"limits": {"a": "1.5Gi"}, "steps": [{"wait": "1s"}], "span": "a-b", "moody": "fine"}`)
	for _, bad := range badSamples {
		f.Add("{" + bad.members + "}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		g := gomega.NewWithT(t)
		var object map[string]any
		if utiljson.Unmarshal([]byte(text), &object) != nil || object == nil {
			return
		}
		object["apiVersion"] = sampleKind.APIVersion
		object["kind"] = sampleKind.Kind
		object["metadata"] = map[string]any{"name": "a"}
		data, err := utiljson.Marshal(object)
		g.Expect(err).NotTo(gomega.HaveOccurred())

		outcome, tried := tryObject(sampleScheme(), data, metav1.TypeMeta{})
		g.Expect(tried).To(gomega.BeTrue())
		decoded, decodeErr := Decode[sample](&unstructured.Unstructured{Object: object})
		g.Expect(decodeErr == nil).To(gomega.Equal(outcome.err == nil))
		if outcome.err != nil {
			data, err = outcome.partialCopy()
			g.Expect(err).NotTo(gomega.HaveOccurred())
		}

		plain := &sample{}
		g.Expect(utiljson.Unmarshal(data, plain)).To(gomega.Succeed())
		g.Expect(plain.Name).To(gomega.Equal("a"))
		g.Expect(FaultOf(plain) == nil).To(gomega.Equal(outcome.err == nil))
		if decodeErr == nil {
			g.Expect(reflect.DeepEqual(decoded, plain)).To(gomega.BeTrue())
		}
	})
}
