package cases_test

import (
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
)

func refused(field string, messages ...string) (r request.Reply) {
	for _, m := range messages {
		r.Causes = append(r.Causes, refusal.Cause{Field: field, Message: m})
	}
	return r
}

func TestJudge(t *testing.T) {
	type want = cases.Expectation
	at := location.Location{}.Field("spec").Key("a.b")
	no := want{Path: at, Refusal: "no"}
	stored := request.Reply{Stored: request.Object{"spec": request.Object{"a.b": int64(1)}}}
	for name, c := range map[string]struct {
		want   want
		reply  request.Reply
		passes bool
	}{
		"admitted":           {want{}, stored, true},
		"refused instead":    {want{}, refused("spec", "no"), false},
		"admitted instead":   {no, stored, false},
		"a key after a dot":  {no, refused("spec.a.b", "oh no"), true},
		"below the path":     {want{Path: at, At: "c[0]", Refusal: "no"}, refused("spec[a.b].c[0]", "no"), true},
		"the whole object":   {want{Refusal: "no"}, refused("", "no"), true},
		"status on 1.30":     {want{At: "status.a", Refusal: "no"}, refused("a", "no"), true},
		"another field":      {no, refused("spec", "no"), false},
		"another message":    {no, refused("spec[a.b]", "never"), false},
		"a longer enum":      {want{Path: at, Refusal: "\"A\"\n"}, refused("spec[a.b]", `"A", "B"`), false},
		"a failing rule too": {no, refused("spec[a.b]", "no", "no such key: x evaluating rule: r"), false},
		"the default":        {want{Path: at, Stored: "1"}, stored, true},
		"another default":    {want{Path: at, Stored: "2"}, stored, false},
		"no default":         {want{Path: at.Field("x"), Stored: "null"}, stored, false},
	} {
		err := c.want.Judge(c.reply)
		gomega.NewWithT(t).Expect(err == nil).To(gomega.Equal(c.passes), "%s: %v", name, err)
	}
}
