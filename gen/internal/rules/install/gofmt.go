package install

import (
	"regexp"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/rules"
)

// curlyQuote is what gofmt makes of two single quotes in the doc comment of a type.
const curlyQuote = "\u201d"

var (
	isNotEmpty = regexp.MustCompile(`(\b(?:self|oldSelf)[\w.]*) *!= *` + curlyQuote)
	isEmpty    = regexp.MustCompile(`(\b(?:self|oldSelf)[\w.]*) *== *` + curlyQuote)
)

// explainCurlyQuote adds to the problem of a rule that does not compile, if gofmt has spoilt the rule.
func (p *problem) explainCurlyQuote(v *rules.Version, rule apiextv1.ValidationRule) {
	if !strings.Contains(rule.Rule, curlyQuote) {
		return
	}
	p.message += "\ngofmt turns two single quotes in a doc comment into " + curlyQuote +
		`: write size(x) > 0, or "" for the empty string`
	mended := isNotEmpty.ReplaceAllString(rule.Rule, "size($1) > 0")
	mended = isEmpty.ReplaceAllString(mended, "size($1) == 0")
	p.remedy = v.Site(p.node).Rewrite(rule, strings.ReplaceAll(mended, curlyQuote, `""`))
}
