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

func TestInclusionAndEquality(t *testing.T) {
	old, fixed := MustRegexp(`^(([0-9]+(s|m|h))+)|(Never)$`), MustRegexp(`^(([0-9]+(s|m|h))+|Never)$`)
	if !must(fixed.SubsetOf(old)) || must(old.SubsetOf(fixed)) || must(old.Equal(fixed)) {
		t.Error("the anchored pattern should be strictly within the other")
	}
	if !must(MustRegexp(`^a{2,4}$`).Equal(must(MustRegexp(`^a*$`).Intersect(Length(2, 4))))) {
		t.Error("a counted repeat should equal a length bound")
	}
	if !must(MustRegexp(`^(aa)*$`).Intersect(Length(1_000_001, 1_000_001))).Empty() {
		t.Error("no even string has an odd length")
	}
}

func TestMembersLookHuman(t *testing.T) {
	hours := MustRegexp(`^[0-9]{1,3}h$`)
	for _, c := range []struct{ got, want []string }{
		{hours.Members(1), []string{"1h"}},
		{hours.Boundary(100), []string{"0h", "9h", "000h", "999h"}},
		{MustRegexp(`^(on|off|[0-9]+%)$`).Members(9), []string{"on", "1%", "off", "11%"}},
		{MustRegexp(`^([0-9]{1,2}h)+$`).Pumped(3, 2), []string{"99h", "99h99h99h"}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	if _, err := Regexp(`a[ab]{20}$`); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v, want ErrTooLarge", err)
	}
	if members := Spell(`^[ab]*a[ab]{20}$`, 10); len(members) != 10 || members[0][len(members[0])-21] != 'a' {
		t.Errorf("spelt %q", members)
	}
}
