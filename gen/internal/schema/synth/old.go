package synth

import (
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
)

// Submit sends p to the offline apiserver.
func (b *Builder) Submit(p Placed) admit.Result {
	created := b.validator.Create(p.Object)
	if !p.Status || !created.Admitted() {
		return created
	}
	return b.validator.UpdateStatus(created.Object, p.Object)
}

// Sample is Judged.
type Sample = Judged

// IsString is n.IsString.
func IsString(n *model.Node) bool { return n.IsString() }

// IsNumber is n.IsNumber.
func IsNumber(n *model.Node) bool { return n.IsNumber() }

// SizeRange is n.SizeRange.
func SizeRange(n *model.Node) (least, most int) { return n.SizeRange() }

// Decode is model.Decode.
func Decode(raw apiextv1.JSON) any { return model.Decode(raw) }
