package scan

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/location"
)

// patience is how long the rules may take over one object. CEL's quantity functions hang on some values.
const patience = 20 * time.Second

// judge holds stored objects to a new CRD, status and all, and without ratcheting.
type judge struct {
	// whole has the CEL rules, and schemaOnly does not.
	whole, schemaOnly *admit.Validator
	root              *model.Node
	immutable         []string
}

func newJudge(kind *model.Kind) (j *judge, err error) {
	j = &judge{root: kind.Root}
	crd := kind.CRD.DeepCopy()
	for i := range crd.Spec.Versions {
		crd.Spec.Versions[i].Subresources = nil // a create then covers the status too
	}
	if j.whole, err = admit.New(crd, kind.Version, release.Newest); err != nil {
		return nil, err
	}
	for _, v := range crd.Spec.Versions {
		if v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
			dropRules(v.Schema.OpenAPIV3Schema)
		}
	}
	for n := range kind.Root.All() {
		if slices.ContainsFunc(n.Schema.XValidations, func(r apiextv1.ValidationRule) bool { return unchanging.MatchString(r.Rule) }) {
			j.immutable = append(j.immutable, n.Path.String())
		}
	}
	j.schemaOnly, err = admit.New(crd, kind.Version, release.Newest)
	return j, err
}

var (
	unchanging = regexp.MustCompile(`^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$`)
	element    = regexp.MustCompile(`\[[^]]*\]`)
)

func dropRules(s *apiextv1.JSONSchemaProps) {
	s.XValidations = nil
	for name, property := range s.Properties {
		dropRules(&property)
		s.Properties[name] = property
	}
	if s.Items != nil && s.Items.Schema != nil {
		dropRules(s.Items.Schema)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		dropRules(s.AdditionalProperties.Schema)
	}
}

func (j *judge) isImmutable(path string) bool {
	path = element.ReplaceAllString(path, model.Each)
	return slices.ContainsFunc(j.immutable, func(parent string) bool { return below(path, parent) })
}

// judge returns what the CRD refuses or prunes. It keeps the rules away from an object with a value that hangs Go.
func (j *judge) judge(ctx context.Context, object admit.Object, stuck bool) (findings []Finding) {
	var result admit.Result
	if !stuck {
		done := make(chan admit.Result, 1)
		go func() { done <- j.whole.Create(object) }()
		select {
		case result = <-done:
		case <-ctx.Done():
			return nil
		case <-time.After(patience):
			stuck = true
			findings = []Finding{{Rule: Refused, BlocksStatus: true, Message: fmt.Sprintf("the new CRD's rules do not finish within %s", patience)}}
		}
		if !stuck && result.Admitted() && len(result.Unknown) == 0 {
			return nil
		}
	}
	bySchema := j.schemaOnly.Create(object)
	if stuck {
		result = bySchema
	}
	paths := map[string]string{}
	spellPaths(paths, j.root, object, "", nil)
	for _, cause := range result.Causes() {
		f := Finding{Rule: Refused, Path: cmp.Or(paths[cause.Field], cause.Field), Message: "the new CRD refuses it: " + strings.TrimPrefix(admit.Brief(cause), cause.Field+": ")}
		if value, ok := cause.BadValue.(string); ok {
			f.Value = value
		}
		if f.Path == "<nil>" {
			f.Path = ""
		}
		byRule := !slices.ContainsFunc(bySchema.Causes(), func(other *field.Error) bool { return other.Error() == cause.Error() })
		f.BlocksStatus = byRule || below(f.Path, "status")
		findings = append(findings, f)
	}
	for _, path := range result.Unknown {
		findings = append(findings, Finding{Rule: Pruned, Path: cmp.Or(paths[path], path), Message: "the new CRD prunes it, and its value is lost"})
	}
	return findings
}

// spellPaths maps the path of each part of value, as schema validation writes it, to the path that
// CEL rules and decoders give the same part: spec.limits.example.com/x to spec.limits[example.com/x].
// n is nil where the CRD does not describe value.
func spellPaths(paths map[string]string, n *model.Node, value any, dotted string, at location.Location) {
	paths[strings.TrimPrefix(dotted, ".")] = at.String()
	if n == nil {
		return
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			spellPaths(paths, n.Elem, item, fmt.Sprintf("%s[%d]", dotted, i), at.Index(i))
		}
	case map[string]any:
		for key, member := range value {
			if n.IsMap() {
				spellPaths(paths, n.Elem, member, dotted+"."+key, at.Key(key))
			} else {
				spellPaths(paths, n.Child(key), member, dotted+"."+key, at.Field(key))
			}
		}
	}
}
