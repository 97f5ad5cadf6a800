// Package enum finds enums that refuse a value which the API's authors meant to admit.
package enum

import (
	"fmt"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Rule is the rule enum.
var Rule = &rules.Rule{
	Name:     "enum",
	Summary:  "An enum refuses a value that it was meant to admit.",
	Examples: "`Enum=1.0;1.1` on a string; a Go constant that the enum of its type lacks",
	Needs:    rules.NeedsModel,
	// A required field with such an enum admits no object.
	Masks: true,
	Run:   run,
}

var setting = model.Setting{Keyword: "enum"}

func run(pass *rules.Pass) {
	for v, n := range pass.Nodes() {
		var fitting, unfitting []string
		for _, member := range n.Schema.Enum {
			if fits(model.Decode(member), n.Schema.Type) {
				fitting = append(fitting, string(member.Raw))
			} else {
				unfitting = append(unfitting, string(member.Raw))
			}
		}
		if len(unfitting) > 0 {
			reportTypes(v, n, unfitting)
		} else if n.Go != nil {
			reportConstants(v, n, fitting)
		}
	}
}

// fits reports whether a raw JSON value has a schema's type. It knows only of scalars.
func fits(value any, schemaType string) bool {
	switch value.(type) {
	case string:
		return schemaType == "" || schemaType == "string"
	case bool:
		return schemaType == "" || schemaType == "boolean"
	case int64, float64:
		return schemaType == "" || schemaType == "integer" || schemaType == "number"
	}
	return true
}

func reportTypes(v *rules.Version, n *model.Node, unfitting []string) {
	advice := "write them without quotes"
	if n.Schema.Type == "string" {
		advice = "quote them"
	}
	remedy := report.Remedy{Fix: advice}
	if members := retyped(n); members != nil {
		remedy = v.Site(n).Enumerate(members)
	}
	v.ReportSetting(n, setting, report.Finding{
		Remedy: remedy, Cause: "members of an enum that are not of its type",
		Message: fmt.Sprintf("the enum has members that are not of type %s, so no value can equal them: %s; %s",
			n.Schema.Type, strings.Join(unfitting, ", "), advice),
	})
}

var writtenMember = regexp.MustCompile("\"(\\\\.|[^\"\\\\])*\"|`[^`]*`|[^;,{}]+")

// retyped returns the members of the Enum marker of n in the type of n, or nil if that cannot be done. It reads the
// marker's text, since the schema has 1 where that has 1.0.
func retyped(n *model.Node) (members []string) {
	pos, _ := n.Origin(setting)
	m, _ := n.MarkerAt(pos)
	_, list, _ := strings.Cut(m.Text, ":Enum=")
	for _, written := range writtenMember.FindAllString(list, -1) {
		bare := strings.TrimSpace(written)
		if unquoted, err := strconv.Unquote(bare); err == nil {
			bare = unquoted
		}
		_, notNumber := strconv.ParseFloat(bare, 64)
		switch {
		case n.Schema.Type == "string":
			members = append(members, strconv.Quote(bare))
		case notNumber == nil && n.IsNumber():
			members = append(members, bare)
		default:
			return nil
		}
	}
	return members
}

func reportConstants(v *rules.Version, n *model.Node, members []string) {
	var names []string
	for _, c := range n.Go.Constants {
		// A name for the zero value often means "not set", and Go leaves that out.
		isUnset := (n.Go.OmitEmpty || n.Go.OmitZero) && (c.JSON == `""` || c.JSON == "0")
		if token.IsExported(c.Name) && !isUnset && !slices.Contains(members, c.JSON) {
			names = append(names, c.Name+" ("+c.JSON+")")
			members = append(members, c.JSON)
		}
	}
	if len(names) == 0 {
		return
	}
	remedy := report.Remedy{Fix: "add the value to the enum; controller-gen's +k8s:enum finds only string literals"}
	if _, isListed := n.Origin(setting); isListed {
		remedy = v.Site(n).Enumerate(members)
		remedy.Advice = "or put +k8s:enumExclude above a constant that is no valid value"
	}
	v.ReportSetting(n, setting, report.Finding{
		Severity: report.Warning, Remedy: remedy,
		Message: "the enum refuses constants of its Go type: " + strings.Join(names, ", "),
	})
}
