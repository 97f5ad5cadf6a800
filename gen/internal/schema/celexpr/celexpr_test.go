package celexpr

import (
	"fmt"
	"testing"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

func mustParse(t *testing.T, rule string) ast.Expr {
	e, ok := Parse(rule)
	gomega.NewWithT(t).Expect(ok).To(gomega.BeTrue(), "%s does not parse", rule)
	return e
}

func TestQuestionsReadTheTreeAndNotTheText(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(IsTransition("self.all(x, x in oldSelf)")).To(gomega.BeTrue())
	g.Expect(IsTransition("self != 'oldSelf' && self.oldSelf == 1")).To(gomega.BeFalse())
	g.Expect(Calls("isQuantity (self)", "quantity", "isQuantity")).To(gomega.BeTrue())
	g.Expect(Calls("self.quantity != 'quantity(1)'", "quantity")).To(gomega.BeFalse())
	g.Expect(Patterns("self.matches('a') || matches(self, 'b') || self.matches('a') || self.matches(self)")).
		To(gomega.Equal([]string{"a", "b"}))
}

func TestParsesQuantitiesLooksUpwards(t *testing.T) {
	g := gomega.NewWithT(t)
	parent := &model.Node{Schema: &apiextv1.JSONSchemaProps{}}
	child := &model.Node{Schema: &apiextv1.JSONSchemaProps{}, Parent: parent}
	g.Expect(ParsesQuantities(child)).To(gomega.BeFalse())
	parent.Schema.XValidations = apiextv1.ValidationRules{{Rule: "quantity(self.a).isInteger()"}}
	g.Expect(ParsesQuantities(child)).To(gomega.BeTrue())
}

func TestUnchanged(t *testing.T) {
	for rule, want := range map[string][]model.Path{
		"oldSelf==self":                                          {nil},
		"self.group == oldSelf.group":                            {{"group"}},
		"self.a.b == oldSelf.a.b && self.n > 0":                  {{"a", "b"}},
		"self.a__dash__b == oldSelf.a__dash__b":                  {{"a-b"}},
		"self.a == oldSelf.b":                                    nil,
		"self == self":                                           nil,
		"self >= oldSelf":                                        nil,
		"self.locked ? self.size == oldSelf.size : true":         nil,
		"self == oldSelf || oldSelf == ''":                       nil,
		"self.a == oldSelf.a && (self.b == oldSelf.b && self.c)": {{"a"}, {"b"}},
	} {
		gomega.NewWithT(t).Expect(Unchanged(rule)).To(gomega.Equal(want), rule)
	}
}

func TestReplaceLeavesTheSharedTreeAlone(t *testing.T) {
	g := gomega.NewWithT(t)
	const rule = "self.?a.orValue(1)>1&&has(self.b)"
	isOne := func(e ast.Expr) bool { return e.AsLiteral() == types.Int(1) }
	replaced := Replace(mustParse(t, rule), isOne, mustParse(t, "2"))
	g.Expect(replaced).To(gomega.Equal("self.?a.orValue(2) > 2 && has(self.b)"))
	g.Expect(Print(mustParse(t, rule))).To(gomega.Equal("self.?a.orValue(1) > 1 && has(self.b)"))
}

// With a value for each atom, Logic must come to the verdict of cel-go.
func TestLogicAgreesWithEvaluation(t *testing.T) {
	for _, rule := range []string{
		"self[0] && !self[1] || self[2]", "!(self[0] || self[1] && true)", "!(self[0] ? self[1] : !self[2]) || false",
	} {
		compiled, err := Compile(rule)
		gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
		for bits := range 8 {
			atoms := []bool{bits&1 != 0, bits&2 != 0, bits&4 != 0}
			logic := Logic[bool]{
				Always: true,
				And:    func(a, b bool) bool { return a && b },
				Or:     func(a, b bool) bool { return a || b },
				Atom: func(e ast.Expr, outcome bool) bool {
					_, args := Call(e)
					return atoms[args[1].AsLiteral().(types.Int)] == outcome
				},
			}
			holds := compiled.Eval(Input{Self: types.DefaultTypeAdapter.NativeToValue(atoms)}) == Holds
			g := gomega.NewWithT(t)
			g.Expect(logic.When(mustParse(t, rule), true)).To(gomega.Equal(holds), "%s on %v", rule, atoms)
			g.Expect(logic.When(mustParse(t, rule), false)).To(gomega.Equal(!holds), "%s on %v", rule, atoms)
		}
	}
}

func TestTracesTellTheSidesOfABoundApart(t *testing.T) {
	g := gomega.NewWithT(t)
	rule, err := Compile("10 / self < 100 && self <= 5")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	trace := func(self int) string {
		_, trace := rule.Trace(Input{Self: types.Int(self)})
		return trace
	}
	g.Expect(trace(1)).To(gomega.Equal(trace(2)))
	g.Expect(map[string]bool{trace(1): true, trace(4): true, trace(5): true, trace(6): true}).To(gomega.HaveLen(4))
	g.Expect(rule.Eval(Input{Self: types.Int(6)})).To(gomega.Equal(Broken))
	g.Expect(rule.Eval(Input{Self: types.Int(0)})).To(gomega.Equal(Fails))
}

// names returns an object with the one field names, a list of strings.
func names() *model.Node {
	root := &model.Node{Schema: &apiextv1.JSONSchemaProps{Type: "object"}}
	list := &model.Node{Name: "names", Path: model.Path{"names"}, Schema: &apiextv1.JSONSchemaProps{Type: "array"}}
	list.Elem = &model.Node{Path: list.Path.Child(model.Each), Schema: &apiextv1.JSONSchemaProps{Type: "string"}}
	root.Fields = []*model.Node{list}
	return root
}

func TestUses(t *testing.T) {
	var got []string
	for _, u := range Uses(names(), "size(self.names) < 3 && self.names.all(n, n != 'x' && n.matches('^a'))") {
		got = append(got, fmt.Sprint(u.Node.Path, " ", u.Sizes, u.Strings, u.Patterns))
	}
	gomega.NewWithT(t).Expect(got).To(gomega.Equal([]string{" [] [] []", "names [3] [] []", "names[*] [] [x] [^a]"}))
}

// Rules come from files that no server has checked, so no reader may count on a function's arguments.
func FuzzReaders(f *testing.F) {
	for _, rule := range []string{
		"self.names.all(n, n.matches('a'))", "self == oldSelf",
		"matches()", "find()", "self.all(1, 2)", "self.?names[?0]", "(",
	} {
		f.Add(rule)
	}
	f.Fuzz(func(t *testing.T, rule string) {
		Uses(names(), rule)
		Patterns(rule)
		if len(Unchanged(rule)) > 0 {
			gomega.NewWithT(t).Expect(IsTransition(rule)).To(gomega.BeTrue())
		}
	})
}
