package overlayglue

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// stackPolicy is the field by which an overlay asks to stack.
type stackPolicy struct {
	marker.OverlayStack
	node *model.Node
	pos  token.Position
}

// enum returns the values that the schema admits, or nil if it admits any.
func (s *stackPolicy) enum() []string {
	var values []string
	for _, raw := range s.node.Schema.Enum {
		var value string
		if json.Unmarshal(raw.Raw, &value) == nil {
			values = append(values, value)
		}
	}
	return values
}

// attachPolicy gives a policy to the effect that it names. All effects must have been read.
func (p *planner) attachPolicy(s *stackPolicy) error {
	if !isBasic(s.node.Go.Base(), types.IsString) {
		return errors.New("the field must be a string")
	}
	if s.When == "" {
		return errors.New("when must not be empty")
	}
	if enum := s.enum(); enum != nil && !slices.Contains(enum, s.When) {
		return fmt.Errorf("the field's enum lacks %q%s", s.When, text.DidYouMean(s.When, enum))
	}
	var slots []string
	for _, e := range p.effects {
		slots = append(slots, e.slot)
	}
	at := slices.Index(slots, s.Slot)
	if at < 0 {
		return fmt.Errorf("no effect has the slot %q%s", s.Slot, text.DidYouMean(s.Slot, slots))
	}
	e := p.effects[at]
	switch {
	case e.policy != nil:
		return fmt.Errorf("%s already decides whether %s stacks", e.policy.node.Path, e.slot)
	case e.key != nil:
		return fmt.Errorf("%s is a map, whose entries cannot stack", e.slot)
	case !e.canStack():
		return fmt.Errorf(
			"to stack, %s needs the methods Apply(B) B, ApplyUnclamped(B) B and StackForm() (string, error)",
			types.TypeString(e.value, (*types.Package).Name))
	}
	e.policy = s
	return nil
}

// canStack reports whether the effect's value is a glue.Stackable.
func (e *effect) canStack() bool {
	base, hasUnclamped := transformedBy(e.value, "ApplyUnclamped")
	form := signatureOf(e.value, "StackForm")
	if !e.applies || !hasUnclamped || !types.Identical(base, e.base) || form == nil {
		return false
	}
	results := form.Results()
	return form.Params().Len() == 0 && results.Len() == 2 &&
		results.At(0).Type().String() == "string" && results.At(1).Type().String() == "error"
}

// readPolicy marks the effect's setting as stacked, if the object asks for that.
func (e *effect) readPolicy() jen.Code {
	s := e.policy
	policy := jen.Dict{
		jen.Id("Path"):   jen.Lit(s.node.Path.String()),
		jen.Id("Effect"): e.constant(),
		jen.Id("When"):   jen.Lit(s.When),
	}
	if enum := s.enum(); enum != nil {
		policy[jen.Id("Enum")] = jen.Index().String().ValuesFunc(func(g *jen.Group) {
			for _, value := range enum {
				g.Lit(value)
			}
		})
	}
	form := jen.Id("effects").Dot(e.name()).Dot("StackForm")
	return ifSet(s.node,
		glue("StackIf").Call(jen.Op("&").Id("r"), glue("Policy").Values(policy), optional(s.node), form))
}

// stackMethods is groupMethod for an effect that can stack.
func (e *effect) stackMethods(f *jen.File) {
	params := func() []jen.Code {
		return []jen.Code{e.position(jen.Id("t")).Int(), jen.Id("base").Add(e.baseCode())}
	}
	stack := e.name() + "Stack"
	doc(f, "%s returns the %s of %s and the first setting applied, or base and nil.", e.name(), e.slot, e.owner())
	viewMethod(f, e.name()).Params(params()...).
		Params(e.baseCode(), jen.Op("*").Add(engine("Win"))).
		Block(jen.Return(glue("First").Call(jen.Id("v").Dot(stack).Call(e.position(jen.Id("t")), jen.Id("base")))))

	value := jen.Func().Params(jen.Id("i").Int()).Add(typeCode(e.value)).
		Block(jen.Return(jen.Id("v").Dot("effects").Index(jen.Id("i")).Dot(e.name())))
	doc(f, "%s is %s with all the settings applied: the winner, and then those that stack.", stack, e.name())
	viewMethod(f, stack).Params(params()...).
		Params(e.baseCode(), jen.Index().Op("*").Add(engine("Win"))).
		Block(
			jen.Id("wins").Op(":=").Add(glue("Only")).Call(e.wins(), e.constant()),
			jen.Return(glue("ApplyAll").Call(jen.Id("base"), jen.Id("wins"), value), jen.Id("wins")),
		)
}
