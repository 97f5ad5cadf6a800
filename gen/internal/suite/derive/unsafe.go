package derive

import (
	"path"
	"regexp"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutation"
)

var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{5}`)

// unsafe makes a case of each value that is known to break the node's Go type
// or parser. One that is admitted makes none: it is a finding of the checker.
func (d *deriver) unsafe() {
	decoders := []*known.Decoder{known.For(d.node)}
	for parser, m := range model.Markers[marker.Parser](d.node) {
		pkg, name := parser.Resolve(m)
		decoders = append(decoders, known.ForParser(pkg+"."+name))
	}
	for _, decoder := range decoders {
		if decoder == nil || decoder.Custom {
			continue
		}
		for _, value := range decoder.Unsafe {
			if s, ok := value.(string); ok && hugeExponent.MatchString(s) && parsesQuantities(d.node) {
				continue // the rule would not return
			}
			e := d.try(trial{Value: value})
			if e == nil || e.Reply.Admitted() {
				continue
			}
			i := slices.IndexFunc(d.constraints, func(c constraint) bool { return c.Keyword != mutation.Type && blame(c, e) })
			if i >= 0 {
				e.Name, e.Pos = "unsafe for "+strings.TrimPrefix(path.Ext("."+decoder.Name), ".")+": refuses "+d.describe(e), d.constraints[i].Pos()
				d.Add(e)
			}
		}
	}
}

// parsesQuantities reports whether a rule of n, or one above it, calls quantity or isQuantity.
func parsesQuantities(n *model.Node) bool {
	return n != nil && (parsesQuantities(n.Parent) || slices.ContainsFunc(n.Schema.XValidations, func(r apiextv1.ValidationRule) bool {
		return strings.Contains(strings.ToLower(r.Rule), "quantity(")
	}))
}
