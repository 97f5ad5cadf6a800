package cases_test

import (
	"testing"

	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
)

func TestJudge(t *testing.T) {
	path := location.Location{}.Field("spec").Key("a.b")
	refusal := func(field string, messages ...string) (r cases.Reply) {
		for _, m := range messages {
			r.Causes = append(r.Causes, cases.Cause{Field: field, Message: m})
		}
		return r
	}
	stored := cases.Reply{Stored: cases.Object{"spec": cases.Object{"a.b": int64(1)}}}
	for name, c := range map[string]struct {
		want   cases.Expectation
		reply  cases.Reply
		passes bool
	}{
		"admitted":                {cases.Expectation{}, stored, true},
		"refused instead":         {cases.Expectation{}, refusal("spec", "no"), false},
		"admitted instead":        {cases.Expectation{Path: path, Refusal: "no"}, stored, false},
		"a key after a dot":       {cases.Expectation{Path: path, Refusal: "no"}, refusal("spec.a.b", "oh no"), true},
		"below the path":          {cases.Expectation{Path: path, At: "c[0]", Refusal: "no"}, refusal("spec[a.b].c[0]", "no"), true},
		"the whole object":        {cases.Expectation{Refusal: "no"}, refusal("", "no"), true},
		"status on 1.30":          {cases.Expectation{At: "status.a", Refusal: "no"}, refusal("a", "no"), true},
		"another field":           {cases.Expectation{Path: path, Refusal: "no"}, refusal("spec", "no"), false},
		"another message":         {cases.Expectation{Path: path, Refusal: "no"}, refusal("spec[a.b]", "never"), false},
		"an enum with one more":   {cases.Expectation{Path: path, Refusal: "\"A\"\n"}, refusal("spec[a.b]", `"A", "B"`), false},
		"an evaluation error too": {cases.Expectation{Path: path, Refusal: "no"}, refusal("spec[a.b]", "no", "no such key: x evaluating rule: r"), false},
		"the default":             {cases.Expectation{Path: path, Stored: "1"}, stored, true},
		"another default":         {cases.Expectation{Path: path, Stored: "2"}, stored, false},
		"no default":              {cases.Expectation{Path: path.Field("x"), Stored: "null"}, stored, false},
	} {
		if err := c.want.Judge(c.reply); (err == nil) != c.passes {
			t.Errorf("%s: got %v, want it to pass: %t", name, err, c.passes)
		}
	}
}
