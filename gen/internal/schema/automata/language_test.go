package automata

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/onsi/gomega"
)

func pick[T any](rng *rand.Rand, options ...T) T { return options[rng.IntN(len(options))] }

func randomPattern(rng *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(rng, "a", "b", "k", "1", "é", ".", "(?s:.)", "[ab]", "[^a]", `\d`, `\w`, `\pL`, `\n`, "(?i:k)",
			"^", "$", "(?m:^)", "(?m:$)", `\b`, `\B`, "")
	}
	a, b := randomPattern(rng, depth-1), randomPattern(rng, rng.IntN(depth))
	return pick(rng, a+b, a+b, a+"|"+b, "("+a+")"+pick(rng, "*", "+", "?", "{2}", "{1,3}", "*?")+b, "^(?:"+a+")$")
}

func randomText(rng *rand.Rand) string {
	var text strings.Builder
	for range rng.IntN(6) {
		text.WriteString(pick(rng, "a", "a", "b", "K", "\u212a", "1", "é", "\n", " ", "\U0010ffff"))
	}
	return text.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// oracle pairs a language with an independent test of membership.
type oracle struct {
	*Language
	name  string
	holds func(string) bool
}

func randomOracle(rng *rand.Rand, depth int) oracle {
	if depth == 0 {
		if rng.IntN(4) == 0 {
			lo, hi := rng.IntN(4), pick(rng, 1, 3, 5, Unbounded)
			return oracle{Length(lo, hi), fmt.Sprintf("length(%d,%d)", lo, hi), func(s string) bool {
				return utf8.RuneCountInString(s) >= lo && utf8.RuneCountInString(s) <= hi
			}}
		}
		pattern := randomPattern(rng, 3)
		return oracle{MustRegexp(pattern), "/" + pattern + "/", regexp.MustCompile(pattern).MatchString}
	}
	a, b := randomOracle(rng, depth-1), randomOracle(rng, rng.IntN(depth))
	name := func(op string) string { return "(" + a.name + op + b.name + ")" }
	return pick(rng,
		oracle{must(a.Intersect(b.Language)), name(" and "), func(s string) bool { return a.holds(s) && b.holds(s) }},
		oracle{must(a.Union(b.Language)), name(" or "), func(s string) bool { return a.holds(s) || b.holds(s) }},
		oracle{must(a.Minus(b.Language)), name(" minus "), func(s string) bool { return a.holds(s) && !b.holds(s) }},
		oracle{a.Complement(), "not " + a.name, func(s string) bool { return !a.holds(s) }})
}

func TestLanguagesAgreeWithRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range 1200 {
		o := randomOracle(rng, i%3)
		shortest, inhabited := o.Shortest()
		if inhabited == o.Empty() {
			t.Fatalf("%s: Shortest found a member: %t, but Empty is %t", o.name, inhabited, o.Empty())
		}
		for range 60 {
			s := randomText(rng)
			if o.Contains(s) != o.holds(s) {
				t.Fatalf("%s: Contains(%q) = %t", o.name, s, o.Contains(s))
			}
			if !o.holds(s) {
				continue
			}
			if _, ok := o.OfLength(utf8.RuneCountInString(s)); !ok {
				t.Fatalf("%s: no member as long as the member %q", o.name, s)
			}
			if strings.Trim(s, typeable) == "" && len(s) < len(shortest) {
				t.Fatalf("%s: %q is shorter than Shortest, %q", o.name, s, shortest)
			}
		}
		members := slices.Concat(o.Members(20), o.Boundary(12), o.Pumped(8, 5))
		if member, ok := o.Random(rng, 8); ok {
			members = append(members, member)
		}
		for _, member := range members {
			if !o.holds(member) {
				t.Fatalf("%s: drew %q, which is no member", o.name, member)
			}
		}
	}
}

func TestMeetsAgreesWithIntersect(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for i := range 1200 {
		a, b := randomOracle(rng, i%3), randomOracle(rng, i%2)
		want := !must(a.Intersect(b.Language)).Empty()
		gomega.NewWithT(t).Expect(a.Meets(b.Language)).To(gomega.Equal(want), "%s and %s", a.name, b.name)
	}
}

func TestInclusionAndEquality(t *testing.T) {
	g := gomega.NewWithT(t)
	loose, anchored := MustRegexp(`^(([0-9]+(s|m|h))+)|(Never)$`), MustRegexp(`^(([0-9]+(s|m|h))+|Never)$`)
	g.Expect(anchored.SubsetOf(loose)).To(gomega.BeTrue())
	g.Expect(loose.SubsetOf(anchored)).To(gomega.BeFalse())
	g.Expect(loose.Equal(anchored)).To(gomega.BeFalse())

	g.Expect(MustRegexp(`^a{2,4}$`).Equal(must(MustRegexp(`^a*$`).Intersect(Length(2, 4))))).To(gomega.BeTrue())
	evenAndOdd := must(MustRegexp(`^(aa)*$`).Intersect(Length(1_000_001, 1_000_001)))
	g.Expect(evenAndOdd.Empty()).To(gomega.BeTrue())
}

func TestMembersLookHuman(t *testing.T) {
	g := gomega.NewWithT(t)
	hours := MustRegexp(`^[0-9]{1,3}h$`)
	g.Expect(hours.Members(1)).To(gomega.HaveExactElements("1h"))
	g.Expect(hours.Boundary(100)).To(gomega.HaveExactElements("0h", "9h", "000h", "999h"))
	g.Expect(MustRegexp(`^(on|off|[0-9]+%)$`).Members(9)).To(gomega.HaveExactElements("on", "1%", "off", "11%"))
	g.Expect(MustRegexp(`^([0-9]{1,2}h)+$`).Pumped(3, 2)).To(gomega.HaveExactElements("99h", "99h99h99h"))
}

func TestSizeLimit(t *testing.T) {
	g := gomega.NewWithT(t)
	_, err := Regexp(`a[ab]{20}$`)
	g.Expect(err).To(gomega.MatchError(ErrTooLarge))
	const pattern = `^[ab]*a[ab]{20}$`
	g.Expect(Spell(pattern, 10)).To(gomega.And(gomega.HaveLen(10), gomega.HaveEach(gomega.MatchRegexp(pattern))))
}

func FuzzRegexp(f *testing.F) {
	f.Add(`^(a|b)*\bc{2}$`, "ab cc")
	f.Add(`(?im)^k$`, "a\n\u212a")
	f.Add(`[^\x00-\x{10FFFF}]|(`, "")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		l, err := Regexp(pattern)
		if errors.Is(err, ErrTooLarge) || !utf8.ValidString(text) {
			return
		}
		g := gomega.NewWithT(t)
		matched, wantErr := regexp.MatchString(pattern, text)
		g.Expect(err == nil).To(gomega.Equal(wantErr == nil))
		g.Expect(err == nil && l.Contains(text)).To(gomega.Equal(matched))
	})
}

func TestSpellShort(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(SpellShort(`^\d{2,}(ns|m)x*$`)).To(gomega.Equal([]string{"11ns", "99m", "99ns", "00ns", "11m"}))
	g.Expect(SpellShort(`(?i)utc`)).To(gomega.Equal([]string{"utc"}))
	g.Expect(SpellShort(`(`)).To(gomega.BeEmpty())
}
