package mutation

import (
	"slices"
	"testing"
)

func TestRegexpMutants(t *testing.T) {
	for pattern, want := range map[string][]string{
		`^(s|m)+|No$`:      {`(s|m)+|No$`, `^(m)+|No$`, `^(s)+|No$`, `^(s|m)+|No`, `No$`, `^(s|m)+`},
		`[^|(][]$]\|\(\$`:  nil,
		`[[:alpha:]|]\Q|$`: nil,
		`(?i)(?:a|)\z`:     {`(?i)(?:)\z`, `(?i)(?:a)\z`, `(?i)(?:a|)`},
		`(?P<n>\p{L}{2})`:  {`(?P<n>\p{L}{2,3})`},
		`a{1,1000}b{2,}`:   {`a{1,999}b{2,}`},
		`(`:                nil,
	} {
		var got []string
		for _, m := range RegexpOf(pattern).Mutants {
			got = append(got, m.Pattern())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestNearGoesThroughTheChange(t *testing.T) {
	for _, m := range RegexpOf(`^id-(?:\d{1,3}|(?i:x(ab|cd)?))(\.(k|M))?$`).Mutants {
		if near := m.Near("id-1"); !slices.ContainsFunc(near, m.Differs) {
			t.Errorf("%s: none of %q tells it from the original", m.Description, near)
		}
	}
}
