package synth

import (
	"slices"
	"sync"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/location"
)

// facts is what a Builder has worked out about a node.
type facts struct {
	structural *structuralschema.Structural
	defaults   func() *structuralschema.Structural
	rules      []*rule
	// broken and violations have the verdicts on the values so far, of the rules and of the keywords.
	broken     map[fingerprint][]*rule
	violations map[fingerprint]int

	// The rest is filled in on first use.
	keywords     *admit.Keywords
	cel          *celSchema
	value        any
	values       []any
	key          *string
	surroundings any
}

func (b *Builder) facts(n *model.Node) *facts {
	if f, ok := b.nodes[n]; ok {
		return f
	}
	f := &facts{structural: b.structural(n), broken: map[fingerprint][]*rule{}, violations: map[fingerprint]int{}}
	f.defaults = sync.OnceValue(func() *structuralschema.Structural { return admit.Defaults(f.structural) })
	for _, source := range n.Schema.XValidations {
		// A rule that does not compile keeps the CRD from installing, which is reported elsewhere.
		if r, err := compileRule(source); err == nil {
			f.rules = append(f.rules, r)
		}
	}
	b.nodes[n] = f
	return f
}

func (b *Builder) structural(n *model.Node) *structuralschema.Structural {
	if n.Parent == nil {
		return b.root
	}
	above := b.facts(n.Parent).structural
	switch {
	case n.Name != model.Each:
		return new(above.Properties[n.Name])
	case n.Parent.IsList():
		return above.Items
	default:
		return above.AdditionalProperties.Structural
	}
}

// Defaulted returns value as rules see it.
func (b *Builder) Defaulted(n *model.Node, value any) any {
	defaults := b.facts(n).defaults()
	if defaults == nil || n.IsLeaf() {
		return value
	}
	value = runtime.DeepCopyJSONValue(value)
	defaulting.Default(value, defaults)
	return value
}

// Valid reports whether value satisfies the schema and the rules of n and all below it.
func (b *Builder) Valid(n *model.Node, value any) bool { return b.search().valid(n, value) }

func (s search) valid(n *model.Node, value any) bool {
	return s.schemaErrors(n, value) == 0 && s.brokenWithin(n, s.Defaulted(n, value), nil) == 0
}

// schemaErrors counts what is wrong with value, rules aside.
func (b *Builder) schemaErrors(n *model.Node, value any) int {
	return b.keywordErrors(n, value) + b.Duplicates(n, value)
}

func (b *Builder) keywordErrors(n *model.Node, value any) int {
	f := b.facts(n)
	if f.keywords == nil {
		keywords, err := admit.NewKeywords(n.Schema, b.release)
		if err != nil {
			return 1 // New has compiled the whole schema, so this does not happen.
		}
		f.keywords = keywords
	}
	key, _ := fingerprintOf(value)
	count, known := f.violations[key]
	if !known {
		count = f.keywords.Violations(b.Defaulted(n, value))
		f.violations[key] = count
	}
	name, isString := value.(string)
	if isString && slices.Equal(n.Path, model.Path{"metadata", "name"}) {
		count += len(apivalidation.NameIsDNSSubdomain(name, false)) // whatever the schema says
	}
	return count
}

// Duplicates counts the repeats in sets and map lists. Unlike most faults, they do not keep rules from running.
func (b *Builder) Duplicates(n *model.Node, value any) int {
	if n.IsLeaf() {
		return 0
	}
	return admit.Duplicates(b.facts(n).structural, b.Defaulted(n, value))
}

// broken returns the rules of n itself that a defaulted value does not satisfy.
func (s search) broken(n *model.Node, value any) (rules []*rule) {
	f := s.facts(n)
	if len(f.rules) == 0 || value == nil {
		return nil
	}
	vars := s.bind(n, value, nil)
	rules, known := f.broken[vars.key]
	if !known {
		for _, r := range f.rules {
			if r.eval(vars) != celexpr.Holds {
				rules = append(rules, r)
			}
		}
		f.broken[vars.key] = rules
	}
	return slices.DeleteFunc(slices.Clone(rules), func(r *rule) bool { return r == s.exempt })
}

// brokenWithin counts the rules that a defaulted value breaks at n and below, but for those at skip and below it.
func (s search) brokenWithin(n *model.Node, value any, skip location.Location) int {
	return len(s.broken(n, value)) + s.brokenBelow(n, value, skip)
}

// brokenBelow is brokenWithin without the rules of n itself.
func (s search) brokenBelow(n *model.Node, value any, skip location.Location) (count int) {
	for part := range n.Parts(value) {
		switch {
		case len(skip) == 0 || skip[0].Name != part.Step.Name:
			count += s.brokenWithin(part.Node, part.Value, nil)
		case len(skip) > 1:
			count += s.brokenWithin(part.Node, part.Value, skip[1:])
		}
	}
	return count
}
