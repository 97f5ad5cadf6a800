package emit_test

import (
	"context"
	"go/token"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
)

// writing returns an emitter that writes one file, and warns of it.
func writing(name, content string) emit.Emitter {
	return emit.Emitter{Name: "test", Run: func(_ context.Context, pass *emit.Pass) (output.Files, error) {
		pass.Problems.Warnf(token.Position{}, "wrote %s", name)
		return output.Files{name: []byte(content)}, nil
	}}
}

func TestRunCollectsFilesAndProblems(t *testing.T) {
	g := gomega.NewWithT(t)
	a, b := writing("a.go", output.GoStamp), writing("b.yaml", output.YAMLStamp)
	files, problems, err := emit.Run(t.Context(), emit.Pass{}, a, b)
	g.Expect(err).To(gomega.Succeed())
	g.Expect(files.Paths()).To(gomega.Equal([]string{"a.go", "b.yaml"}))
	g.Expect(problems).To(gomega.HaveExactElements(
		gomega.HaveField("Message", "wrote a.go"), gomega.HaveField("Message", "wrote b.yaml")))

	_, _, err = emit.Run(t.Context(), emit.Pass{}, a, a)
	g.Expect(err).To(gomega.MatchError(gomega.HavePrefix("two outputs would write a.go")))
}

func TestRunRefusesAFileWithoutStamp(t *testing.T) {
	_, _, err := emit.Run(t.Context(), emit.Pass{}, writing("a.json", "{}"))
	gomega.NewWithT(t).Expect(err).To(gomega.MatchError("the emitter test left the stamp out of a.json"))
}
