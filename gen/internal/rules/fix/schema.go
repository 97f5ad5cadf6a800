package fix

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
)

func stringSchema(pattern string) *apiextv1.JSONSchemaProps {
	return &apiextv1.JSONSchemaProps{Type: "string", Pattern: pattern}
}

// Repattern returns the remedy that replaces the node's pattern.
func (s Site) Repattern(pattern string) report.Remedy {
	return s.Replace("pattern", validation+"Pattern="+argument(pattern))
}

// Rewrite returns the remedy that replaces the text of a rule, and keeps the rest of it.
func (s Site) Rewrite(rule apiextv1.ValidationRule, text string) report.Remedy {
	marker := validation + "XValidation:rule=" + argument(text)
	var reason string
	if rule.Reason != nil {
		reason = string(*rule.Reason)
	}
	for _, arg := range [][2]string{
		{"message", rule.Message}, {"messageExpression", rule.MessageExpression}, {"reason", reason}, {"fieldPath", rule.FieldPath},
	} {
		if arg[1] != "" {
			marker += fmt.Sprintf(",%s=%q", arg[0], arg[1])
		}
	}
	if rule.OptionalOldSelf != nil && *rule.OptionalOldSelf {
		marker += ",optionalOldSelf=true"
	}
	return s.Replace(rule.Rule, marker)
}

// Constraint is a schema keyword with its value as a marker spells it.
type Constraint struct{ Keyword, Value string }

// Misplaced returns the constraints of a list or a map that can only be meant for its elements.
func Misplaced(s *apiextv1.JSONSchemaProps) (found []Constraint) {
	if s.Pattern != "" {
		found = append(found, Constraint{"pattern", argument(s.Pattern)})
	}
	found = slices.Concat(found, set("minLength", s.MinLength), set("maxLength", s.MaxLength),
		set("minimum", s.Minimum), set("maximum", s.Maximum), set("multipleOf", s.MultipleOf))
	var members []string
	for _, member := range s.Enum {
		if text := string(member.Raw); text != "" && text != "null" && !strings.ContainsAny(text[:1], "[{") {
			members = append(members, text)
		}
	}
	if len(members) > 0 {
		found = append(found, Constraint{"enum", strings.Join(members, ";")})
	}
	return found
}

func set[T int64 | float64](keyword string, value *T) []Constraint {
	if value == nil {
		return nil
	}
	return []Constraint{{keyword, fmt.Sprint(*value)}}
}

// MoveDown returns the remedy that moves constraints from the node to its elements.
func (s Site) MoveDown(constraints []Constraint) report.Remedy {
	var markers, keywords []string
	for _, c := range constraints {
		markers = append(markers, validation+strings.ToUpper(c.Keyword[:1])+c.Keyword[1:]+"="+c.Value)
		keywords = append(keywords, c.Keyword)
	}
	return s.replacing(s.At(s.node.Elem).Markers(markers...), keywords...)
}

var escapedWord = regexp.MustCompile(`write __(\w+)__`)

// Install returns the remedy for a CRD that does not install.
func (p Project) Install(problem install.Problem) report.Remedy {
	s, schema := p.At(problem.Node), problem.Node.Schema
	rule := slices.IndexFunc(schema.XValidations, func(r apiextv1.ValidationRule) bool { return r.Rule == problem.Keyword })
	word := escapedWord.FindStringSubmatch(problem.Message)
	switch {
	case problem.Warning && problem.Keyword == "":
		return report.Remedy{Fix: "set crd.maxDescLen to 0 in crdsmith.yaml, or install with kubectl apply --server-side"}
	case problem.Culprit != nil && !problem.Culprit.Schema.XIntOrString:
		return p.At(problem.Culprit).Markers(problem.Fix[strings.Index(problem.Fix, validation):])
	case word != nil && rule >= 0:
		field := regexp.MustCompile(`(\.\??)` + word[1] + `\b`)
		return s.Rewrite(schema.XValidations[rule], field.ReplaceAllString(problem.Keyword, "${1}__"+word[1]+"__"))
	case problem.Keyword == "default" && len(schema.Enum) > 0:
		return s.Replace("default", "+kubebuilder:default="+string(schema.Enum[0].Raw))
	case problem.Fix != "":
		return report.Remedy{Fix: "use " + problem.Fix}
	case strings.Contains(problem.Message, apiextv1.KubeAPIApprovedAnnotation):
		return s.Markers(`+kubebuilder:metadata:annotations="` + apiextv1.KubeAPIApprovedAnnotation + `=unapproved, or the URL of the approval"`)
	case problem.Keyword == "":
		return report.Remedy{Fix: "correct what the message names, in the markers of the declaration at " + report.Position(s.Pos())}
	}
	return report.Remedy{Fix: "correct or delete the marker at " + report.Position(s.Origin(problem.Keyword))}
}

// Marker returns the remedy for a marker that cannot be read.
func Marker(f report.Finding) report.Remedy {
	if f.Fix != "" {
		return f.Remedy
	}
	return report.Remedy{Fix: "correct or delete what is at " + report.Position(f.Pos)}
}
