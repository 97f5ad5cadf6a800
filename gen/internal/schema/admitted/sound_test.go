package admitted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// candidates lie at and beside each constant of the generator. Two gaps in the server's check of a
// type are left to model.Guards and not tried here: a float that is nearly whole, and a list under a format.
var candidates = []any{
	"", "a", "b", "ab", "ba", "abb", "é", "éé", "1", "0", "c",
	int64(-3), int64(-2), int64(-1), int64(0), int64(1), int64(2), int64(3), int64(4), int64('a'),
	int64(255), int64(256), int64(257), int64(math.MaxInt32), int64(math.MaxInt32 + 1),
	int64(1<<53 - 1), int64(1 << 53), int64(1<<53 + 1), int64(1<<53 + 2), int64(math.MaxInt64), int64(math.MinInt64),
	-2.5, -1.5, -0.5, 0.25, 0.5, 1.5, 2.5, 255.5, 1e39,
	true, []any{}, map[string]any{},
}

// server is the apiserver's own code for a kind that has one leaf below its spec.
type server struct {
	leaf   *model.Node
	admits func(value any) bool
}

func newServer(t *testing.T, h holder, leaf string, r release.Release) server {
	crd := widget.Spec("{" + fmt.Sprintf(h.schema, leaf) + "}")
	validator, err := admit.New(crd, "v1", r)
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	spec := model.FromCRDs(crd).Kinds[0].Root.Child("spec")
	object := widget.Object("")
	return server{
		leaf: cmp.Or(spec.Elem, spec.Child("x")),
		admits: func(value any) bool {
			object["spec"] = h.around(value)
			return validator.Store(object, false).Admitted()
		},
	}
}

func randomRelease(g generator) release.Release {
	return []release.Release{release.Oldest, release.Newest}[g.IntN(2)]
}

func TestWhateverTheServerAdmitsMayBeAdmitted(t *testing.T) {
	g := gomega.NewWithT(t)
	random := generator{rand.New(rand.NewPCG(1, 1))}
	admitted, ruledOut := 0, 0
	for range 600 {
		leafType := random.pick(stringType, integerType, numberType, intOrStringType)
		h, leaf, r := random.holder(leafType), random.leaf(leafType), randomRelease(random)
		s := newServer(t, h, leaf, r)
		spec := fmt.Sprintf(h.schema, leaf)
		values := At(s.leaf, r).Values()
		for _, value := range candidates {
			if s.admits(value) {
				admitted++
				g.Expect(values.MayAdmit(value)).To(gomega.BeTrue(), "%#v on %s in {%s}", value, r, spec)
			} else if !values.MayAdmit(value) {
				ruledOut++
			}
		}
	}
	// Neither a server that admits nothing nor a reading that rules out nothing shall pass.
	g.Expect(admitted).To(gomega.BeNumerically(">", 2000))
	g.Expect(ruledOut).To(gomega.BeNumerically(">", 15000))
}

func TestAnImpliedConstraintRefusesNothingThatWasAdmitted(t *testing.T) {
	g := gomega.NewWithT(t)
	random := generator{rand.New(rand.NewPCG(2, 2))}
	checked := 0
	for range 400 {
		leafType := random.pick(stringType, integerType, numberType, intOrStringType)
		h, oldLeaf := random.holder(leafType), random.leaf(leafType)
		oldest := randomRelease(random)
		judge := max(oldest, randomRelease(random))
		old := newServer(t, h, oldLeaf, judge)
		// The other test shows that MayAdmit drops nothing, and it is far quicker than the server.
		values := At(old.leaf, judge).Values()
		isRefused := func(value any) bool { return !values.MayAdmit(value) || !old.admits(value) }
		stored := slices.DeleteFunc(slices.Clone(candidates), isRefused)

		next := &model.Node{Schema: parse(t, random.leaf(leafType))}
		for _, c := range constraint.Of(next) {
			if len(stored) == 0 || !Implies(old.leaf, c, oldest) {
				continue
			}
			checked++
			only := c.Alone(next.Schema)
			only.Type, only.XIntOrString = next.Schema.Type, next.Schema.XIntOrString
			nextLeaf, err := json.Marshal(only)
			g.Expect(err).NotTo(gomega.HaveOccurred())
			g.Expect(stored).To(gomega.HaveEach(gomega.Satisfy(newServer(t, h, string(nextLeaf), judge).admits)),
				"from {%s} to %s on %s", fmt.Sprintf(h.schema, oldLeaf), nextLeaf, judge)
		}
	}
	g.Expect(checked).To(gomega.BeNumerically(">", 30))
}
