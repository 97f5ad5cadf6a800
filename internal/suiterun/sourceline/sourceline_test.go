package sourceline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/suiterun/sourceline"
)

const source = `package v1

// +kubebuilder:object:root=true
type Widget struct {
	meta.TypeMeta
	Spec struct {
		// +kubebuilder:validation:Maximum=1
		// +optional
		Size int
	}
}
`

func read(t testing.TB) *sourceline.File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "types.go")
	gomega.NewWithT(t).Expect(os.WriteFile(path, []byte(source), 0o600)).To(gomega.Succeed())
	file, err := sourceline.Read(path)
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	return file
}

func TestResolveUndoesOf(t *testing.T) {
	g, file := gomega.NewWithT(t), read(t)
	for want, position := range map[string]string{
		"Widget-1": "3:4", "Widget.meta.TypeMeta": "5:2", "Widget.Spec.Size-2": "7:6", "Widget.Spec.Size": "9:3",
	} {
		pos, err := file.Resolve(want)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(fmt.Sprintf("%d:%d", pos.Line, pos.Column)).To(gomega.Equal(position))
		name, distance := file.Of(pos.Line)
		g.Expect(name + distance).To(gomega.Equal(want))
	}
}

// A suite may be older than the source, so a reference may be to anything.
func FuzzResolve(f *testing.F) {
	for _, seed := range []string{"Widget", "Widget-3", "Widget-4", "Widget--9", "Widget-x", "Gadget", ""} {
		f.Add(seed)
	}
	file := read(f)
	f.Fuzz(func(t *testing.T, reference string) {
		pos, err := file.Resolve(reference)
		gomega.NewWithT(t).Expect(pos.IsValid()).To(gomega.Equal(err == nil))
	})
}
