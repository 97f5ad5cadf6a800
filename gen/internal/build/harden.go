package build

import (
	"go/types"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// harden narrows each schema of a kind to what its Go type can read, and closes the server's gaps in checking types.
func harden(kind *model.Kind) {
	for n := range kind.Root.All() {
		if n.Go != nil && !authorDecides(n) && !serverBounds(kind, n) {
			known.Harden(n)
		}
		guardFormat(n)
	}
	guardIntegers(kind.Root, 1)
}

// authorDecides reports whether n has an enum or a format marker. The checker judges that answer instead.
func authorDecides(n *model.Node) bool {
	return len(n.Schema.Enum) > 0 || slices.ContainsFunc(n.Markers, func(m model.Marker) bool {
		_, isFormat := m.Value.(marker.Format)
		return isFormat
	})
}

// serverBounds reports whether n is an int32 replica count of a scale subresource, which the server itself bounds.
func serverBounds(kind *model.Kind, n *model.Node) bool {
	return kind.CountsReplicas(n) && types.Identical(n.Go.Base().Underlying(), types.Typ[types.Int32])
}
