package synth

import (
	"maps"
	"slices"
	"strconv"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/location"
)

// facts is what a Builder has worked out about a node. Most of it is filled in on first use.
type facts struct {
	structural *structuralschema.Structural
	rules      []*rule
	schema     *admit.Keywords
	cel        *celSchema

	value        any
	values       []any
	key          *string
	surroundings any
}

type rule struct {
	*celexpr.Rule
	source apiextv1.ValidationRule
	edits  []edit
}

func (b *Builder) facts(n *model.Node) *facts {
	if f, ok := b.nodes[n]; ok {
		return f
	}
	f := &facts{structural: b.root}
	if n.Parent != nil {
		switch above := b.facts(n.Parent).structural; {
		case n.Name != model.Each:
			f.structural = new(above.Properties[n.Name])
		case n.Parent.IsList():
			f.structural = above.Items
		default:
			f.structural = above.AdditionalProperties.Structural
		}
	}
	for _, source := range n.Schema.XValidations {
		// A rule that does not compile keeps the CRD from installing, which is reported elsewhere.
		if compiled, err := celexpr.Compile(source.Rule); err == nil {
			f.rules = append(f.rules, &rule{Rule: compiled, source: source})
		}
	}
	b.nodes[n] = f
	return f
}

// defaulted returns value as rules see it.
func (b *Builder) defaulted(n *model.Node, value any) any {
	if n.IsLeaf() {
		return value
	}
	value = runtime.DeepCopyJSONValue(value)
	defaulting.Default(value, b.facts(n).structural)
	return value
}

// schemaErrors counts what is wrong with value, rules aside.
func (b *Builder) schemaErrors(n *model.Node, value any) int {
	return b.keywordErrors(n, value) + b.duplicates(n, value)
}

func (b *Builder) keywordErrors(n *model.Node, value any) int {
	f := b.facts(n)
	if f.schema == nil {
		var err error
		if f.schema, err = admit.NewKeywords(n.Schema, b.release); err != nil {
			return 1 // New has converted the whole schema, so this does not happen.
		}
	}
	count := f.schema.Violations(b.defaulted(n, value))
	if name, ok := value.(string); ok && slices.Equal(n.Path, model.Path{"metadata", "name"}) {
		count += len(apivalidation.NameIsDNSSubdomain(name, false)) // whatever the schema says
	}
	return count
}

// duplicates counts the repeats in sets and map lists. Unlike most faults, they do not keep rules from running.
func (b *Builder) duplicates(n *model.Node, value any) int {
	if n.IsLeaf() {
		return 0
	}
	return admit.Duplicates(b.facts(n).structural, b.defaulted(n, value))
}

// Valid reports whether value satisfies the schema and the rules of n and all below it.
func (b *Builder) Valid(n *model.Node, value any) bool {
	return b.schemaErrors(n, value) == 0 && b.brokenWithin(n, b.defaulted(n, value), nil) == 0
}

// subject is a value as the rules of one node receive it.
type subject struct{ self, oldSelf ref.Val }

// subject takes values that are already defaulted. For a create, old is nil.
func (b *Builder) subject(n *model.Node, value, old any) subject {
	f := b.facts(n)
	b.work += weight(value) + weight(old)
	if f.cel == nil {
		if f.cel = newCELSchema(f.structural); n.Parent == nil || f.structural.XEmbeddedResource {
			f.cel = newCELSchema(celmodel.WithTypeAndObjectMeta(f.structural))
		}
	}
	s := subject{self: common.UnstructuredToVal(value, f.cel)}
	if old != nil {
		s.oldSelf = common.UnstructuredToVal(old, f.cel)
	}
	return s
}

// oldSelf returns that variable as the rule sees it. It reports false if the rule does not run.
func (r *rule) oldSelf(s subject) (ref.Val, bool) {
	switch optional := ptr.Deref(r.source.OptionalOldSelf, false); {
	case optional && s.oldSelf == nil:
		return types.OptionalNone, true
	case optional:
		return types.OptionalOf(s.oldSelf), true
	}
	return s.oldSelf, s.oldSelf != nil || !r.Transition
}

func (r *rule) eval(s subject) celexpr.Verdict {
	if old, runs := r.oldSelf(s); runs {
		return r.Eval(s.self, old)
	}
	return celexpr.Holds
}

func (r *rule) trace(s subject) (celexpr.Verdict, string) {
	if old, runs := r.oldSelf(s); runs {
		return r.Trace(s.self, old)
	}
	return celexpr.Holds, ""
}

// broken returns the rules of n itself that a defaulted value does not satisfy.
func (b *Builder) broken(n *model.Node, value any) (rules []*rule) {
	all := b.facts(n).rules
	if len(all) == 0 || value == nil {
		return nil
	}
	s := b.subject(n, value, nil)
	for _, r := range all {
		if r != b.exempt && r.eval(s) != celexpr.Holds {
			rules = append(rules, r)
		}
	}
	return rules
}

// traced is broken with the traces of those rules.
func (b *Builder) traced(n *model.Node, value any) (rules []*rule, trace string) {
	rules = b.broken(n, value)
	for _, r := range rules {
		_, more := r.trace(b.subject(n, value, nil))
		trace += strconv.Itoa(slices.Index(b.facts(n).rules, r)) + more
	}
	return rules, trace
}

// brokenWithin counts the rules that a defaulted value breaks, at n and below, but for those at skip and below it.
func (b *Builder) brokenWithin(n *model.Node, value any, skip location.Location) int {
	return len(b.broken(n, value)) + b.brokenBelow(n, value, skip)
}

func (b *Builder) brokenBelow(n *model.Node, value any, skip location.Location) (count int) {
	visit := func(child *model.Node, name string, value any) {
		switch {
		case child == nil:
		case len(skip) == 0 || skip[0].Name != name:
			count += b.brokenWithin(child, value, nil)
		case len(skip) > 1:
			count += b.brokenWithin(child, value, skip[1:])
		}
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			visit(n.Elem, strconv.Itoa(i), item)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if n.IsMap() {
				visit(n.Elem, name, value[name])
			} else {
				visit(n.Child(name), name, value[name])
			}
		}
	}
	return count
}
