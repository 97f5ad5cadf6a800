package known

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
)

// The real types judge: all that they write is matched. The values in unmatched lie outside what the pattern means.
func TestSpellingsHaveWhatGoWritesAndLittleElse(t *testing.T) {
	write := map[*Type]func(string) string{
		durationType: func(text string) string {
			d, _ := time.ParseDuration(text)
			return d.String()
		},
		quantityType: func(text string) string { return new(resource.MustParse(text)).String() },
	}
	for _, test := range []struct {
		record             *Type
		pattern, unmatched string
	}{
		{durationType, `^([0-9]+(s|m))+$`, "-5s 1.5s 5ms 1h"},
		{durationType, `^[1-9][0-9]{0,2}h$`, "0s 1h30m0s 1000h0m0s"},
		{durationType, `^[1-5]?[0-9]m$`, "1h0m0s 1m30s 30s"},
		{durationType, `^([0-9]m){2}$`, "2h0m0s"},
		{durationType, `^[0-9]{1,2}s$`, "2m0s"},
		{durationType, `^-?[0-9]{1,4}ms$`, "1µs 1.0001s 1m0s"},
		{durationType, `^[0-9](\.[0-9]+)?(h|us)$`, "-1s 100h0m0s"},
		{durationType, `^1?[0-9]{1,6}h$`, "2000000h0m0s"},
		{quantityType, `^[0-9]{1,2}Gi$`, "-1Gi 100Gi 1Ti 1Mi 1G 5"},
		{quantityType, `^[0-9]+(Mi|Gi)$`, "1Ki 1m"},
		{quantityType, `^[0-9]{1,4}m?$`, "1u 10k 1Ki"},
		{quantityType, `^[0-9]\.[0-9]{1,3}(Ki|k)$`, "1Mi 1M"},
		{quantityType, `^-?[0-9]+[kE]$`, "1 1000E"},
	} {
		g := gomega.NewWithT(t)
		values := Syntax{Pattern: test.pattern}.Language().And(test.record.Safe.Language()).Upper
		spellings := test.record.Spellings(values, constraint.NoNumber)
		written := regexp.MustCompile("^(" + strings.Join(spellings, "|") + ")$")
		samples := values.Members(50)
		rng := rand.New(rand.NewPCG(1, 1))
		for i := range 400 {
			if text, ok := values.Random(rng, 2+i%24); ok {
				samples = append(samples, text)
			}
		}
		for _, text := range samples {
			spelt := write[test.record](text)
			// A quantity keeps a spelling that it takes for its own.
			if spelt != text {
				g.Expect(spelt).To(gomega.MatchRegexp(written.String()), text)
			}
		}
		for text := range strings.FieldsSeq(test.unmatched) {
			g.Expect(text).NotTo(gomega.MatchRegexp(written.String()), test.pattern)
		}
	}
}

func TestCountTo(t *testing.T) {
	for _, limit := range []int{1, 7, 9, 10, 19, 59, 100, 127, 255, 909, 999, 1000, 1099} {
		pattern := regexp.MustCompile("^" + countTo(strconv.Itoa(limit)) + "$")
		for x := range 1200 {
			want := x >= 1 && x <= limit
			gomega.NewWithT(t).Expect(pattern.MatchString(strconv.Itoa(x))).To(gomega.Equal(want), "%d: %s", x, pattern)
		}
	}
}

func TestQuotedIntegersKeepToTheBounds(t *testing.T) {
	ends := []float64{-300, -128, -101, -100, -19, -1, 0, 1, 2, 9, 10, 11, 20, 99, 100, 120, 127, 300}
	for _, low := range ends {
		for _, high := range ends {
			branches := quotedIntegers(Range{Min: -128, Max: 127}, &constraint.Schema{Minimum: &low, Maximum: &high})
			pattern := regexp.MustCompile("^(" + strings.Join(branches, "|") + ")$")
			for x := -400; x <= 400; x++ {
				want := float64(x) >= max(low, -128) && float64(x) <= min(high, 127)
				if pattern.MatchString(strconv.Itoa(x)) != want {
					t.Fatalf("%s, for %v to %v, is wrong about %d", pattern, low, high, x)
				}
			}
		}
	}
}
