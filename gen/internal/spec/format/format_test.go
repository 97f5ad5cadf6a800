package format

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func admits(f Format) func(string) bool {
	rules := f.Rules
	for _, p := range f.Patterns {
		rules = append(rules, Rule{Pattern: p})
	}
	var compiled [][2]*regexp.Regexp
	for _, r := range rules {
		compiled = append(compiled, [2]*regexp.Regexp{regexp.MustCompile(r.When), regexp.MustCompile(r.Pattern)})
	}
	return func(s string) bool {
		for _, c := range compiled {
			if c[0].MatchString(s) && !c[1].MatchString(s) {
				return false
			}
		}
		return f.MaxLength == 0 || int64(len([]rune(s))) <= f.MaxLength
	}
}

func TestRealUseIsAdmittedAndFaultsAreNot(t *testing.T) {
	for name, c := range map[string]struct {
		format    Format
		good, bad string
	}{
		"wholeDuration": {
			WholeDuration().Or("Never"),
			"0s|23h55m|876000h|24h0m0s|30m1h|1999999h59m59s|52560000m|3153600000s|Never",
			"|1hr|1d|2562048h|1999999h1999999h|1.5h|-1h|never|1hNever|0",
		},
		"duration": {
			Duration(),
			"0|1.5h|-30s|100ms|1µs|876000h0m0s|.5s|86400000ms",
			"|1d|1hr|2562048h|1|.s|9999999999s",
		},
		"quantity": {
			QuantityString(),
			"1.5Gi|1e3|100m|-1|0.30000000000000004|9223372036854775807|1000Ti|1E",
			"|1e1.5|1e99999999999999999999|2E6024865272343|1e-999999999|1000E|Gi|1K|.",
		},
		"time": {
			Time(),
			"2024-01-01T00:00:00Z|1970-01-01T00:00:00.5+05:30|9999-12-31T23:59:59Z",
			"2024-01-01t00:00:00z|0001-01-01T00:00:00Z|9999-12-31T23:59:59-01:00|2024-01-01T00:00:00+99:00",
		},
		"cron": {
			Cron(),
			"@daily|0 9 * * mon-fri|*/5 0-6,22 1 JAN-Mar ?|00  09 * * 1-5/2|5/10 * * * *",
			"a b c d e|0 0 * * sat-sun|30 10 * * 1-7|@dailyx|@every 1h|* * * * * *|*/0 * * * *|0 0 0 * *|" +
				"0 0 * * ſun|0 0 * * *\n",
		},
	} {
		ok := admits(c.format)
		for want, values := range map[bool]string{true: c.good, false: c.bad} {
			for v := range strings.SplitSeq(values, "|") {
				gomega.NewWithT(t).Expect(ok(v)).To(gomega.Equal(want), "%s: %q", name, v)
			}
		}
	}
}

func TestCronAgreesWithTheParserOnEveryRange(t *testing.T) {
	g, ok := gomega.NewWithT(t), admits(Cron())
	for i, field := range cronFields {
		values := append([]string{"x"}, field.names...)
		for n := range field.hi + 3 {
			values = append(values, fmt.Sprint(n))
		}
		for _, from := range values {
			for _, to := range values {
				fields := strings.Fields("* * * * *")
				fields[i] = from + "-" + to + "/2," + to
				schedule := strings.Join(fields, " ")
				_, err := cron.ParseStandard(schedule)
				g.Expect(ok(schedule)).To(gomega.Equal(err == nil), "%q: the parser says %v", schedule, err)
			}
		}
	}
}

// drawer builds values near the bounds from a fixed seed.
type drawer struct{ *rand.Rand }

func (d drawer) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d drawer) digits(most int) string {
	return d.pick("", "1", "6") + strings.Repeat(d.pick("9", "0", "5"), d.IntN(most))
}

func (d drawer) number(most int) string { return d.digits(most) + d.pick("", "", "."+d.digits(32)) }

func TestWhatIsAdmittedDecodesAndIsAdmittedAgain(t *testing.T) {
	g := gomega.NewWithT(t)
	d := drawer{rand.New(rand.NewPCG(1, 2))}
	duration := func() (s string) {
		for range 1 + d.IntN(4) {
			s += d.number(10) + d.pick("h", "h", "m", "s", "ms", "ns")
		}
		return s
	}
	for name, c := range map[string]struct {
		format  Format
		draw    func() string
		rewrite func(string) (string, error)
	}{
		"wholeDuration": {WholeDuration(), duration, func(s string) (string, error) {
			_, err := time.ParseDuration(s)
			return s, err
		}},
		"duration": {Duration(), duration, func(s string) (string, error) {
			v, err := time.ParseDuration(s)
			return v.String(), err
		}},
		"quantity": {QuantityString(), func() string {
			return d.pick("", "-") + d.number(32) +
				d.pick("", "n", "u", "m", "k", "G", "P", "E", "Ki", "Ei", fmt.Sprint("e", d.IntN(40)-20))
		}, func(s string) (string, error) {
			q, err := resource.ParseQuantity(s)
			if again, _ := resource.ParseQuantity(q.String()); !again.Equal(q) {
				err = fmt.Errorf("written back as %s, another amount", q.String())
			}
			return q.String(), err
		}},
		"time": {Time(), func() string {
			return d.pick("0001", "0999", "1000", "8999", "9000", "9999") +
				d.pick("-01-01T00:00:00", "-12-31T23:59:59.9") + d.pick("Z", "+23:59", "-23:59")
		}, func(s string) (string, error) {
			var v metav1.Time
			err := v.UnmarshalQueryParameter(s)
			written, _ := v.MarshalQueryParameter()
			return written, err
		}},
	} {
		ok, admitted := admits(c.format), 0
		for range 20000 {
			s := c.draw()
			if !ok(s) {
				continue
			}
			admitted++
			g.Expect(c.rewrite(s)).To(gomega.Satisfy(ok), "%s: %q", name, s)
		}
		g.Expect(admitted).To(gomega.BeNumerically(">=", 500), name)
	}
}

func TestNamesAgreeWithKubernetes(t *testing.T) {
	g := gomega.NewWithT(t)
	d := drawer{rand.New(rand.NewPCG(3, 4))}
	name, value := admits(QualifiedName()), admits(LabelValue())
	for range 5000 {
		var s string
		for range d.IntN(5) {
			s += d.pick("a", "Z", "0", "-", "_", ".", "/", "/", " ", strings.Repeat("x", 62), strings.Repeat("y", 252))
		}
		g.Expect(name(s)).To(gomega.Equal(len(content.IsLabelKey(s)) == 0), "qualifiedName: %q", s)
		g.Expect(value(s)).To(gomega.Equal(len(content.IsLabelValue(s)) == 0), "labelValue: %q", s)
	}
}
