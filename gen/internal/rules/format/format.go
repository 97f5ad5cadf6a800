// Package format finds Format markers that a server ignores.
package format

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Rule is the rule format.
var Rule = &rules.Rule{
	Name:     "format",
	Summary:  "The apiserver ignores the format that a marker gives.",
	Examples: "`Format=datetme`; `Format=k8s-short-name` before 1.35",
	Needs:    rules.NeedsModel,
	Run:      run,
}

var setting = model.Setting{Keyword: "format"}

func run(pass *rules.Pass) {
	for v, n := range pass.Nodes() {
		pos, isMarked := n.Origin(setting)
		if !isMarked || !v.Site(n).Owns(pos) || enforces(v.Release, n) {
			continue
		}
		f := unknown(v, n)
		if enforces(release.Newest, n) {
			f = tooNew(v, n)
		}
		f.Severity = report.Warning
		v.ReportSetting(n, setting, f)
	}
}

func enforces(r release.Release, n *model.Node) bool {
	s := n.Schema
	// A marker that repeats what the Go type says loses nothing.
	isNarrow := s.Format == "int32" || s.Format == "float"
	isImplied := n.Go != nil && strings.HasPrefix(types.TypeString(n.Go.Base().Underlying(), nil), s.Format)
	if isNarrow && n.IsNumber() && !isImplied && !r.Has(release.NumberFormats) {
		return false
	}
	return admit.KnowsFormat(r, s.Type, s.Format)
}

func unknown(v *rules.Version, n *model.Node) report.Finding {
	f := report.Finding{
		Message: fmt.Sprintf("no server knows the format %q for this type, so it refuses nothing", n.Schema.Format),
		Remedy:  report.Remedy{Fix: "delete the marker, or use a pattern or a CEL rule"},
	}
	if near, ok := text.Nearest(n.Schema.Format, admitted.FormatNames()); ok && n.IsString() {
		f.Message += fmt.Sprintf("; did you mean %q?", near)
		f.Remedy = v.Site(n).Replace(setting, "+kubebuilder:validation:Format="+near)
	}
	return f
}

func tooNew(v *rules.Version, n *model.Node) report.Finding {
	since := v.Release
	for !enforces(since, n) {
		since++
	}
	remedy := report.Remedy{Fix: fmt.Sprintf("set minKubernetesVersion to %q in crdsmith.yaml", since.String())}
	if n.Schema.Type == "string" {
		remedy.Advice = "or write +k8s:format=" + n.Schema.Format + ", which crdsmith turns into a pattern"
	}
	message := fmt.Sprintf("a server before Kubernetes %s ignores the format %q", since, n.Schema.Format)
	return report.Finding{Message: message, Remedy: remedy}
}
