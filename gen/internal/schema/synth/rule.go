package synth

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// rule is one CEL rule of one node.
type rule struct {
	*celexpr.Rule
	source apiextv1.ValidationRule
	// edits is what Builder.edits has worked out for the rule.
	edits []edit
}

func compileRule(source apiextv1.ValidationRule) (*rule, error) {
	compiled, err := celexpr.Compile(source.Rule)
	if err != nil {
		return nil, err
	}
	return &rule{Rule: compiled, source: source}, nil
}

// Eval returns what a rule would say about a value of n; old is nil for a create.
func (b *Builder) Eval(n *model.Node, source apiextv1.ValidationRule, value, old any) celexpr.Verdict {
	r, err := compileRule(source)
	if err != nil {
		return celexpr.Fails
	}
	return r.eval(b.search().bindWithDefaults(n, value, old))
}

// variables are what the rules of a node read. On a create, oldSelf is nil.
type variables struct{ self, oldSelf ref.Val }

// bind hands values that have their defaults to the rules of n. For a create, old is nil.
func (s search) bind(n *model.Node, value, old any) variables {
	*s.work += weight(value) + weight(old)
	schema := s.celSchema(n)
	vars := variables{self: common.UnstructuredToVal(value, schema)}
	if old != nil {
		vars.oldSelf = common.UnstructuredToVal(old, schema)
	}
	return vars
}

func (s search) bindWithDefaults(n *model.Node, value, old any) variables {
	if old != nil {
		old = s.defaulted(n, old)
	}
	return s.bind(n, s.defaulted(n, value), old)
}

func (r *rule) oldSelfIsOptional() bool { return ptr.Deref(r.source.OptionalOldSelf, false) }

// oldSelf returns that variable as the rule sees it, and whether the server would run the rule at all.
func (r *rule) oldSelf(vars variables) (old ref.Val, runs bool) {
	switch {
	case !r.oldSelfIsOptional():
		return vars.oldSelf, vars.oldSelf != nil || !r.Transition
	case vars.oldSelf == nil:
		return types.OptionalNone, true
	default:
		return types.OptionalOf(vars.oldSelf), true
	}
}

func (r *rule) eval(vars variables) celexpr.Verdict {
	if old, runs := r.oldSelf(vars); runs {
		return r.Eval(vars.self, old)
	}
	return celexpr.Holds
}

func (r *rule) trace(vars variables) (celexpr.Verdict, string) {
	if old, runs := r.oldSelf(vars); runs {
		return r.Trace(vars.self, old)
	}
	return celexpr.Holds, ""
}

// celSchema is the apiserver's view of a schema for CEL, but keeps its table
// of properties: the original builds that anew for each field that a rule reads.
type celSchema struct {
	*celmodel.Structural
	properties map[string]common.Schema
}

func (b *Builder) celSchema(n *model.Node) *celSchema {
	f := b.facts(n)
	if f.cel == nil {
		s := f.structural
		if n.Parent == nil || s.XEmbeddedResource {
			s = celmodel.WithTypeAndObjectMeta(s)
		}
		f.cel = newCELSchema(s)
	}
	return f.cel
}

func newCELSchema(s *structuralschema.Structural) *celSchema {
	return &celSchema{Structural: &celmodel.Structural{Structural: s}}
}

func (s *celSchema) Properties() map[string]common.Schema {
	if s.properties == nil && s.Structural.Structural.Properties != nil {
		s.properties = map[string]common.Schema{}
		for name, property := range s.Structural.Structural.Properties {
			s.properties[name] = newCELSchema(&property)
		}
	}
	return s.properties
}
