package format

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWideDurationEndsWhereGoDoes(t *testing.T) {
	g, ok := gomega.NewWithT(t), admits(WideDuration())
	check := func(text string) {
		_, err := time.ParseDuration(text)
		g.Expect(ok(text)).To(gomega.Equal(err == nil), text)
	}
	// These steps change each digit of the longest duration in turn, both ways.
	for step := int64(1); step < 1e10; step += 1 + step/9 {
		for _, by := range []int64{0, step, -step} {
			seconds := max(int64(math.MaxInt64/time.Second)+by, 0)
			check(fmt.Sprintf("%dh%dm%ds", seconds/3600, seconds/60%60, seconds%60))
			check(fmt.Sprint(seconds/3600, "h"))
			check(fmt.Sprint(seconds/60, "m"))
			check(fmt.Sprint(seconds, "s"))
		}
	}
}

func TestWideTimeAdmitsAllThatGoWrites(t *testing.T) {
	g, ok := gomega.NewWithT(t), admits(WideTime())
	for _, year := range []int{0, 1, 2, 10, 998, 2024, 9000, 9990, 9998, 9999} {
		for _, rest := range []string{
			"01-01T00:00:00", "01-01T00:00:00.5", "01-01T00:00:01", "01-01T00:10:00", "01-01T23:59:00",
			"01-02T00:00:00", "01-10T00:00:00", "02-01T00:00:00", "10-01T00:00:00", "12-31T00:01:00",
		} {
			for _, zone := range []string{"Z", "+23:59", "-23:59"} {
				text := fmt.Sprintf("%04d-%s%s", year, rest, zone)
				var read metav1.Time
				g.Expect(read.UnmarshalQueryParameter(text)).To(gomega.Succeed())
				written, _ := read.MarshalQueryParameter()
				var again metav1.Time
				survives := again.UnmarshalQueryParameter(written) == nil && !again.IsZero()
				g.Expect(ok(written)).To(gomega.Equal(survives), written)
				if ok(text) {
					g.Expect(survives).To(gomega.BeTrue(), text)
				}
			}
		}
	}
}

func TestWideQuantityAdmitsAllThatGoWrites(t *testing.T) {
	g, ok, plain := gomega.NewWithT(t), admits(wideQuantityString()), admits(QuantityString())
	for _, text := range []string{"1e30", "1.5E+30", "1e-100", "100e9999", "1234567890123456789012345", "1001E"} {
		g.Expect(ok(text)).To(gomega.BeTrue(), text)
	}
	for _, text := range []string{"1000E", "1000e9999", "1e10000", "1e-999999999", "1e1.5", "1K", ""} {
		g.Expect(ok(text)).To(gomega.BeFalse(), text)
	}

	d := drawer{rand.New(rand.NewPCG(5, 6))}
	for range 3000 {
		text := d.pick("", "-") + d.number(40) + d.pick("", "1", "10", "100") +
			d.pick("", "n", "m", "k", "E", "Ki", "Ei", fmt.Sprint("e", d.IntN(60)-20), fmt.Sprint("E", d.IntN(940)))
		read, err := resource.ParseQuantity(text)
		if err != nil {
			g.Expect(ok(text)).To(gomega.BeFalse(), text)
			continue
		}
		// A sum has lost the spelling that the parser may keep, and has up to 1,000 digits, which is the limit.
		sum := read.DeepCopy()
		sum.Add(resource.MustParse(d.pick("0", "1", "1n")))
		g.Expect(ok(sum.String())).To(gomega.BeTrue(), "%s is written as %s", text, &sum)
		if ok(text) {
			g.Expect(ok(read.String())).To(gomega.BeTrue(), "%s is written as %s", text, &read)
			g.Expect(read.Equal(resource.MustParse(read.String()))).To(gomega.BeTrue(), text)
		} else {
			g.Expect(plain(text)).To(gomega.BeFalse(), text)
		}
	}
}
