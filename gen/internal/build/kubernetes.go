package build

import (
	"go/types"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Kubernetes' own types were written for the apiserver's built-in defaulting and validation, and their markers say
// things that do harm in a CRD. The authors cannot edit those, so hardening does.

// hardenKubernetes mends the fields of Kubernetes' types at and below n, from the leaves up.
func (b *builder) hardenKubernetes(n *model.Node) {
	for _, field := range n.Fields {
		b.hardenKubernetes(field)
	}
	if n.Elem != nil {
		b.hardenKubernetes(n.Elem)
	}
	if n.Go == nil || n.InMeta() {
		return
	}
	field, _ := probe.Declaration(n)
	isTheirField := field != nil && b.isKubernetes(field.Pkg())
	if named, ok := n.Go.Base().(*types.Named); isTheirField || ok && b.isKubernetes(named.Obj().Pkg()) {
		b.dropUnpairedRules(n)
	}
	if isTheirField {
		refuseDroppedZero(n, n.Required || b.isImmutable(n))
		keepPresent(n)
	}
}

func (b *builder) isKubernetes(pkg *types.Package) bool {
	return pkg != nil && strings.HasPrefix(pkg.Path(), "k8s.io/") && !b.prog.IsOwn(pkg.Path())
}

// dropUnpairedRules removes Kubernetes' rules on updates from the items of a list in which the server cannot pair old
// and new. It would refuse the CRD.
func (b *builder) dropUnpairedRules(n *model.Node) {
	if n.UnpairedListAbove() == nil {
		return
	}
	isInherited := func(rule apiextv1.ValidationRule) bool {
		pos, isMarked := n.Origin(model.Setting{Rule: rule.Rule})
		isTheirs := func(m model.Marker) bool { return m.Pos == pos && !b.prog.IsOwn(m.Package) }
		return celexpr.IsTransition(rule.Rule) && (!isMarked || slices.ContainsFunc(n.Markers, isTheirs))
	}
	n.Schema.XValidations = slices.DeleteFunc(slices.Clone(n.Schema.XValidations), isInherited)
}

// isImmutable reports whether a field of Kubernetes' at or above n keeps a rule on updates.
func (b *builder) isImmutable(n *model.Node) bool {
	isTransition := func(rule apiextv1.ValidationRule) bool { return celexpr.IsTransition(rule.Rule) }
	for ; n != nil; n = n.Parent {
		field, _ := probe.Declaration(n)
		hasRule := slices.ContainsFunc(n.Schema.XValidations, isTransition) && n.UnpairedListAbove() == nil
		if hasRule && field != nil && b.isKubernetes(field.Pkg()) {
			return true
		}
	}
	return false
}

// refuseDroppedZero refuses the empty value of a field if Go leaves it out, and it would be missed or get a default.
// So a port's protocol cannot be "", which would come back as TCP.
func refuseDroppedZero(n *model.Node, wouldBeMissed bool) {
	s := n.Schema
	_, isPointer := types.Unalias(n.Go.Type).(*types.Pointer)
	hasOtherDefault := s.Default != nil && !slices.Contains([]string{`""`, "[]", "{}"}, string(s.Default.Raw))
	if isPointer || !n.Go.OmitEmpty || n.Go.DecodesItself() || !hasOtherDefault && !wouldBeMissed {
		return
	}
	atLeastOne := func(least *int64) *int64 { return new(max(ptr.Deref(least, 0), 1)) }
	switch {
	case s.Type == "string" && len(s.Enum) == 0:
		s.MinLength = atLeastOne(s.MinLength)
	case n.IsList():
		s.MinItems = atLeastOne(s.MinItems)
	case n.IsMap():
		s.MinProperties = atLeastOne(s.MinProperties)
	}
}

// keepPresent requires an optional field that Go always writes, if the server would refuse what Go writes in its
// absence. So a pod template must have a spec, since an empty one has no containers.
func keepPresent(n *model.Node) {
	if !n.Required && n.Schema.Default == nil && !isLeftOut(n) && !isZeroAdmitted(n) {
		n.SetRequired(true)
	}
}

// isLeftOut reports whether the server gets no value for n when its Go field is zero. It drops a null.
func isLeftOut(n *model.Node) bool {
	switch n.Go.Type.Underlying().(type) {
	case *types.Struct:
		return n.Go.OmitZero || n.Schema.Format == "date-time"
	case *types.Basic:
		return n.Go.OmitZero || n.Go.OmitEmpty
	}
	return true
}

// isZeroAdmitted reports whether the keywords of n admit the zero value of its Go type, a struct or a scalar.
func isZeroAdmitted(n *model.Node) bool {
	s := n.Schema
	isZero := func(member apiextv1.JSON) bool { return slices.Contains([]string{`""`, "0"}, string(member.Raw)) }
	if len(s.Enum) > 0 && !slices.ContainsFunc(s.Enum, isZero) || ptr.Deref(s.MinLength, 0) > 0 {
		return false
	}
	return !slices.ContainsFunc(n.Fields, func(field *model.Node) bool {
		switch {
		case field.Go == nil:
			return false
		case isLeftOut(field):
			return field.Required && field.Schema.Default == nil
		}
		return !isZeroAdmitted(field)
	})
}
