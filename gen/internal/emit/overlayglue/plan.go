package overlayglue

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

const (
	markerPrefix  = marker.Prefix + "overlay:"
	conditionList = "[]k8s.io/apimachinery/pkg/apis/meta/v1.Condition"
)

// plan is one overlay API, with every marker resolved.
type plan struct {
	name       string // of the generated package
	kind, pool *model.Kind

	selector   *selector
	weight     *model.Node
	effects    []*effect
	conditions *model.Node
	counts     map[marker.OverlayCount]*model.Node

	poolLabels *model.Node
	// poolMetadata says that the pool's labels are those of its metadata, which has no nodes.
	poolMetadata     bool
	poolRequirements *selector
}

// selector is a list of requirements, and the fields of an entry.
type selector struct{ list, key, operator, values *model.Node }

// planner builds a plan, and notes every fault on the way.
type planner struct {
	plan
	problems *report.List
	names    marker.OverlaySelector
	policies []*stackPolicy
}

func planAll(api *model.API) ([]*plan, report.List) {
	var plans []*plan
	var problems report.List
	for _, kind := range api.Kinds {
		p := &planner{plan: plan{kind: kind, name: packageName(kind)}, problems: &problems}
		if !p.read(api) {
			continue
		}
		if i := slices.IndexFunc(plans, func(other *plan) bool { return other.name == p.name }); i >= 0 {
			problems.Errorf(kind.Pos(),
				"%s %s has overlay markers too, and both would generate package %s; mark only one",
				plans[i].kind.APIVersion(), plans[i].kind.Name, p.name)
		}
		plans = append(plans, &p.plan)
	}
	return plans, problems
}

func packageName(kind *model.Kind) string {
	name := strings.ToLower(kind.Name)
	taken := []string{"main", "init", "internal", "vendor", "overlay", "glue", "controller"}
	if token.IsKeyword(name) || slices.Contains(taken, name) {
		return name + "api"
	}
	return name
}

// read reports whether the kind is an overlay API.
func (p *planner) read(api *model.API) bool {
	var pool marker.OverlayPool
	var at token.Position
	for value, m := range model.Markers[marker.OverlayPool](p.kind.Root) {
		pool, at = value, m.Pos
	}
	p.counts = map[marker.OverlayCount]*model.Node{}
	for n := range p.kind.Root.All() {
		for _, m := range n.Markers {
			switch {
			case !strings.HasPrefix(m.Name, markerPrefix):
			case at.IsValid():
				p.readMarker(n, m)
			case !sharedWithOverlay(api, m):
				p.problems.Errorf(m.Pos, "+%s has no effect: the kind %s lacks +%spool", m.Name, p.kind.Name,
					markerPrefix)
			}
		}
	}
	if !at.IsValid() {
		return false
	}
	p.checkKind(at)
	p.readPool(api, pool, at)
	for _, policy := range p.policies {
		if err := p.attachPolicy(policy); err != nil {
			p.problems.Errorf(policy.pos, "+%sstack: %v", markerPrefix, err)
		}
	}
	p.checkNames()
	return true
}

// sharedWithOverlay reports whether m stands in a Go type that an overlay kind uses as well.
func sharedWithOverlay(api *model.API, m model.Marker) bool {
	for _, kind := range api.Kinds {
		for range model.Markers[marker.OverlayPool](kind.Root) {
			for n := range kind.Root.All() {
				if slices.ContainsFunc(n.Markers, func(other model.Marker) bool { return other.Pos == m.Pos }) {
					return true
				}
			}
		}
	}
	return false
}

func (p *planner) readMarker(n *model.Node, m model.Marker) {
	fail := func(problem string) { p.problems.Errorf(m.Pos, "+%s %s", m.Name, problem) }
	if _, ok := m.Value.(marker.OverlayPool); ok {
		if n != p.kind.Root {
			fail("belongs above the kind's type")
		}
		return
	}
	if !reachable(n) {
		fail("belongs on a field that is not inside a list or a map")
		return
	}
	_, isCount := m.Value.(marker.OverlayCount)
	if !isCount && (n.Path[0] == "status" || n.Path[0] == "metadata") {
		fail("must not be under " + n.Path[0] + ", whose changes start no evaluation")
		return
	}
	switch value := m.Value.(type) {
	case marker.OverlaySelector:
		if p.selector != nil {
			fail("is already on " + p.selector.list.Path.String())
			return
		}
		p.names = value
		p.selector = p.readSelector(n, m.Pos)
	case marker.OverlayWeight:
		if p.weight != nil {
			fail("is already on " + p.weight.Path.String())
		} else if !isBasic(n.Go.Base(), types.IsInteger) {
			fail("belongs on an integer")
		}
		p.weight = n
	case marker.OverlayEffect:
		if err := p.readEffect(n, value, m); err != nil {
			p.problems.Errorf(m.Pos, "+%s: %v", m.Name, err)
		}
	case marker.OverlayStack:
		p.policies = append(p.policies, &stackPolicy{OverlayStack: value, node: n, pos: m.Pos})
	case marker.OverlayCount:
		if other := p.counts[value]; other != nil {
			fail("is already on " + other.Path.String())
		} else if n.Parent.Path.String() != "status" || types.TypeString(n.Go.Type, nil) != "*int32" || viaPointer(n) {
			fail("belongs on a *int32 directly under status")
		}
		p.counts[value] = n
	}
}

func (p *planner) readSelector(n *model.Node, at token.Position) *selector {
	s := &selector{list: n}
	key := cmp.Or(p.names.Key, "key")
	operator := cmp.Or(p.names.Operator, "operator")
	values := cmp.Or(p.names.Values, "values")
	if n.IsList() && n.Elem != nil && n.Elem.Go != nil && !isPointer(n.Elem.Go.Type) && !isPointer(n.Go.Type) {
		s.key, s.operator, s.values = n.Elem.Child(key), n.Elem.Child(operator), n.Elem.Child(values)
	}
	isText := func(n *model.Node) bool { return n != nil && n.Go != nil && isBasic(n.Go.Type, types.IsString) }
	hasValues := s.values != nil && s.values.IsList() && isText(s.values.Elem) && !isPointer(s.values.Go.Type)
	if !isText(s.key) || !isText(s.operator) || !hasValues {
		p.problems.Errorf(at, "%s must be a list of structs with the strings %s and %s and the list of strings %s",
			n.Path, key, operator, values)
	}
	return s
}

func (p *planner) checkKind(at token.Position) {
	need := func(ok bool, what string) {
		if !ok {
			p.problems.Errorf(at, "the overlay kind %s needs %s", p.kind.Name, what)
		}
	}
	p.conditions = p.kind.Root.Find(model.Path{"status", "conditions"})
	need(p.selector != nil, "a field with +"+markerPrefix+"selector")
	need(p.hasMarker(markerPrefix+"effect"), "a field with +"+markerPrefix+"effect")
	need(!p.kind.Namespaced, "+kubebuilder:resource:scope=Cluster, since an overlay reaches every pool")
	need(p.kind.HasStatus, "+kubebuilder:subresource:status")
	hasConditions := p.conditions != nil && reachable(p.conditions) && !viaPointer(p.conditions)
	need(hasConditions && types.TypeString(p.conditions.Go.Type, nil) == conditionList,
		"status.conditions, a []metav1.Condition in a struct that is no pointer")
}

func (p *planner) hasMarker(name string) bool {
	for n := range p.kind.Root.All() {
		if slices.ContainsFunc(n.Markers, func(m model.Marker) bool { return m.Name == name }) {
			return true
		}
	}
	return false
}
