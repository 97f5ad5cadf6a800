package synth

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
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
	// traces has those of the values so far.
	traces map[fingerprint]traced
}

type traced struct {
	verdict celexpr.Verdict
	trace   string
}

func compileRule(source apiextv1.ValidationRule) (*rule, error) {
	compiled, err := celexpr.Compile(source.Rule)
	if err != nil {
		return nil, err
	}
	return &rule{Rule: compiled, source: source, traces: map[fingerprint]traced{}}, nil
}

// variables are what the rules of a node read. On a create, oldSelf is nil.
type variables struct {
	self, oldSelf ref.Val
	key           fingerprint
	size          int
}

// bind hands values that have their defaults to the rules of n. For a create, old is nil.
func (s search) bind(n *model.Node, value, old any) variables {
	valueKey, valueWeight := fingerprintOf(value)
	oldKey, oldWeight := fingerprintOf(old)
	*s.work += valueWeight + oldWeight
	schema := s.celSchema(n)
	vars := variables{self: common.UnstructuredToVal(value, schema), key: hashOf([2]fingerprint{valueKey, oldKey})}
	vars.size = sizeOf(value) + sizeOf(old)
	if old != nil {
		vars.oldSelf = common.UnstructuredToVal(old, schema)
	}
	return vars
}

// sizeOf returns the celexpr.Input.Size of a value.
func sizeOf(value any) int {
	const bytesPerValue = 4
	size := 1
	switch value := value.(type) {
	case string:
		size += len(value) / bytesPerValue
	case []any:
		for _, item := range value {
			size += sizeOf(item)
		}
	case map[string]any:
		for key, field := range value {
			size += len(key)/bytesPerValue + sizeOf(field)
		}
	}
	return size
}

func (s search) bindWithDefaults(n *model.Node, value, old any) variables {
	if old != nil {
		old = s.Defaulted(n, old)
	}
	return s.bind(n, s.Defaulted(n, value), old)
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
		return r.Eval(celexpr.Input{Self: vars.self, OldSelf: old, Size: vars.size})
	}
	return celexpr.Holds
}

func (r *rule) trace(vars variables) (celexpr.Verdict, string) {
	old, runs := r.oldSelf(vars)
	if !runs {
		return celexpr.Holds, ""
	}
	t, known := r.traces[vars.key]
	if !known {
		t.verdict, t.trace = r.Trace(celexpr.Input{Self: vars.self, OldSelf: old, Size: vars.size})
		r.traces[vars.key] = t
	}
	return t.verdict, t.trace
}
