package generate_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// shapesModule returns a module with the declarations of testdata/shapes.txtar, and the files of an archive.
func shapesModule(t *testing.T, archive string) string {
	t.Helper()
	dir := fixture.Module(t, fixture.Read(t, "testdata", "shapes.txtar")+archive)
	const lib = "\nrequire example.org/lib v0.0.0\n\nreplace example.org/lib => ./lib\n"
	fixture.Write(t, dir, "go.mod", fixture.Read(t, dir, "go.mod")+lib)
	return dir
}

// plainShapes are those that controller-gen copies, so that some packages get its deepcopy code.
var plainShapes = strings.Fields(`string bool int32 int64 []byte Name Item Word Blob Items metav1.Time metav1.Duration
	resource.Quantity intstr.IntOrString corev1.ContainerPort corev1.ResourceName corev1.ResourceList
	metav1.LabelSelector apiextv1.JSON json.RawMessage net.IP`)

var otherShapes = strings.Fields(`Resource Words Maybe Setting secret hidden Mixed Template Path any map[string]any
	netip.Addr netip.Prefix netip.AddrPort lib.Conf lib.Confs lib.Level lib.Layered metav1.ObjectMeta Selectors
	int int8 uint16 uint32 uint64`)

// refusedShapes have no schema, or cannot be copied.
var refusedShapes = strings.Fields(`url.URL time.Time big.Int big.Float apiextv1.JSONSchemaProps lib.Scaled lib.Tree
	lib.Sealed Validator Option error complex64 func() map[int32]string struct{}`)

// Each wrapper has a place for a type.
var (
	plainWrappers = strings.Fields(`*%s []%s []*%s *[]%s map[string]%s map[Name]*%s *map[string]%s`)
	otherWrappers = strings.Fields(`[2]%s map[Word]%s map[Resource]%s map[secret]%s Range[%s] List[%s] Table[%s]
		Interval[%s] Inlining[%s] lib.Pair[Name,%s]`)
)

// shapeField is a field of a spec.
type shapeField struct {
	goType  string
	refused bool
}

func randomField(r *rand.Rand, shapes, wrappers []string) shapeField {
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	field := shapeField{goType: pick(shapes)}
	if r.IntN(6) == 0 {
		field = shapeField{goType: pick(refusedShapes), refused: true}
	}
	for range r.IntN(4) {
		field.goType = fmt.Sprintf(pick(wrappers), field.goType)
	}
	return field
}

const shapeImports = `
import (
	"encoding/json"
	"math/big"
	"net"
	"net/netip"
	"net/url"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"example.org/lib"
)

var _ = []any{json.Valid, big.NewInt, net.ParseIP, netip.ParseAddr, url.Parse, time.Now, batchv1.GroupName,
	corev1.GroupName, apiextv1.GroupName, resource.ParseQuantity, intstr.Parse, lib.Conf{}}
`

// kindSource declares a kind and its list. In the fields of its spec, ´ stands for a backquote.
func kindSource(kind, specFields string) string {
	return strings.ReplaceAll(fmt.Sprintf(`
// +kubebuilder:object:root=true
type %[1]s struct {
	metav1.TypeMeta   ´json:",inline"´
	metav1.ObjectMeta ´json:"metadata,omitempty"´
	Spec %[1]sSpec ´json:"spec"´
}

// +kubebuilder:object:root=true
type %[1]sList struct {
	metav1.TypeMeta ´json:",inline"´
	metav1.ListMeta ´json:"metadata,omitempty"´
	Items []%[1]s ´json:"items"´
}

type %[1]sSpec struct {
%[2]s
}
`, kind, specFields), "´", "`")
}
