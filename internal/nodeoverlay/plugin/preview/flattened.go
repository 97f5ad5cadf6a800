package preview

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/flatten"
	"github.com/crdsmith/crdsmith/internal/text"
)

// WarnOfFlattened adds warnings about what is lost in the plain overlays that the report's overlays compile to.
func (r *Report) WarnOfFlattened(plain []flatten.Overlay) {
	used, fixed := sets.New[string](), 0
	for _, o := range plain {
		used.Insert(o.Sources...)
		if o.Fixed {
			fixed++
		}
	}
	var leftOut []string
	for _, o := range r.Overlays {
		if !used.Has(o.Name) {
			leftOut = append(leftOut, o.Name)
		}
	}
	if len(leftOut) > 0 {
		r.warnf(warnLeftOut, "left out, for being refused or having no effect on this catalog: %s",
			text.Abridge(leftOut, 10))
	}
	if fixed > 0 {
		r.warnf(warnFixedPrice, "%d of the %s set a fixed price for one base price, since no one "+
			"adjustment does there; they go stale as prices move, so flatten again with a new catalog",
			fixed, text.Count(len(plain), "plain overlay"))
	}
}
