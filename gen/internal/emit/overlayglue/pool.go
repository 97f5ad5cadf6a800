package overlayglue

import (
	"cmp"
	"go/token"
	"go/types"

	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

func (p *planner) readPool(api *model.API, pool marker.OverlayPool, at token.Position) {
	group := cmp.Or(pool.Group, p.kind.Group)
	var names []string
	for _, kind := range api.Kinds {
		if kind.Group != group || kind.Name == p.kind.Name || !kind.Served {
			continue
		}
		names = append(names, kind.Name)
		if kind.Name == pool.Kind && (p.pool == nil || kind.Storage) {
			p.pool = kind
		}
	}
	if p.pool == nil {
		p.problems.Errorf(at, "no other kind %q in group %q among the packages of crdsmith.yaml%s", pool.Kind, group,
			text.DidYouMean(pool.Kind, names))
		return
	}
	if p.pool.Namespaced {
		p.problems.Errorf(at, "the pool kind %s needs +kubebuilder:resource:scope=Cluster", pool.Kind)
	}
	p.poolMetadata = pool.Labels == "metadata.labels"
	if !p.poolMetadata {
		p.poolLabels = p.poolField(pool.Labels, at)
	}
	if n := p.poolLabels; n != nil {
		if m, ok := n.Go.Type.Underlying().(*types.Map); !ok || !isBasic(m.Elem(), types.IsString) {
			p.problems.Errorf(at, "%s must be a map of strings", n.Path)
		}
	}
	if n := p.poolField(pool.Requirements, at); n != nil {
		p.poolRequirements = p.readSelector(n, at)
	}
}

// poolField returns nil for an empty path, and for a wrong one, which it reports.
func (p *planner) poolField(path string, at token.Position) *model.Node {
	if path == "" {
		return nil
	}
	if n := p.pool.Root.Find(model.ParsePath(path)); n != nil && reachable(n) {
		return n
	}
	var paths []string
	for n := range p.pool.Root.All() {
		if reachable(n) {
			paths = append(paths, n.Path.String())
		}
	}
	p.problems.Errorf(at, "%s has no field %q outside lists and maps%s", p.pool.Name, path,
		text.DidYouMean(path, paths))
	return nil
}
