package marker

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
)

func TestTheDocsTableHasEveryMarker(t *testing.T) {
	g := gomega.NewWithT(t)
	page, err := os.ReadFile("../../../../docs/markers.md")
	g.Expect(err).To(gomega.Succeed())
	table := regexp.MustCompile(`\| Marker \| Above \| Becomes \|\n(\|.*\n)*`).FindString(string(page))

	names := slices.Collect(maps.Keys(validationTags))
	for _, def := range all().AllDefinitions() {
		if !strings.HasPrefix(def.Name, crdmarkers.ValidationItemsPrefix) {
			names = append(names, def.Name)
		}
	}
	isListed := func(name string) bool { return regexp.MustCompile("`\\+" + name + "[`=(]").MatchString(table) }
	g.Expect(slices.DeleteFunc(names, isListed)).To(gomega.BeEmpty())
}
